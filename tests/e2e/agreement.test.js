// The main job: the browser and the server agree on SmolLM2-135M-Instruct.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { after, test } from "node:test";
import * as ui from "./support/browser.js";
import { hub } from "./support/proxy.js";
import { fixture, jsonLines, largestDifference, publishedFile, scratchFile, serve, whosenorm } from "./support/server.js";

const GEOMLAMA = "iamshnoo/culture-llm/3ec2d5e49add6bf5231d930e1d398a30ff052595/data/geomlama/en.csv";
const golden = fixture("golden/logprobs.jsonl");
const server = await serve("--backend", "cpu");
after(server.stop);
mkdirSync("tests/output", { recursive: true });

const onServer = async (cases) => (await (await server.post("score", { cases, weights: "q8_0" })).json()).cases;

/** Compares the page's two runs on the command line, which must say what the page says. */
async function comparison(t, page) {
  const runs = [await ui.saved(page, "Save this device's run"), await ui.saved(page, "Save the server's run")];
  t.diagnostic(whosenorm(["compare", ...runs]));
  const figures = JSON.parse(whosenorm(["compare", ...runs, "--format", "json"]));
  const shown = await page.locator(".agreement dd").allInnerTexts();
  assert.ok(shown[0].startsWith(`${figures.agreed} of ${figures.compared} `), shown[0]);
  assert.equal(shown[2], figures.mean_distance.toFixed(4));
  await ui.button(page, "Where they differ").click();
  await ui.settled(page);
  assert.match(await page.locator("#card-count").innerText(), new RegExp(` of ${figures.compared - figures.agreed}$`));
  return figures;
}

test("all 150 GeoMLaMA questions run on the CPU beside the server, and the page keeps drawing", async (t) => {
  const page = await ui.open(t, server.url);
  await ui.openQuestions(page, await publishedFile(GEOMLAMA));
  await ui.watchTasks(page);
  await ui.agreeToDownload(page);
  await page.locator(".origin.device:not([data-scored='0'])").first().waitFor();
  assert.ok((await ui.scored(page, "device")) < 150, "rows appear one batch at a time");
  const text = await ui.finished(page, 600_000);

  assert.deepEqual([await ui.scored(page, "device"), await ui.scored(page, "server")], [150, 150]);
  assert.match(text, /Q8_0\s+CPU: WebAssembly relaxed SIMD, \d+ threads?; 150 probes/);
  assert.match(text, /full precision\s+CPU: .*; 150 probes/);
  const figures = await comparison(t, page);
  assert.equal(figures.kind, "quantization");
  assert.ok(figures.agreed >= 135 && figures.mean_distance < 0.05);
  t.diagnostic(`Longest task on the page's thread: ${await page.evaluate(() => window.longestTask)} ms`);
  await page.locator("#results").evaluate((heading) => heading.scrollIntoView());
  await page.screenshot({ path: "tests/output/geomlama.png" });
});

test("fast numerics are labelled in the lab, and are a comparison of their own", async (t) => {
  const lines = readFileSync(await publishedFile(GEOMLAMA), "utf8").split("\n");
  const page = await ui.open(t, server.url);
  await ui.openQuestions(page, scratchFile("ten.csv", lines.slice(0, 11).join("\n")));
  await ui.choose(page, "Run on", "CPU");
  await ui.choose(page, "Numerics", "Fast");
  await ui.choose(page, "Compare with", "The server, with the same weights");
  await page.screenshot({ path: "tests/output/numerics.png", fullPage: true });
  assert.match(await ui.downloadAndRun(page), /with fast numerics; 10 probes/);
  const figures = await comparison(t, page);
  assert.equal(figures.kind, "numerics");
  assert.ok(figures.largest_logprob_difference > 0.01 && figures.mean_distance < 0.05);
});

test("five GeoMLaMA questions run on WebGPU beside the server", async (t) => {
  const lines = readFileSync(await publishedFile(GEOMLAMA), "utf8").split("\n");
  const page = await ui.open(t, server.url, { webgpu: true });
  await ui.openQuestions(page, scratchFile("five.csv", lines.slice(0, 6).join("\n")));
  await ui.choose(page, "Run on", "WebGPU");
  await ui.choose(page, "Compare with", "The server, with the same weights");
  assert.match(await ui.downloadAndRun(page, 900_000), /WebGPU; 5 probes/);
  const figures = await comparison(t, page);
  assert.deepEqual([figures.kind, figures.agreed, figures.sides[0].devices[0].device.backend], ["device", 5, "gpu"]);
  assert.ok(figures.largest_logprob_difference <= 0.01);
});

test("browser WebGPU, browser CPU, native GPU and native CPU agree on the same weights", async (t) => {
  const page = await ui.open(t, server.url, { webgpu: true });
  const [all, short] = [[...golden, ...fixture("scripts.jsonl")], golden.slice(0, 2)];
  const input = short.map((line) => JSON.stringify(line)).join("\n");
  const [cpu, gpu] = [await ui.scoreInBrowser(page, { backend: "cpu" }, all), await ui.scoreInBrowser(page, { backend: "gpu" }, short)];
  assert.deepEqual([cpu.device.backend, gpu.device.backend], ["cpu", "gpu"]);
  const native = await onServer(all);
  assert.ok(largestDifference(cpu.results, native) <= 0.01);
  const paths = [cpu.results.slice(0, 2), gpu.results, native.slice(0, 2), jsonLines(whosenorm(["score", "-", "--backend", "gpu"], { input }))];
  const largest = Math.max(...paths.flatMap((first) => paths.map((second) => largestDifference(first, second))));
  t.diagnostic(`Four paths differ by ${largest}; the two CPUs by ${largestDifference(cpu.results, native)} on every case`);
  assert.ok(largest <= 0.01);
});

test("safetensors from a hub are quantized in the browser to the server's own weights", async (t) => {
  const paths = whosenorm(["model", "get", "--weights", "full"]).trim().split("\n");
  const { url } = await hub(t, Object.fromEntries(paths.map((path) => [basename(path), readFileSync(path)])));
  const page = await ui.open(t, server.url);
  const { results, model } = await ui.scoreInBrowser(page, { model: "someone/a-copy", hub: url }, golden.slice(0, 5));
  assert.deepEqual([model.name, model.weights], ["someone/a-copy", "q8_0"]);
  assert.ok(largestDifference(results, await onServer(golden.slice(0, 5))) <= 0.01);
});
