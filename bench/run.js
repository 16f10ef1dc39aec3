// Benchmarks whosenorm beside its peers. Start it with `make bench`, which installs them.

/** @import { Bench } from "./types.js" */
import { availableParallelism, cpus } from "node:os";
import { ACTIVITIES } from "./activities/index.js";
import { browserVersion } from "./browser.js";
import { byName } from "./figures.js";
import { makeJob } from "./jobs.js";
import { readOptions } from "./options.js";
import { MODEL, VISION_MODEL, scratchFolder, serve } from "./product.js";
import { race } from "./race.js";
import { targets } from "./targets.js";
import { asText } from "./text.js";

/**
 * @typedef {Awaited<ReturnType<typeof measure>>} Measured
 * @typedef {Measured & {targets: ReturnType<typeof targets>}} Report
 */

const options = readOptions();

/** @param {Bench} bench */
async function measure(bench) {
  const jobs = [];
  for (const name of options.jobs) jobs.push(await makeJob(bench, name, options.questions));
  const results = await race(bench, options.contenders, jobs);
  /** @type {Record<string, Record<string, number[]>>} */
  const activities = {};
  for (const name of options.activities) {
    console.error(`Timing ${name}`);
    activities[name] = byName(await ACTIVITIES[name](bench));
  }
  return {
    machine: { processor: cpus()[0].model, cores: availableParallelism(), platform: `${process.platform} ${process.arch}`, browser: browserVersion() },
    model: MODEL,
    threads: bench.threads,
    runs: bench.runs,
    jobs: jobs.map(({ name, title, amount, unit, questions }) => {
      return { name, title, amount, unit, questions: questions.length, options: questions.flatMap(({ scored }) => scored).length };
    }),
    results,
    activities,
  };
}

async function main() {
  const peers = process.env.WHOSENORM_PEERS;
  if (!peers) throw new Error("WHOSENORM_PEERS is not set. Run the benchmark with `make bench`.");
  const { threads, runs, other, questions } = options;
  const server = await serve(threads, { flags: options.activities.includes("pictures") ? ["--also", VISION_MODEL] : [] });
  const measured = await measure({ threads, runs, peers, other, questions, scratch: scratchFolder(), server: server.url });
  await server.stop();
  const report = { ...measured, targets: targets(measured) };
  console.log(options.format === "json" ? JSON.stringify(report, null, 2) : asText(report));
}

// Unlike a signal, `exit` runs the handlers that stop the children and delete the scratch folder.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
