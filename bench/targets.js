// The project's speed targets, beside what was measured.

/** @import { Result } from "./race.js" */
/** @import { Measured } from "./run.js" */
import { median } from "./figures.js";

/**
 * What this run left out is not listed.
 * @param {Measured} measured
 */
export function targets({ results, activities }) {
  /** @type {(contender: string, job: string) => Result | undefined} */
  const find = (contender, job) => results.find((result) => result.job === job && result.contender === contender);
  /** @type {(ours: string, job: string, peer: string, least: number) => ReturnType<typeof target>} */
  const lead = (ours, job, peer, least) => target(`(${job}) ${ours} over ${peer}`, speedRatio(find(ours, job), find(peer, job)), "at least", least);
  /** @type {(job: string) => ReturnType<typeof target>} */
  const error = (job) => {
    const [ours, theirs] = ["whosenorm fast (native)", "llama.cpp (native)"].map((contender) => find(contender, job)?.agreement.mean ?? NaN);
    return target(`(${job}) whosenorm fast (native): mean error over llama.cpp's`, ours / theirs, "at most", 1);
  };
  /** @type {(activity: string, name: string, relation: "at least" | "at most", limit: number) => ReturnType<typeof target>} */
  const figure = (activity, name, relation, limit) => target(`${activity}: ${name}`, median(activities[activity]?.[name] ?? []), relation, limit);
  return [
    lead("whosenorm (native)", "a", "llama.cpp (native)", 2),
    lead("whosenorm (native)", "c", "llama.cpp (native)", 1.5),
    lead("whosenorm fast (native)", "a", "llama.cpp (native)", 2.5),
    lead("whosenorm fast (native)", "c", "llama.cpp (native)", 2),
    error("a"),
    error("c"),
    lead("whosenorm fast (browser)", "a", "transformers.js (browser)", 4),
    lead("whosenorm fast (browser)", "a", "transformers.js q8 (browser)", 2.5),
    lead("whosenorm fast (browser)", "a", "llama.cpp (native)", 1),
    figure("builds", "Job (a), browser: speed over the other build's", "at least", 1.15),
    figure("builds", "Job (c), browser: speed over the other build's", "at least", 1.15),
    figure("generation", "Our speed over llama.cpp's", "at least", 0.9),
    figure("latency", "One new four-option probe, s", "at most", 0.5),
    figure("latency", "That over the other build's time", "at most", 0.5),
    figure("scaling", "Ten times the probes: time", "at most", 11),
    figure("scaling", "Ten times the probes: peak memory", "at most", 1.1),
    figure("typing", "An edit over a probe", "at most", 4),
    figure("pictures", "The encoder's rate over job (c)'s", "at least", 0.7),
    figure("pictures", "A second question over the first", "at most", 0.2),
    figure("tuning", "A native step over scoring", "at most", 3.5),
    figure("tuning", "A browser step over scoring", "at most", 3.5),
  ].filter(({ figure }) => !Number.isNaN(figure));
}

/**
 * The median of each run's own ratio. NaN if one of the two did not run.
 * @param {Result | undefined} ours
 * @param {Result | undefined} theirs
 */
function speedRatio(ours, theirs) {
  return ours && theirs ? median(ours.seconds.map((seconds, run) => theirs.seconds[run] / seconds)) : NaN;
}

/**
 * @param {string} path
 * @param {number} figure
 * @param {"at least" | "at most"} relation
 * @param {number} limit
 */
function target(path, figure, relation, limit) {
  return { path, relation, limit, figure, met: relation === "at least" ? figure >= limit : figure <= limit };
}
