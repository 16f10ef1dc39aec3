// Ask, the story and voting on the phones of 2021. `npm run lint` checks the style sheets.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Linter } from "eslint";
import stylelint from "stylelint";
import wabt from "wabt";
import * as ui from "./support/browser.js";
import { isTooNew, mdn, remove, tooNewInterfaces } from "./support/oldest.js";
import { connect, openRoom } from "./support/rooms.js";
import { serve, tinyModel, whosenorm } from "./support/server.js";

const server = await serve("--model", tinyModel(), "--backend", "cpu");
after(server.stop);

const onAndroid = (names) => `Mozilla/5.0 (Linux; Android 11) AppleWebKit/537.36 (KHTML, like Gecko) ${names} Mobile Safari/537.36`;
const onApple = (system, names) => `Mozilla/5.0 (${system}) AppleWebKit/605.1.15 (KHTML, like Gecko) ${names} Safari/604.1`;
const OLD = [
  onAndroid("SamsungBrowser/14.0 Chrome/87.0.4280.141"),
  onAndroid("Chrome/96.0.4664.45"),
  onApple("iPhone; CPU iPhone OS 15_8 like Mac OS X", "Version/15.6 Mobile/15E148"),
  onApple("iPhone; CPU iPhone OS 15_1 like Mac OS X", "CriOS/120.0.6099.119 Mobile/15E148"),
  onApple("Macintosh; Intel Mac OS X 10_15_7", "Version/15.0"),
];
const NEW = [
  onAndroid("Version/4.0 Chrome/97.0.4692.70"),
  onApple("iPhone; CPU iPhone OS 16_0 like Mac OS X", "Version/16.0 Mobile/15E148"),
  onApple("Macintosh; Intel Mac OS X 10_15_7", "Version/26.0"),
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/140.0",
];

test("the pages' WebAssembly needs no feature that the oldest browsers lack", async () => {
  // From wabt's names to MDN's. wabt leaves all later features off by itself.
  const names = {
    bulk_memory: "bulk-memory-operations",
    multi_value: "multi-value",
    reference_types: "reference-types",
    sat_float_to_int: "non-trapping-float-to-int-conversions",
    sign_extension: "sign-extension-operations",
    simd: "fixed-width-SIMD",
  };
  const features = Object.fromEntries(Object.entries(names).map(([ours, theirs]) => [ours, !isTooNew(mdn.webassembly[theirs])]));
  const { readWasm } = await wabt();
  const read = async (name, features) => readWasm(new Uint8Array(await (await fetch(`${server.url}${name}_bg.wasm`)).arrayBuffer()), { check: true, ...features });
  for (const page of ["ask", "ask-editor", "story", "join", "wall", "lab"]) await assert.doesNotReject(read(page, features), page);
  await assert.rejects(read("worker-simd", { ...features, reference_types: true }), "SIMD is noticed");
  const withSimd = { ...features, reference_types: true, simd: true };
  await assert.doesNotReject(read("worker-simd", withSimd), "the plain worker has no relaxed SIMD");
  await assert.rejects(read("worker-relaxed", withSimd), "relaxed SIMD is noticed");
});

test("the pages' scripts have no syntax from after 2021", async () => {
  for (const name of ["start", "offline", "framed", "ask", "ask-editor", "story", "join", "wall", "lab"]) {
    const script = await (await fetch(`${server.url}${name}.js`)).text();
    const errors = new Linter().verify(script, { languageOptions: { ecmaVersion: 2021 } }).filter(({ fatal }) => fatal);
    assert.deepEqual(errors, [], name);
  }
});

test("a report's own style keeps to the rules for the site's", async () => {
  const [, code] = /<style>(.*)<\/style>/s.exec(whosenorm(["report", "www/recorded/story-small.jsonl.gz", "--format=html"]));
  const { results } = await stylelint.lint({ code, codeFilename: "report.css" });
  assert.deepEqual(results[0].warnings.map(({ text }) => text), []);
});

test("old browsers get a policy that lets WebAssembly and a room's socket work, and no others get it", async () => {
  const policy = async (agent) => (await fetch(`${server.url}join`, { headers: { "user-agent": agent } })).headers.get("content-security-policy");
  for (const agent of OLD) assert.match(await policy(agent), /script-src 'self' 'unsafe-eval';.* connect-src 'self' ws: wss:;/, agent);
  for (const agent of NEW) assert.match(await policy(agent), /script-src 'self' 'wasm-unsafe-eval';.* connect-src 'self';/, agent);
});

test("Ask, the story and voting work without any interface that the oldest browsers lack", async (t) => {
  const page = await ui.visit(t, "about:blank", { userAgent: OLD[0], viewport: { width: 360, height: 640 } });
  await page.addInitScript(remove, tooNewInterfaces());
  await page.goto(server.url);
  assert.deepEqual(await page.evaluate(() => [[].at, window.structuredClone, window.HTMLDialogElement].filter(Boolean).length), 0);
  await page.locator("#sentence").fill("We drink");
  assert.match(await ui.answerOn(page, "server"), /Server · llama-q8_0.gguf/);

  await page.goto(`${server.url}story.html`);
  await ui.button(page, "idli").waitFor();
  assert.ok(await page.locator("nav").isHidden(), "a phone's first screen is the question alone");
  await ui.button(page, "idli").click();
  await page.locator("nav").waitFor();
  await ui.saved(page, "Save as PNG");
  for (let step = 0; step < 6; step++) await ui.button(page, "Next").click();
  await page.locator(".step a.primary").waitFor();

  const { code, host: key, projector } = await (await openRoom(server)).json();
  const host = await connect(t, server, code, { host: key });
  await page.goto(`${server.url}join#${code}`);
  await host.send("open_voting");
  await ui.button(page, "tea").click();
  await host.until(() => host.last("tally").voted === 1);

  await page.setViewportSize({ width: 1920, height: 1080 });
  await page.goto(`${server.url}join#${code}.${projector}`);
  await page.locator(".wall .tile").first().waitFor();
  await page.waitForFunction(() => getComputedStyle(document.querySelector(".wall-content")).fontSize === "30px");
});
