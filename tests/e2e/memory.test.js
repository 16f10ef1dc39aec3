// The workers' memory, with SmolLM2-135M-Instruct.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { after, test } from "node:test";
import * as ui from "./support/browser.js";
import { proxy } from "./support/proxy.js";
import { serve, whosenorm } from "./support/server.js";

const server = await serve("--backend", "cpu");
after(server.stop);

test("the workers together hold about one copy of the model, and stay flat over ten switches", async (t) => {
  const page = await ui.open(t, (await proxy(t, server.url, { inWorker: ui.exposeMemory })).url);
  const files = ["q8_0", "q4_0"].map((weights) => statSync(whosenorm(["model", "get", "--weights", weights]).trim()).size);
  await ui.choose(page, "Compare with", "Nothing");
  await ui.choose(page, "Probe", { index: 1 });
  const peaks = [];
  for (let turn = 0; turn < 11; turn++) {
    await ui.choose(page, "Weights", { index: turn % 2 });
    await (turn < 2 ? ui.downloadAndRun(page) : ui.runAgain(page));
    assert.deepEqual([await ui.scored(page, "device"), ui.modelWorkers(page).length <= 1 + availableParallelism()], [1, true]);
    peaks.push((await ui.assertHoldsOneCopy(page, files[turn % 2])).reduce((sum, bytes) => sum + bytes));
    assert.ok(turn < 2 || peaks[turn] <= peaks[turn % 2] * 1.02);
  }
  t.diagnostic(`Files: ${files}. Worker memory: ${peaks}`);
});

test("eight helpers need no more copies than two, after long prompts too", async (t) => {
  const page = await ui.open(t, (await proxy(t, server.url, { inWorker: ui.exposeMemory })).url);
  const file = statSync(whosenorm(["model", "get", "--weights", "q8_0"]).trim()).size;
  const device = await page.evaluate(async () => {
    self.model = await (await import("./whosenorm.js")).load({ backend: "cpu", threads: 8 });
    await self.model.score([{ context: "We had tea. ".repeat(100), continuations: ["Then", "Later"] }]);
    return self.model.device.name;
  });
  assert.match(device, /8 threads/);
  const memories = await ui.assertHoldsOneCopy(page, file);
  t.diagnostic(`File: ${file}. Workers: ${memories}`);
  assert.equal(memories.length, 9);
});
