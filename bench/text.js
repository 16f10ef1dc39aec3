// The report, as Markdown tables that read well in a terminal too.

/** @import { Report } from "./run.js" */
import { median } from "./figures.js";

/** @param {Report} report */
export function asText(report) {
  const { machine, model, threads, runs, jobs } = report;
  const heading = [
    `${machine.processor}, ${machine.cores} cores, ${machine.platform}, ${machine.browser}`,
    `${model} on the CPU. Threads: ${threads}. Runs: ${runs}, of which the median is shown.`,
    "Errors are in summed log-probabilities, from PyTorch in float32.",
  ];
  return [heading.join("\n"), ...jobs.map((job) => jobTable(job, report)), activityTable(report), targetTable(report)].filter(Boolean).join("\n\n");
}

/**
 * @param {Report["jobs"][number]} job
 * @param {Report} report
 */
function jobTable(job, { results }) {
  const rows = results
    .filter((result) => result.job === job.name)
    .map(({ contender, setup, seconds, rate, agreement }) => [
      contender,
      number(rate),
      range(seconds.map((time) => job.amount / time)),
      agreement.mean.toFixed(3),
      agreement.largest.toFixed(3),
      `${Math.round(100 * agreement.sameWinner)}%`,
      Object.entries(setup).map(([key, value]) => `${key}=${value}`).join(" "),
    ]);
  const header = ["Contender", `${job.unit}/s`, "Range", "Mean error", "Largest", "Same winner", "Set-up"];
  const tokens = job.unit === "tokens" ? `, ${job.amount} tokens` : "";
  return `(${job.name}) ${job.title}: ${job.questions} questions, ${job.options} options${tokens}\n\n${table(header, rows)}`;
}

/** @param {Report} report */
function activityTable({ activities }) {
  const rows = Object.entries(activities).flatMap(([activity, figures]) =>
    Object.entries(figures).map(([name, values]) => [activity, name, number(median(values)), range(values)]),
  );
  return rows.length ? table(["Section", "Figure", "Median", "Range"], rows) : "";
}

/** @param {Report} report */
function targetTable({ targets }) {
  const rows = targets.map(({ path, relation, limit, figure, met }) => [path, `${relation} ${limit}`, number(figure), met ? "met" : "missed"]);
  const note = "The GPU kernels are measured by `whosenorm bench --backend gpu`.";
  return `The project's targets\n\n${table(["Path", "Target", "Measured", "Result"], rows)}\n\n${note}`;
}

/** @param {number} value */
function number(value) {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(3);
}

/** @param {number[]} values */
function range(values) {
  return values.length > 1 ? `${number(Math.min(...values))} to ${number(Math.max(...values))}` : "one run";
}

/**
 * @param {string[]} header
 * @param {string[][]} rows
 */
function table(header, rows) {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  const line = (/** @type {string[]} */ cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [header, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
