// The multilingual model, with its real weights, in the browser beside the server.

import assert from "node:assert/strict";
import { mkdirSync, statSync } from "node:fs";
import { after, test } from "node:test";
import * as ui from "./support/browser.js";
import { proxy } from "./support/proxy.js";
import { fixture, largestDifference, scratchFile, serve, whosenorm } from "./support/server.js";

const GRANITE = "ibm-granite/granite-4.0-350m";
const fileSize = statSync(whosenorm(["model", "get", GRANITE]).trim()).size;
const server = await serve("--model", GRANITE, "--weights", "q8_0", "--backend", "cpu");
after(server.stop);
mkdirSync("tests/output", { recursive: true });

test("a Japanese probe runs in the page within the memory bound, and eight languages score as on the server", async (t) => {
  const page = await ui.open(t, (await proxy(t, server.url, { inWorker: ui.exposeMemory })).url);
  await ui.openQuestions(page, scratchFile("朝食.csv", "question,options,answer\n日本の朝ごはんといえば、ご飯と___です。,味噌汁|ピザ|タコス,味噌汁"));
  await ui.choose(page, "Compare with", "The server, with the same weights");
  assert.match(await ui.downloadAndRun(page, 300_000), /Same answer\s+1 of 1[^]*味噌汁/);
  await page.screenshot({ path: "tests/output/granite.png", fullPage: true });
  const memory = await ui.assertHoldsOneCopy(page, fileSize);

  await ui.reload(page);
  const cases = fixture("golden/granite.jsonl");
  const inBrowser = await ui.scoreInBrowser(page, { backend: "cpu" }, cases);
  const onServer = await (await server.post("score", { cases })).json();
  assert.deepEqual([inBrowser.model.weights, inBrowser.model], ["q8_0", onServer.model]);
  const difference = largestDifference(inBrowser.results, onServer.cases);
  t.diagnostic(`File: ${fileSize}. Worker memory: ${memory}. Largest difference: ${difference}`);
  assert.ok(difference <= 0.01);
});
