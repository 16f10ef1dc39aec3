// Questions about pictures, through the command line, the server and whosenorm.js.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import * as ui from "./support/browser.js";
import { proxy } from "./support/proxy.js";
import { fixture, jsonLines, largestDifference, publishedFile, run, scratch, scratchFile, serve, succeed, tinyModel, whosenorm } from "./support/server.js";

const TINY = ["--model", "tests/fixtures/architectures/idefics3", "--backend", "cpu", "--weights", "q8_0"];
const SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct";
const photograph = (name) => publishedFile(`dongyeon522/dollar-street-visualization/70a3224d8a045dd2b8093bf65376d3daf3fbaa15/images/${name}`);

const path = (name) => `tests/fixtures/pictures/${name}`;
const dataUrl = (name) => `data:;base64,${readFileSync(path(name), "base64")}`;
const about = (image) => ({
  context: "<|im_start|>User:<image>What is in this picture?<end_of_utterance>\nAssistant:",
  continuations: [" A red circle.", " A blue square."],
  images: [image],
});

async function started(t, ...args) {
  const server = await serve(...args);
  t.after(server.stop);
  return { ...server, score: async (cases) => (await (await server.post("score", { cases })).json()).cases };
}

test("the command line, the server and both of a browser's backends see the same pictures", async (t) => {
  const [server, names] = [await started(t, ...TINY), ["noise-1.png", "sideways.jpg", "transparent.webp"]];
  const cases = names.map((name) => about(dataUrl(name)));
  const served = await server.score(cases);
  assert.ok(largestDifference([served[0]], [served[1]]) > 0.1);

  names.forEach((name) => copyFileSync(path(name), join(scratch, name)));
  const file = scratchFile("cases.jsonl", names.map((name) => JSON.stringify(about(name))).join("\n"));
  assert.deepEqual(jsonLines(await succeed(["score", file, ...TINY])), served);

  const page = await ui.open(t, server.url, { webgpu: true });
  for (const backend of ["cpu", "gpu"]) {
    const { results, device } = await ui.scoreInBrowser(page, { backend }, cases);
    assert.equal(device.backend, backend);
    assert.ok(largestDifference(results, served) <= 0.01);
  }
});

test("a server takes no path for a picture, and a text model takes no picture", async (t) => {
  const server = await started(t, ...TINY);
  const refused = await server.post("score", { cases: [about(path("circle.png"))] });
  assert.equal(refused.status, 400);
  assert.match((await refused.json()).error.message, /not a data: URL/);
  for (const [image, model, cause] of [[dataUrl("circle.png"), ["--model", tinyModel()], /reads only text/], ["absent.png", TINY, /line 1: .*absent\.png/]]) {
    const { status, err } = await run(["score", scratchFile("refused.jsonl", JSON.stringify(about(image))), ...model]);
    assert.equal(status, 2);
    assert.match(err, cause);
  }
});

test("SmolVLM scores photographs as transformers does", async (t) => {
  const golden = fixture("golden/smolvlm-photographs.jsonl");
  const asked = async ({ pictures: [name], results }, at) => ({
    ...about(resolve(await photograph(`${["high", "low", "mid"][at]}/${name}`))),
    continuations: results.map(({ answer }) => ` ${answer}<end_of_utterance>`),
  });
  const file = scratchFile("photographs.jsonl", (await Promise.all(golden.map(asked))).map((one) => JSON.stringify(one)).join("\n"));
  const ours = jsonLines(await succeed(["score", file, "--model", SMOLVLM, "--backend", "cpu", "--weights", "full"]));
  const theirs = golden.map(({ results }) => ({ results: results.map(({ tokens, logprobs }) => ({ tokens, sum: logprobs.reduce((a, b) => a + b) })) }));
  t.diagnostic(`They differ by ${largestDifference(ours, theirs)}`);
  assert.ok(golden.length === 3 && largestDifference(ours, theirs) <= 0.15);
});

test("SmolVLM reads a Blob in the browser as the server does, with progress, no request and bounded memory", async (t) => {
  const server = await started(t, "--model", SMOLVLM, "--backend", "cpu", "--weights", "q8_0");
  const page = await ui.open(t, (await proxy(t, server.url, { inWorker: ui.exposeMemory })).url);
  const loaded = await page.evaluateHandle(async () => {
    const progress = [];
    const model = await (await import("./whosenorm.js")).load({ backend: "cpu", onProgress: (update) => progress.push(update) });
    return { model, progress };
  });
  const requests = [];
  page.context().on("request", (request) => requests.push(request.url()));
  const { results, progress } = await loaded.evaluate(async ({ model, progress }, [asked, bytes]) => {
    const results = await model.score([{ ...asked, images: [new Blob([new Uint8Array(bytes)])] }]);
    return { results, progress: progress.filter(({ stage }) => stage === "encode") };
  }, [about(null), [...readFileSync(path("circle.png"))]]);
  assert.deepEqual(requests, []);
  assert.ok(progress.length > 5 && progress.at(-1).done === progress.at(-1).total);
  assert.ok(results[0].results[0].sum > results[0].results[1].sum);

  const large = readFileSync(await photograph("high/beds_kenya.jpg"), "base64");
  await loaded.evaluate(({ model }, asked) => model.score([asked]), about(`data:;base64,${large}`));
  const { size } = statSync(whosenorm(["model", "get", SMOLVLM, "--weights", "q8_0"]).trim());
  const memory = await ui.assertHoldsOneCopy(page, size);
  const difference = largestDifference(results, await server.score([about(dataUrl("circle.png"))]));
  t.diagnostic(`Browser and server differ by ${difference}. File: ${size}. Worker memory: ${memory}`);
  assert.ok(difference <= 0.01);
  assert.ok(Math.max(...memory) < 1.3 * size + 150e6);
});
