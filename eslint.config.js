import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["pkg", "target"] },
  js.configs.recommended,
  { files: ["www/{start,offline,framed,whosenorm,whosenorm-embed}.js"], languageOptions: { globals: globals.browser } },
  // What Ask, the story and a room's page load must parse in the oldest browsers.
  { files: ["www/{start,offline,framed,whosenorm-embed,service-worker,worker-build}.js"], languageOptions: { ecmaVersion: 2021 } },
  { files: ["www/start.js"], languageOptions: { sourceType: "script" } },
  {
    files: ["www/*worker*.js"],
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.worker, wasm_bindgen: "readonly", siteFiles: "readonly" },
    },
  },
  { files: ["www/{service-worker,worker-start}.js"], languageOptions: { globals: { workerBuild: "readonly" } } },
  { files: ["tools/*.js"], languageOptions: { globals: globals.node } },
  { files: ["bench/peers/*.js"], languageOptions: { globals: globals.browser } },
  // Tests and the benchmark run in Node, and hand functions to the browser.
  { files: ["tests/**", "bench/{,activities/}*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
