// Times a training step beside scoring the same batch, and a visitor's tuning in the page.

/** @import { Activity, Bench, Row } from "../types.js" */
/** @import { Case, Model } from "../../www/whosenorm.js" */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadWhosenorm, openPage } from "../browser.js";
import { secondsFor } from "../figures.js";
import { END_OF_TURN, MODEL_FLAGS, binary, jsonLines, post, scratchFolder, whosenorm } from "../product.js";

const STEPS = 4;
const SENTENCES = 30;

/**
 * Two lengths of training, whose difference leaves the loading out.
 * @param {string} program
 * @param {string} file
 */
async function nativeStep(program, file) {
  const train = (/** @type {number} */ steps) => secondsFor(() => execFileSync(program, ["train", file, "--out", scratchFolder(), `--steps=${steps}`, ...MODEL_FLAGS], { stdio: "pipe" }));
  return ((await train(1 + STEPS)) - (await train(1))) / STEPS;
}

/**
 * Runs in the page. Gives the seconds for scoring, and for a step.
 * @param {{model: Model}} loaded
 * @param {{cases: Case[], records: object[], learningRate: number}} given
 */
async function browserTimes({ model }, { cases, records, learningRate }) {
  const times = [performance.now()];
  await model.score(cases);
  times.push(performance.now());
  await model.tune(records, { steps: 3, learningRate, onProgress: () => times.push(performance.now()) });
  model.dispose();
  return [times[1] - times[0], times[3] - times[2]].map((milliseconds) => milliseconds / 1000);
}

/**
 * @param {Bench} bench
 * @param {string[]} sentences
 * @returns {Promise<Row>}
 */
async function tuneInAsk(bench, sentences) {
  const { page, close } = await openPage(bench, `${bench.server}#change`);
  await page.locator("#on-device").click();
  await page.locator("#sentences").fill(sentences.join("\n"));
  await page.locator("main:not([data-waiting]) #tune:enabled").waitFor({ timeout: 120_000 });
  const tasks = await page.evaluateHandle(() => {
    const durations = [0];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({ type: "longtask" });
    return durations;
  });
  const seconds = await secondsFor(() => page.locator("#tune").click().then(() => page.locator("#save-adapter").waitFor({ timeout: 900_000 })));
  const longest = await tasks.evaluate((durations) => Math.max(...durations));
  await close();
  return { [`${sentences.length} sentences in Ask, s`]: seconds, "The page's longest task over 50 ms, ms": longest };
}

/** @type {Activity} */
export async function tuning(bench) {
  const probes = jsonLines(whosenorm("pack", "show", "entities-train")).filter((_, at) => at % 13 === 0);
  const sentences = probes.map(({ question, answers }) => question.replace("___", answers[0]));
  // One batch, so that every step reads the same tokens as each call to score does.
  const records = probes.slice(0, 8).map(({ setting }, at) => ({ instruction: `${setting} Tell me about a day of yours.`, output: sentences.slice(3 * at, 3 * at + 3).join(" ") }));
  const file = join(bench.scratch, "records.json");
  writeFileSync(file, JSON.stringify(records));
  const queries = records.map(({ instruction, output }) => ({ prompt: { chat: [{ role: "user", content: instruction }] }, continuations: [output] }));
  const { outcomes } = await post(bench.server, "ask", { queries });
  const cases = records.map(({ output }, at) => ({ context: outcomes[at].prompt, continuations: [output + END_OF_TURN] }));

  const { page, close } = await openPage(bench, bench.server);
  /** @type {Row[]} */
  const rows = [];
  for (let run = 0; run < bench.runs; run++) {
    const [scoring, step] = [await secondsFor(() => post(bench.server, "score", { cases })), await nativeStep(binary, file)];
    // Tuning in a tab has one thread, so scoring gets one too.
    const { loaded } = await loadWhosenorm(page, { threads: 1 });
    // Each run has a rate of its own, or it would find the last one's adapter stored.
    const [inBrowser, browserStep] = await loaded.evaluate(browserTimes, { cases, records, learningRate: 0.0001 * (run + 1) });
    rows.push({
      "A native step, s": step,
      "A native step over scoring": step / scoring,
      "A browser step, s": browserStep,
      "A browser step over scoring": browserStep / inBrowser,
      ...(bench.other && { "The other build's native step over ours": (await nativeStep(bench.other, file)) / step }),
    });
  }
  await close();
  return [...rows, await tuneInAsk(bench, sentences.slice(0, SENTENCES))];
}
