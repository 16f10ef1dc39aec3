// Times the generation of one text natively, in turn with llama.cpp. With a KV cache, twice the tokens take about twice as long.

/** @import { Activity } from "../types.js" */
import { startLlamaCpp } from "../contenders.js";
import { secondsFor } from "../figures.js";
import { post } from "../product.js";

const TOKENS = 128;

/**
 * The model counts on from this number. A new one keeps the prompt out of the cache.
 * @param {number} first
 */
const counting = (first) => `${first}, ${first + 1}, ${first + 2}, ${first + 3},`;

/**
 * @param {string} server
 * @param {string} prompt
 * @param {number} tokens
 */
async function generate(server, prompt, tokens) {
  const { draws } = await post(server, "generate", { cues: [{ prompt: { plain: prompt } }], sampling: { max_tokens: tokens, temperature: 0 } });
  if (!draws[0].cut) throw new Error(`The model stopped before ${tokens} tokens.`);
}

/** @type {Activity} */
export async function generation(bench) {
  const peer = await startLlamaCpp(bench);
  /** @type {(context: string, flash_attention: boolean) => Promise<number>} */
  const peerSeconds = async (context, flash_attention) =>
    (await peer.score({ flash_attention }, [{ context, continuations: [], scored: [[]], generate: TOKENS }])).seconds;
  const rows = [];
  // Run 0 warms up.
  for (let run = 0; run <= bench.runs; run++) {
    const half = await secondsFor(() => generate(bench.server, counting(20 * run + 1), TOKENS / 2));
    const prompt = counting(20 * run + 11);
    const [withFlash, ours, without] = [await peerSeconds(prompt, true), await secondsFor(() => generate(bench.server, prompt, TOKENS)), await peerSeconds(prompt, false)];
    const theirs = Math.min(withFlash, without);
    rows.push({
      "Tokens a second": TOKENS / ours,
      "llama.cpp's tokens a second": TOKENS / theirs,
      "Our speed over llama.cpp's": theirs / ours,
      [`The time for ${TOKENS} tokens over that for half as many`]: ours / half,
    });
  }
  await peer.stop();
  return rows.slice(1);
}
