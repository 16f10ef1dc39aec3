// Times the contenders in turn, so that a drift in the machine's speed affects them all alike.

/** @import { Bench, Contender, Instance, Job, Question, Setup, Timed } from "./types.js" */
import { REFERENCE } from "./contenders.js";
import { agreement, median } from "./figures.js";
import { WARM_UP, withAnswers } from "./jobs.js";

/**
 * @typedef {(setup: Setup, questions: Question[]) => Promise<Timed>} Measure
 * @typedef {Awaited<ReturnType<typeof race>>[number]} Result
 */

/**
 * @param {Bench} bench
 * @param {Contender[]} contenders
 * @param {Job[]} jobs
 */
export async function race(bench, contenders, jobs) {
  if (!jobs.length) return [];
  const warmUp = await withAnswers(bench, [WARM_UP]);
  console.error("Asking PyTorch for the expected sums");
  await inFreshInstance(bench, REFERENCE, warmUp, async (measure) => {
    for (const { questions } of jobs) (await measure(REFERENCE.setups[0], questions)).sums.forEach((sums, at) => (questions[at].expected = sums));
  });
  const entries = [];
  for (const contender of contenders) {
    let setups = jobs.map(() => contender.setups[0]);
    if (contender.setups.length > 1) {
      console.error(`Trying the set-ups of ${label(contender)}`);
      setups = await inFreshInstance(bench, contender, warmUp, (measure) => bestSetups(contender, jobs, measure));
    }
    entries.push(...jobs.map((job, at) => ({ contender, job, setup: setups[at], runs: /** @type {Timed[]} */ ([]) })));
  }
  for (let run = 1; run <= bench.runs; run++) {
    for (const contender of contenders) {
      console.error(`Run ${run} of ${bench.runs}: ${label(contender)}`);
      const contenderEntries = entries.filter((entry) => entry.contender === contender);
      await inFreshInstance(bench, contender, warmUp, async (measure) => {
        for (const { job, setup, runs } of contenderEntries) {
          const measured = await measure(setup, job.questions);
          checkAgreement(contender, job, agreement(job.questions, measured.sums).mean);
          runs.push(measured);
        }
      });
    }
  }
  return entries.map(({ contender, job, setup, runs }) => {
    const seconds = runs.map((run) => run.seconds);
    return { job: job.name, contender: label(contender), setup, seconds, rate: job.amount / median(seconds), agreement: agreement(job.questions, runs[0].sums) };
  });
}

/** @param {Contender} contender */
function label({ name, section }) {
  return `${name} (${section})`;
}

/**
 * @template T
 * @param {Bench} bench
 * @param {Contender} contender
 * @param {Question[]} warmUp
 * @param {(measure: Measure) => Promise<T>} work
 */
async function inFreshInstance(bench, contender, warmUp, work) {
  /** @type {Instance} */
  const instance = await contender.start(bench);
  const warm = new Set();
  try {
    return await work(async (setup, questions) => {
      if (!warm.has(setup)) await instance.score(setup, warmUp);
      warm.add(setup);
      return instance.score(setup, questions);
    });
  } finally {
    await instance.stop();
  }
}

/**
 * For each job, the set-up that is fastest on its first questions.
 * @param {Contender} contender
 * @param {Job[]} jobs
 * @param {Measure} measure
 */
async function bestSetups(contender, jobs, measure) {
  const best = jobs.map(() => ({ setup: contender.setups[0], seconds: Infinity }));
  for (const setup of contender.setups) {
    for (const [at, job] of jobs.entries()) {
      const { seconds } = await measure(setup, job.questions.slice(0, job.trial));
      if (seconds < best[at].seconds) best[at] = { setup, seconds };
    }
  }
  return best.map(({ setup }) => setup);
}

/**
 * @param {Contender} contender
 * @param {Job} job
 * @param {number} difference
 */
function checkAgreement(contender, job, difference) {
  if (difference <= contender.tolerance) return;
  throw new Error(
    `${label(contender)} computes something else on job (${job.name}): its summed log-probabilities differ ` +
      `from PyTorch's by ${difference.toFixed(2)} on average, and the limit is ${contender.tolerance}.`,
  );
}
