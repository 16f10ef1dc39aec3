// Times the vision encoder on the browser's CPU, beside job (c).

/** @import { Activity } from "../types.js" */
/** @import { Model } from "../../www/whosenorm.js" */
import { loadWhosenorm, openPage } from "../browser.js";
import { makeJob } from "../jobs.js";
import { VISION_MODEL } from "../product.js";

// Two for each weight that a row meets, and four for each feature of each query-key pair.
const PICTURE_FLOPS = 12 * (2 * 1024 * 768 * (4 * 768 + 2 * 3072) + 4 * 1024 ** 2 * 768);
const promptFlops = (/** @type {number} */ tokens) => 30 * 2 * tokens * 576 * (2 * (576 + 192) + 3 * 1536 + tokens + 1);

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

/** @type {Activity} */
export async function pictures(bench) {
  const { page, close } = await openPage(bench, bench.server);
  const [{ score }, { questions: prompts, amount: tokens }] = [await loadWhosenorm(page, { threads: bench.threads }), await makeJob(bench, "c")];
  const vision = await page.evaluateHandle(async (options) => {
    const progress = { last: 0 };
    const onProgress = () => (progress.last = performance.now());
    /** @type {Model} */
    const model = await (await import(new URL("whosenorm.js", location.href).href)).load({ ...options, onProgress });
    return { model, progress };
  }, { model: VISION_MODEL, backend: "cpu", threads: bench.threads });
  const rows = [];
  for (let run = 0; run < bench.runs; run++) {
    const textRate = (prompts.length * promptFlops(tokens / prompts.length)) / (await score(prompts)).seconds;
    const [encoding, first, second] = await vision.evaluate(timeQuestions, run);
    rows.push({
      "Job (c), GFLOP/s": textRate / 1e9,
      "The encoder, GFLOP/s": PICTURE_FLOPS / encoding / 1e9,
      "The encoder's rate over job (c)'s": PICTURE_FLOPS / encoding / textRate,
      "A first question, s": first,
      "A second question over the first": second / first,
    });
  }
  await close();
  return rows;
}
