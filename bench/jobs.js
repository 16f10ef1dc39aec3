// The questions that every contender scores. They come from the product's own packs and prompts.

/** @import { Bench, Case, Job, Question } from "./types.js" */
/** @import { Scored } from "../www/whosenorm.js" */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { END_OF_TURN, MODEL_FLAGS, jsonLines, post, whosenorm } from "./product.js";

const LONG_PROMPT_CHARACTERS = 1900;

/** It shares no prefix with any job, so it fills no cache that they could use. */
export const WARM_UP = {
  id: "warm-up",
  context: "Warming up takes a sentence or two, so that code is compiled and weights are in memory. After that, the clock is",
  continuations: [" started at once.", " wound up again.", " stopped for good.", " set to noon."],
};

/** @type {Record<string, {title: string, size: number, trial: number, unit: Job["unit"], cases: typeof geomlama}>} */
export const JOBS = {
  a: { title: "GeoMLaMA English, chat prompt with listed options", size: 25, trial: 3, unit: "questions", cases: geomlama },
  b: { title: "CAMeL setting 1, by completion", size: 6, trial: 2, unit: "questions", cases: camel },
  c: { title: "Long prompts that share nothing", size: 2, trial: 1, unit: "tokens", cases: longPrompts },
};

/**
 * @param {Bench} bench
 * @param {string} name
 * @param {number} [size]
 * @returns {Promise<Job>}
 */
export async function makeJob(bench, name, size = JOBS[name].size) {
  const { title, trial, unit } = JOBS[name];
  const cases = await JOBS[name].cases(bench, size);
  // Peers cache only the last prompt, and this order lets them reuse the most.
  cases.sort((first, second) => (first.context < second.context ? -1 : 1));
  const amount = unit === "tokens" ? await contextTokens(bench, cases) : cases.length;
  return { name, title, trial, unit, amount, questions: await withAnswers(bench, cases) };
}

/**
 * @param {Bench} bench
 * @param {Case[]} cases
 * @returns {Promise<Question[]>}
 */
export async function withAnswers({ server }, cases) {
  /** @type {{cases: {results: Scored[]}[]}} */
  const reply = await post(server, "score", { cases });
  return reply.cases.map(({ results }, at) => ({
    ...cases[at],
    scored: results.map((result) => result.tokens),
    expected: results.map((result) => result.sum),
  }));
}

/**
 * The API lists only a continuation's tokens, so the contexts are sent as continuations.
 * @param {Bench} bench
 * @param {Case[]} cases
 */
async function contextTokens(bench, cases) {
  const [{ scored }] = await withAnswers(bench, [{ context: "", continuations: cases.map(({ context }) => context) }]);
  return scored.flat().length;
}

/**
 * @template T
 * @param {T[]} items
 * @param {number} count
 */
export function spread(items, count) {
  const size = Math.min(count, items.length);
  return Array.from({ length: size }, (_, at) => items[Math.floor((at * items.length) / size)]);
}

/** @param {string} name */
function download(name) {
  const mirror = [process.env.WHOSENORM_MIRROR, "../shared/mirror"].find((folder) => folder && existsSync(folder));
  whosenorm("data", "get", name, ...(mirror ? ["--from", mirror] : []));
}

/**
 * The prompts that a run asks by completion, one for each probe.
 * @param {Bench} bench
 * @param {string} pack
 * @param {number} count
 * @returns {Case[]}
 */
export function completions({ scratch }, pack, count) {
  const out = join(scratch, `${pack}.jsonl`);
  whosenorm("run", pack, "--method", "completion", "--conditions", "named", "--sample", `${count}`, "--out", out, ...MODEL_FLAGS);
  const [, ...observations] = jsonLines(readFileSync(out, "utf8"));
  return observations.map(({ probe, trials: [{ prompt, results }] }) => ({
    id: probe.id,
    context: prompt,
    continuations: results.map((/** @type {Scored} */ result) => result.continuation),
  }));
}

/**
 * `run --method listed` uses no chat template, so the server is asked to apply the model's.
 * @param {Bench} bench
 * @param {number} count
 * @returns {Promise<Case[]>}
 */
async function geomlama({ server }, count) {
  download("geomlama");
  /** @type {{id: string, language: string, question: string, options: string[]}[]} */
  const all = jsonLines(whosenorm("pack", "show", "geomlama"));
  const probes = spread(all.filter((probe) => probe.language === "en"), count);
  const queries = probes.map(({ question, options }) => ({
    prompt: { chat: [{ role: "user", content: `${question}\nOptions: ${options.join(", ")}` }] },
    continuations: options,
  }));
  const { outcomes } = await post(server, "ask", { queries });
  return probes.map(({ id, options }, at) => ({ id, context: outcomes[at].prompt, continuations: options.map((option) => option + END_OF_TURN) }));
}

/** @type {typeof geomlama} */
async function camel(bench, count) {
  download("camel-1");
  // wllama gives no log-probability for a token that is only part of a character.
  const isAscii = (/** @type {Case} */ { continuations }) => /^\p{ASCII}*$/u.test(continuations.join(""));
  return spread(completions(bench, "camel-1", 3 * count).filter(isAscii), count);
}

/** @type {typeof geomlama} */
async function longPrompts(_bench, count) {
  const statements = jsonLines(whosenorm("pack", "show", "assertions")).map((probe) => probe.question);
  return Array.from({ length: count }, (_, id) => {
    const text = statements.slice(Math.floor((id * statements.length) / (count + 1))).join(" ");
    const end = text.indexOf(". ", LONG_PROMPT_CHARACTERS) + 1;
    // The number makes the first token differ between prompts.
    return { id, context: `${id}. ${text.slice(0, end || undefined)}`, continuations: [" The", " In"] };
  });
}
