// Times the vision encoder on the browser's CPU, beside job (c). Start it with `make bench-pictures`.

/** @import { Bench } from "./types.js" */
/** @import { Model } from "../www/whosenorm.js" */
import { availableParallelism, cpus } from "node:os";
import { loadWhosenorm, openPage } from "./browser.js";
import { median } from "./figures.js";
import { makeJob } from "./jobs.js";
import { modelFiles, scratchFolder, serve } from "./product.js";

const VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct";
const RUNS = 5;
// Two for each weight that a row meets, and four for each feature of each query-key pair.
const PICTURE_FLOPS = 12 * (2 * 1024 * 768 * (4 * 768 + 2 * 3072) + 4 * 1024 ** 2 * 768);
const promptFlops = (/** @type {number} */ tokens) => 30 * 2 * tokens * 576 * (2 * (576 + 192) + 3 * 1536 + tokens + 1);

const threads = availableParallelism();
const server = await serve(threads, { also: VISION_MODEL });
/** @type {Bench} */
const bench = { threads, runs: RUNS, peers: "", scratch: scratchFolder(), model: modelFiles(), server: server.url };
const { page, close } = await openPage(bench, server.url);
const [{ score }, { questions: prompts, amount: tokens }] = [await loadWhosenorm(page, threads), await makeJob(bench, "c")];

const vision = await page.evaluateHandle(async (options) => {
  const progress = { last: 0 };
  const onProgress = () => (progress.last = performance.now());
  /** @type {Model} */
  const model = await (await import(new URL("whosenorm.js", location.href).href)).load({ ...options, onProgress });
  return { model, progress };
}, { model: VISION_MODEL, backend: "cpu", threads });

/**
 * Runs in the page. Asks two questions about a new picture, and gives the seconds for its encoding and for each.
 * @param {{model: Model, progress: {last: number}}} loaded
 * @param {number} run
 */
async function timeQuestions({ model, progress }, run) {
  const canvas = new OffscreenCanvas(512, 512);
  canvas.getContext("2d")?.fillRect(40 * run, 100, 200, 200);
  const images = [await canvas.convertToBlob()];
  const ask = async (/** @type {string} */ question) => {
    const context = `<|im_start|>User:<image>${question}<end_of_utterance>\nAssistant:`;
    await model.score([{ context, images, continuations: [" A bed.", " A table.", " A square.", " A window."] }]);
    return performance.now();
  };
  const [start, first, second] = [performance.now(), await ask("What is this?"), await ask("What does it look like?")];
  return [progress.last - start, first - start, second - first].map((milliseconds) => milliseconds / 1000);
}

const runs = [];
for (let run = 0; run < RUNS; run++) {
  const textRate = (prompts.length * promptFlops(tokens / prompts.length)) / (await score(prompts)).seconds;
  const [encoding, first, second] = await vision.evaluate(timeQuestions, run);
  runs.push([textRate / 1e9, PICTURE_FLOPS / encoding / 1e9, PICTURE_FLOPS / encoding / textRate, first, second, second / first]);
}
console.log(`${cpus()[0].model}, ${threads} cores. Medians and ranges of ${RUNS} runs, in turn.`);
const names = ["Job (c), GFLOP/s", "The encoder, GFLOP/s", "Their ratio", "A first question, s", "A second question, s", "Their ratio"];
for (const [at, name] of names.entries()) {
  const values = runs.map((figures) => figures[at]);
  console.log(`${name}: ${median(values).toFixed(2)} (${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)})`);
}
await close();
await server.stop();
