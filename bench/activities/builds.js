// Compares this build with another, such as the last release: its speed, and its scores.

/** @import { Activity, Row } from "../types.js" */
import { execFileSync } from "node:child_process";
import { whosenormContenders } from "../contenders.js";
import { WARM_UP, makeJob, withAnswers } from "../jobs.js";
import { binary, jsonLines, scratchFolder } from "../product.js";

/**
 * Each golden case's summed log-probabilities, at full precision.
 * @param {string} program
 * @returns {number[]}
 */
function goldenSums(program) {
  const args = ["score", "tests/fixtures/golden/logprobs.jsonl", "--weights", "full", "--backend", "cpu"];
  const cases = jsonLines(execFileSync(program, args, { encoding: "utf8", stdio: "pipe" }));
  return cases.flatMap(({ results }) => results).map(({ sum }) => sum);
}

/**
 * A shared machine's speed drifts by more than builds may differ, so each run times them back to back,
 * and they take turns to go first.
 * @type {Activity}
 */
export async function builds(bench) {
  if (!bench.other) return [];
  const programs = [binary, bench.other];
  const [ours, theirs] = programs.map(goldenSums);
  /** @type {Row[]} */
  const rows = [{ "The largest difference in a sum at full precision": Math.max(...ours.map((sum, at) => Math.abs(sum - theirs[at]))) }];
  const [jobs, warmUp] = [[await makeJob(bench, "a"), await makeJob(bench, "c")], await withAnswers(bench, [WARM_UP])];
  for (const section of /** @type {const} */ (["native", "browser"])) {
    const instances = [];
    for (const program of programs) instances.push(await whosenormContenders(program)[section].start({ ...bench, scratch: scratchFolder() }));
    for (const instance of instances) await instance.score({}, warmUp);
    for (let run = 0; run < bench.runs; run++) {
      for (const { name, questions } of jobs) {
        const seconds = [0, 0];
        for (const at of run % 2 ? [1, 0] : [0, 1]) seconds[at] = (await instances[at].score({}, questions)).seconds;
        rows.push({ [`Job (${name}), ${section}: speed over the other build's`]: seconds[1] / seconds[0] });
      }
    }
    for (const instance of instances) await instance.stop();
  }
  return rows;
}
