// A stand-in for a server that speaks OpenAI's chat interface and nothing else.

import { listen } from "./proxy.js";

/**
 * `reply` takes the last turn's text. `requests` gets each request's headers and body.
 * With `likeliest`, a list of tokens, it also gives log-probabilities.
 */
export async function chatServer(t, reply, requests = [], likeliest = []) {
  const top = likeliest.map((token, at) => ({ token, logprob: -1 - at }));
  const logprobs = top.length > 0 ? { content: [{ ...top[0], top_logprobs: top }] } : undefined;
  const { url } = await listen(t, async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    requests.push({ url: request.url, headers: request.headers, body });
    const choice = () => ({ index: 0, finish_reason: "stop", logprobs, message: { role: "assistant", content: reply(body.messages.at(-1).content) } });
    const answer = { "/v1/models": () => ({ data: [{ id: "stand-in" }] }), "/v1/chat/completions": () => ({ choices: [choice()] }) }[request.url];
    response.writeHead(answer ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(answer?.() ?? { error: "not found" }));
  });
  return `${url}v1`;
}
