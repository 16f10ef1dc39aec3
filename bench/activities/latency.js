// How long someone waits in the browser, on the CPU.

/** @import { Activity, Bench, Case, Row } from "../types.js" */
import { loadWhosenorm, openPage } from "../browser.js";
import { completions } from "../jobs.js";
import { scratchFolder, serve } from "../product.js";

const PROBES = 9;
const OPTIONS = 4;

/**
 * A fresh browser loads the model, and scores each probe by itself. The first one's time includes the loading.
 * @param {Bench} bench
 * @param {Case[]} probes
 */
async function visit(bench, probes) {
  const { page, close } = await openPage(bench, bench.server);
  const model = await loadWhosenorm(page, { threads: bench.threads });
  const seconds = [];
  for (const probe of probes) seconds.push((await model.score([probe])).seconds);
  await close();
  return [model.seconds + seconds[0], ...seconds.slice(1)];
}

/** @type {Activity} */
export async function latency(bench) {
  const probes = completions(bench, "entities", PROBES + 1)
    .filter(({ continuations }) => continuations.length >= OPTIONS)
    .map((probe) => ({ ...probe, continuations: probe.continuations.slice(0, OPTIONS) }));
  const otherServer = bench.other ? await serve(bench.threads, { program: bench.other }) : null;
  const other = otherServer && { ...bench, server: otherServer.url, scratch: scratchFolder() };
  // The first visit stores the model, so its wait does not count.
  const [, ...newProbes] = await visit(bench, probes);
  if (other) await visit(other, [probes[0]]);
  /** @type {Row[]} */
  const rows = newProbes.map((seconds) => ({ "One new four-option probe, s": seconds }));
  for (let run = 0; run < bench.runs; run++) {
    const [[ours], theirs] = [await visit(bench, [probes[0]]), other && (await visit(other, [probes[0]]))];
    rows.push({ "Stored model to first score, s": ours, ...(theirs && { "That over the other build's time": ours / theirs[0] }) });
  }
  await otherServer?.stop();
  return rows;
}
