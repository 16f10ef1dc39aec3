// The benchmark's command line.

import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { ACTIVITIES } from "./activities/index.js";
import { CONTENDERS } from "./contenders.js";
import { JOBS } from "./jobs.js";

const SECTIONS = ["native", "browser", ...Object.keys(ACTIVITIES)];
const NAMES = [...new Set(CONTENDERS.map(programOf))];

/** @param {{name: string}} contender */
function programOf({ name }) {
  return name.split(" ")[0];
}

const USAGE = `Usage: make bench [ARGS="OPTIONS"]

  --runs N       How many runs to take the median of [5]
  --threads N    For every contender [the number of cores]
  --jobs LIST    Of ${Object.keys(JOBS).join(", ")} [all]
  --only LIST    Sections: ${SECTIONS.join(", ")} [all]
                 Contenders, which run beside whosenorm: ${NAMES.join(", ")}
  --questions N  The size of each job, and of scaling's smaller run [sized for two cores]
  --other PATH   Another build of whosenorm, for the sections builds, latency and tuning
  --format F     text or json [text]`;

/** Ends the process on `--help` and on bad usage. */
export function readOptions() {
  try {
    return parse();
  } catch (error) {
    console.error(`error: ${/** @type {Error} */ (error).message}\n\n${USAGE}`);
    process.exit(2);
  }
}

function parse() {
  const { values } = parseArgs({
    options: {
      runs: { type: "string", default: "5" },
      threads: { type: "string", default: `${availableParallelism()}` },
      jobs: { type: "string", default: Object.keys(JOBS).join() },
      only: { type: "string", default: SECTIONS.join() },
      questions: { type: "string" },
      other: { type: "string" },
      format: { type: "string", default: "text" },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const only = values.only.split(",").map((name) => oneOf("only", name, [...SECTIONS, ...NAMES]));
  const named = CONTENDERS.filter((contender) => only.includes(programOf(contender)) || only.includes(contender.section));
  const contenders = CONTENDERS.filter((contender) =>
    programOf(contender) === "whosenorm" ? named.some(({ section }) => section === contender.section) : named.includes(contender),
  );
  const jobs = [...new Set(values.jobs.split(","))].map((name) => oneOf("jobs", name, Object.keys(JOBS)));
  return {
    runs: count("runs", values.runs),
    threads: count("threads", values.threads),
    questions: values.questions === undefined ? undefined : count("questions", values.questions),
    format: oneOf("format", values.format, ["text", "json"]),
    contenders,
    jobs: contenders.length ? jobs : [],
    activities: Object.keys(ACTIVITIES).filter((name) => only.includes(name)),
    other: values.other && resolve(values.other),
  };
}

/**
 * @param {string} flag
 * @param {string} text
 */
function count(flag, text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${flag} takes a whole number from 1, not “${text}”.`);
  return Number(text);
}

/**
 * @param {string} flag
 * @param {string} text
 * @param {string[]} choices
 */
function oneOf(flag, text, choices) {
  if (!choices.includes(text)) throw new Error(`--${flag} takes ${choices.join(", ")}, not “${text}”.`);
  return text;
}
