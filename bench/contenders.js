// The programs that are benchmarked, and how each is started. A program that has a faster and less
// accurate mode is listed twice.

/** @import { JSHandle } from "playwright-core" */
/** @import { Bench, Contender, Instance, Setup } from "./types.js" */
import { join } from "node:path";
import { loadWhosenorm, openPage } from "./browser.js";
import { serveFiles } from "./files.js";
import { withAnswers } from "./jobs.js";
import { binary, ggufFile, serve, startProgram } from "./product.js";

/** Rounding weights to 8 bits moves a sum by a few tenths. Rounding whole rows of activations moves it by more. */
const [FINE, COARSE] = [1, 3];

const [exact, fast] = [whosenormContenders(binary), whosenormContenders(binary, "fast")];

/** @type {(name: string, dtype: string) => Contender} */
const lmEval = (name, dtype) => ({
  name,
  section: "native",
  tolerance: FINE,
  setups: [1, 8].map((batch_size) => ({ dtype, batch_size })),
  start: (bench) => nativePeer(bench, "score_lm_eval.py", join(bench.peers, "model")),
});

/** @type {(name: string, script: string, setup: Setup, tolerance: number) => Contender} */
const inBrowser = (name, script, setup, tolerance) => ({ name, section: "browser", tolerance, setups: [setup], start: (bench) => browserPeer(bench, script) });

/** PyTorch in float32, from which every error is measured. */
export const REFERENCE = lmEval("lm-eval", "float32");

/** @type {Contender[]} */
export const CONTENDERS = [
  exact.native,
  { name: "llama.cpp", section: "native", tolerance: FINE, setups: [{ flash_attention: true }, { flash_attention: false }], start: startLlamaCpp },
  fast.native,
  fast.browser,
  inBrowser("transformers.js q8", "score-transformers.js", { dtype: "q8" }, COARSE),
  inBrowser("transformers.js", "score-transformers.js", { dtype: "fp32" }, FINE),
  exact.browser,
  inBrowser("wllama", "score-wllama.js", { flash_attention: true }, FINE),
  REFERENCE,
  lmEval("lm-eval bf16", "bfloat16"),
];

/** @param {Bench} bench */
export function startLlamaCpp(bench) {
  return nativePeer(bench, "score_llama_cpp.py", ggufFile());
}

/**
 * A build of whosenorm. Older ones know no choice of numerics, so `exact` is left unsaid.
 * @param {string} program
 * @param {"fast"} [numerics]
 * @returns {Record<Contender["section"], Contender>}
 */
export function whosenormContenders(program, numerics) {
  const shared = { name: numerics ? `whosenorm ${numerics}` : "whosenorm", tolerance: FINE, setups: [{}] };
  return {
    native: { ...shared, section: "native", start: (bench) => nativeWhosenorm(bench, program, numerics) },
    browser: { ...shared, section: "browser", start: (bench) => browserWhosenorm(bench, program, numerics) },
  };
}

/**
 * @param {Bench} bench
 * @param {string} program
 * @param {"fast"} [numerics]
 * @returns {Promise<Instance>}
 */
async function nativeWhosenorm(bench, program, numerics) {
  const { url, stop } = await serve(bench.threads, { program, flags: numerics ? ["--numerics", numerics] : [] });
  return {
    async score(_setup, cases) {
      const start = performance.now();
      const answered = await withAnswers({ ...bench, server: url }, cases);
      return { seconds: (performance.now() - start) / 1000, sums: answered.map(({ expected }) => expected) };
    },
    stop,
  };
}

/**
 * @param {Bench} bench
 * @param {string} program
 * @param {"fast"} [numerics]
 * @returns {Promise<Instance>}
 */
async function browserWhosenorm(bench, program, numerics) {
  const server = await serve(bench.threads, { program });
  const { page, close } = await openPage(bench, server.url);
  const { score } = await loadWhosenorm(page, { threads: bench.threads, ...(numerics && { numerics }) });
  return { score: (_setup, cases) => score(cases), stop: () => close().then(server.stop) };
}

/**
 * @param {Bench} bench
 * @param {string} script
 * @param {string} model
 * @returns {Promise<Instance>}
 */
async function nativePeer({ peers, threads }, script, model) {
  const args = [join("bench/peers", script), model, `${threads}`];
  const { write, read, stop } = startProgram(join(peers, "python/bin/python"), args, threads);
  return {
    async score(setup, cases) {
      write(JSON.stringify({ setup, cases }));
      return JSON.parse(await read());
    },
    stop,
  };
}

/**
 * @param {Bench} bench
 * @param {string} script
 * @returns {Promise<Instance>}
 */
async function browserPeer(bench, script) {
  const files = await serveFiles(bench);
  const { page, close } = await openPage(bench, files.url);
  /** @type {Map<object, JSHandle>} */
  const loaded = new Map();
  const load = (/** @type {object} */ setup) =>
    page.evaluateHandle(
      async ({ url, threads, setup }) => {
        if (!crossOriginIsolated) throw new Error("The page is not isolated, so the peer would have one thread.");
        return (await import(url)).load(threads, setup);
      },
      { url: `/scorers/${script}`, threads: bench.threads, setup },
    );
  return {
    async score(setup, cases) {
      const scorer = loaded.get(setup) ?? (await load(setup));
      loaded.set(setup, scorer);
      return scorer.evaluate(async (score, cases) => {
        const start = performance.now();
        const sums = [];
        for (const question of cases) sums.push(await score(question));
        return { seconds: (performance.now() - start) / 1000, sums };
      }, cases);
    },
    async stop() {
      await close();
      files.close();
    },
  };
}
