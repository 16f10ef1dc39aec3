// Workers that crash, or that a browser cannot start. The message must name the true cause.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as ui from "./support/browser.js";
import { proxy } from "./support/proxy.js";
import { serve, tinyModel } from "./support/server.js";

const server = await serve("--model", tinyModel(), "--backend", "cpu");
after(server.stop);

/** A site whose model workers first run `fault`, which is given a function that traps as running out of memory does. */
async function siteWith(t, fault) {
  const unreachable = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10, 5, 1, 3, 0, 0, 11];
  const trap = `new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array([${unreachable}]))).exports.f`;
  return (await proxy(t, server.url, { inWorker: `() => (${fault})(${trap})` })).url;
}

const CRASHED = /The worker crashed \(unreachable\)\. It may have run out of memory/;

test("a trap is called a crash, in the lab, in whosenorm.js and in a helper", async (t) => {
  // The worker reads the date as soon as it reports progress.
  const page = await ui.open(t, await siteWith(t, (trap) => (Date.now = trap)));
  const text = await ui.downloadAndRun(page);
  assert.match(text, CRASHED);
  assert.doesNotMatch(text, /server is down/);
  await assert.rejects(ui.scoreInBrowser(page, { backend: "cpu" }, []), CRASHED);

  const inHelper = (trap) => self.addEventListener("message", ({ data }) => data.name === "AskStage" && ((self.onmessage = null), trap()));
  await page.goto(`${await siteWith(t, inHelper)}lab.html`);
  await assert.rejects(ui.scoreInBrowser(page, { backend: "cpu", threads: 2 }, []), CRASHED);
});

test("a browser without WebAssembly SIMD is told so, and which browsers have it", async (t) => {
  const withoutSimd = () => {
    const { validate } = WebAssembly;
    // Every SIMD instruction begins with this byte.
    WebAssembly.validate = (bytes) => !bytes.includes(253) && validate(bytes);
  };
  const page = await ui.open(t, await siteWith(t, withoutSimd));
  const told = /no WebAssembly SIMD.*Safari 16\.4, Chrome 97, Samsung Internet 18, Firefox 108 or later/;
  assert.match(await ui.runAgain(page), told);
  await assert.rejects(ui.scoreInBrowser(page, {}, []), told);

  await page.goto(`${await siteWith(t, () => delete self.WebAssembly)}lab.html`);
  await assert.rejects(ui.scoreInBrowser(page, {}, []), /WebAssembly is switched off/);
});
