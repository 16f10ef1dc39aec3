// What ten times the probes cost `whosenorm score`, in time and in memory.

/** @import { Activity, Bench } from "../types.js" */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { median } from "../figures.js";
import { MODEL_FLAGS, binary, environment } from "../product.js";

/** Enough tokens to fill a pass of the model, or the smaller run would need less memory for that reason alone. */
const PROBES = 64;

/** @type {Activity} */
export async function scaling(bench) {
  const probes = bench.questions ?? PROBES;
  // Only the short run is repeated, as the long one evens out noise by itself.
  const [few, many] = [Array.from({ length: bench.runs }, () => score(bench, probes)), score(bench, 10 * probes)];
  const growth = (/** @type {"seconds" | "peakBytes"} */ key) => many[key] / median(few.map((run) => run[key]));
  return [{ "Ten times the probes: time": growth("seconds"), "Ten times the probes: peak memory": growth("peakBytes"), "Peak memory, MB": many.peakBytes / 1e6 }];
}

/**
 * Probes of equal length that diverge within their first tokens, so that prefix sharing cannot hide their cost.
 * @param {Bench} bench
 * @param {number} count
 * @returns {{seconds: number, peakBytes: number}}
 */
function score({ scratch, threads }, count) {
  const probe = (/** @type {number} */ id) => ({
    id,
    context: `${[...`${id}`.padStart(3, "0")].reverse().join("")}. In our village, guests are first offered`,
    continuations: [" tea", " coffee", " fresh bread", " water"],
  });
  const file = join(scratch, "probes.jsonl");
  writeFileSync(file, Array.from({ length: count }, (_, id) => `${JSON.stringify(probe(id))}\n`).join(""));
  const args = ["bench/usage.py", binary, "score", file, ...MODEL_FLAGS];
  return JSON.parse(execFileSync("python3", args, { encoding: "utf8", env: environment(threads) }));
}
