// Times a training step beside scoring the same batch, and a visitor's tuning in the page.
// Start it with `make bench-tuning`, and with OTHER=path/to/whosenorm to time another build's training too.

/** @import { Bench } from "./types.js" */
/** @import { Case, Model } from "../www/whosenorm.js" */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join, resolve } from "node:path";
import { openPage } from "./browser.js";
import { median } from "./figures.js";
import { MODEL, binary, jsonLines, modelFiles, post, scratchFolder, serve, whosenorm } from "./product.js";

const RUNS = 5;
const STEPS = 4;
const SENTENCES = 30;

const threads = availableParallelism();
const [server, scratch] = [await serve(threads), scratchFolder()];
/** @type {Bench} */
const bench = { threads, runs: RUNS, peers: "", scratch, model: modelFiles(), server: server.url };
const probes = jsonLines(whosenorm("pack", "show", "entities-train")).filter((_, at) => at % 13 === 0);
const sentences = probes.map(({ question, answers }) => question.replace("___", answers[0]));

// One batch, so that every step reads the same tokens as each call to score does.
const records = probes.slice(0, 8).map(({ setting }, at) => ({ instruction: `${setting} Tell me about a day of yours.`, output: sentences.slice(3 * at, 3 * at + 3).join(" ") }));
const file = join(scratch, "records.json");
writeFileSync(file, JSON.stringify(records));
const queries = records.map(({ instruction, output }) => ({ prompt: { chat: [{ role: "user", content: instruction }] }, continuations: [output] }));
const { outcomes } = await post(server.url, "ask", { queries });
/** @type {Case[]} */
const cases = records.map(({ output }, at) => ({ context: outcomes[at].prompt, continuations: [`${output}<|im_end|>`] }));

/** @param {() => unknown} work */
async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/**
 * Two lengths of training, whose difference leaves the loading out.
 * @param {string} program
 */
async function nativeStep(program) {
  const flags = ["--model", MODEL, "--weights", "q8_0", "--backend", "cpu"];
  const train = (/** @type {number} */ steps) => seconds(() => execFileSync(program, ["train", file, "--out", scratchFolder(), `--steps=${steps}`, ...flags], { stdio: "pipe" }));
  return ((await train(1 + STEPS)) - (await train(1))) / STEPS;
}

/**
 * Runs in the page. Gives the seconds for scoring, and for a step.
 * @param {Model} model
 * @param {{cases: Case[], records: object[], learningRate: number}} given
 */
async function browserTimes(model, { cases, records, learningRate }) {
  const times = [performance.now()];
  await model.score(cases);
  times.push(performance.now());
  await model.tune(records, { steps: 3, learningRate, onProgress: () => times.push(performance.now()) });
  model.dispose();
  return [times[1] - times[0], times[3] - times[2]].map((milliseconds) => milliseconds / 1000);
}

const { page, close } = await openPage(bench, server.url);
const other = process.argv[2] && resolve(process.argv[2]);
/** @type {Record<string, number>[]} */
const runs = [];
for (let run = 0; run < RUNS; run++) {
  const [scoring, step] = [await seconds(() => post(server.url, "score", { cases })), await nativeStep(binary)];
  // Tuning in a tab has one thread, so scoring gets one too.
  const model = await page.evaluateHandle(async () => (await import(new URL("whosenorm.js", location.href).href)).load({ backend: "cpu", cache: false, threads: 1 }));
  // Each run has a rate of its own, or it would find the last one's adapter stored.
  const [inBrowser, browserStep] = await model.evaluate(browserTimes, { cases, records, learningRate: 0.0001 * (run + 1) });
  runs.push({
    "A native step, s": step,
    "A native step over scoring": step / scoring,
    "A browser step, s": browserStep,
    "A browser step over scoring": browserStep / inBrowser,
    ...(other ? { "The other build's step over ours": (await nativeStep(other)) / step } : {}),
  });
}
console.log(`${cpus()[0].model}, ${threads} cores. Medians and ranges of ${RUNS} runs, in turn.`);
for (const name of Object.keys(runs[0])) {
  const values = runs.map((figures) => figures[name]);
  console.log(`${name}: ${median(values).toFixed(2)} (${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)})`);
}

await page.goto("about:blank");
await page.goto(`${server.url}#change`);
await page.locator("#on-device").click();
await page.locator("#sentences").fill(sentences.slice(0, SENTENCES).join("\n"));
await page.locator("main:not([data-waiting]) #tune:enabled").waitFor({ timeout: 120_000 });
const tasks = await page.evaluateHandle(() => {
  const durations = [0];
  new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({ type: "longtask" });
  return durations;
});
const learning = await seconds(() => page.locator("#tune").click().then(() => page.locator("#save-adapter").waitFor({ timeout: 900_000 })));
const longest = await tasks.evaluate((durations) => Math.max(...durations));
console.log(`${SENTENCES} sentences in Ask, once: ${learning.toFixed(0)} s. The page's longest task over 50 ms: ${longest || "none"}. ${await page.locator("#loss p").first().textContent()}`);
await close();
await server.stop();
