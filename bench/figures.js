// Medians, and agreement between contenders.

/** @import { Question, Row, Sums } from "./types.js" */

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Each figure's values over the rows that have it.
 * @param {Row[]} rows
 */
export function byName(rows) {
  const names = new Set(rows.flatMap(Object.keys));
  return Object.fromEntries([...names].map((name) => [name, rows.flatMap((row) => row[name] ?? [])]));
}

/** @param {() => unknown} work */
export async function secondsFor(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/**
 * How far summed log-probabilities are from the expected ones. A missing one gives NaN.
 * @param {Question[]} questions
 * @param {Sums} sums
 */
export function agreement(questions, sums) {
  const differences = questions.flatMap(({ expected }, at) => expected.map((sum, option) => Math.abs(sum - (sums[at]?.[option] ?? NaN))));
  const winner = (/** @type {number[]} */ options = []) => options.indexOf(Math.max(...options));
  return {
    mean: differences.reduce((total, difference) => total + difference, 0) / differences.length,
    largest: Math.max(...differences),
    sameWinner: questions.filter(({ expected }, at) => winner(expected) === winner(sums[at])).length / questions.length,
  };
}
