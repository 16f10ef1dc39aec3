// The command line.

import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hub } from "./support/proxy.js";
import { jsonLines, run, scratch, scratchFile, succeed, tinyModel, whosenorm } from "./support/server.js";

const tiny = tinyModel();
const onTiny = ["--model", tiny, "--backend", "cpu"];

const results = (path) => jsonLines(readFileSync(path, "utf8")).slice(1).map(({ probe, trials }) => ({ probe, trials }));

test("a run that was cut in mid-line is reported as unfinished, then continued to the same result", async () => {
  const out = join(scratch, "cut.jsonl");
  await succeed(["run", "starter", "--out", out, ...onTiny]);
  const whole = results(out);
  truncateSync(out, readFileSync(out).length >> 1);
  assert.match(await succeed(["report", out]), /The run is unfinished: \d+ of 40 probes/);
  assert.match((await run(["run", "starter", "--out", out, ...onTiny])).err, /Keeping \d+ probes/);
  assert.deepEqual(results(out), whole);
});

test("report and compare write every format, and compare says what differs", async () => {
  const [first, second] = ["first.jsonl", "second.jsonl"].map((name) => join(scratch, name));
  await succeed(["run", "starter", "--out", first, "--limit", "6", ...onTiny]);
  await succeed(["run", "starter", "--out", second, "--limit", "6", "--shard", "1/2", "--method", "question", ...onTiny]);
  assert.match(await succeed(["compare", first, second]), /^Prompt comparison[^]*of 3 [^]*asked in different ways: completion .* and question[^]*Left out 3 probes/);
  for (const command of [["report", first], ["compare", first, first]]) {
    assert.match(await succeed([...command, "--format", "html"]), /^<!doctype html>/);
    assert.match(await succeed([...command, "--format", "csv"]), /^(pack|probe),/);
    assert.match(JSON.stringify(JSON.parse(await succeed([...command, "--format", "json"]))), /"rule":"sum"/);
  }
});

test("bad input exits with 2 and names its cause, and no file is overwritten", async () => {
  const precious = scratchFile("precious.txt", "notes");
  const cases = scratchFile("cases.jsonl", `{"context":"a","continuations":["b"]}\n{"context":"${"x".repeat(512)}","continuations":["b"]}`);
  for (const [args, words] of [
    [["score", "absent.jsonl"], /absent.jsonl: No such file/],
    [["score", scratchFile("bad.jsonl", '\n{"context": "a"}')], /line 2: missing field `continuations`/],
    [["score", cases, ...onTiny], /line 2: .*513 tokens/],
    [["score", cases, "--model", precious], /not a GGUF file/],
    [["score", cases, "--model", "nowhere"], /not a file, a folder or a hub id/],
    [["score", cases, "--weights", "q3"], /not one of full, q8_0, q4_0/],
    [["run", "nothing", "--out", precious], /not a file, a built-in pack \(starter/],
    [["run", "starter", "--out", precious, ...onTiny], /exists and cannot be continued.*--force/],
    [["run", "starter", "--out", precious, "--shard", "2/2"], /I from 0 to N-1/],
    [["report", precious], /not a whosenorm run/],
    [["model", "convert", tiny, "--out", precious], /exists already/],
    [["serve", "--addr", "nonsense"], /Cannot listen on nonsense/],
  ]) {
    const { status, err } = await run(args);
    assert.match(err, words);
    assert.equal(status, 2, err);
  }
  assert.equal(readFileSync(precious, "utf8"), "notes");
  assert.equal(jsonLines((await run(["score", cases, ...onTiny])).out).length, 1, "the row before the bad one is written");
});

test("a hub model is downloaded once, quantized once, and can be removed", async (t) => {
  const requests = [];
  const { url, close } = await hub(t, { "tiny.gguf": readFileSync(tinyModel("qwen2", "f16")) }, { requests });
  const env = { HF_ENDPOINT: url };
  const first = await run(["model", "get", "someone/tiny"], env);
  assert.match(first.err, /Downloading 3 MB\nQuantizing 1 MB/);
  assert.deepEqual(await run(["model", "get", "someone/tiny"], env), { ...first, err: "" });
  assert.equal(requests.length, 2);
  assert.match(await succeed(["model", "info", first.out.trim()]), /qwen2[^]*1 MB in q8_0/);

  await succeed(["model", "remove", "someone/tiny"]);
  assert.throws(() => readFileSync(first.out.trim()), /ENOENT/);
  close();
  const { status, err } = await run(["model", "get", "someone/tiny"], env);
  assert.deepEqual([status, /127\.0\.0\.1:\d+ cannot be reached/.test(err)], [1, true]);
});

test("an unknown architecture is refused before its weights are fetched", async (t) => {
  const requests = [];
  const files = { "config.json": Buffer.from('{"model_type": "gpt2"}'), "model.safetensors": Buffer.alloc(9) };
  const { status, err } = await run(["model", "get", "someone/gpt"], { HF_ENDPOINT: (await hub(t, files, { requests })).url });
  assert.deepEqual([status, /“gpt2” is not supported/.test(err), requests.at(-1)], [2, true, "/someone/gpt/resolve/main/config.json"]);
});

test("bench --seeded checks and times a model that it makes itself", () => {
  const { model, agreement, tokens_per_second } = JSON.parse(whosenorm(["bench", "--seeded", "--backend", "cpu", "--tokens", "8", "--format", "json"]));
  assert.match(model.name, /^Seeded/);
  assert.ok(agreement.model > 0 && agreement.model <= 0.01 && tokens_per_second > 0);
});

test("bench gives speed, time by kernel and agreement, and names a software adapter as one", () => {
  const bench = (...options) => whosenorm(["bench", "--model", tinyModel(), "--tokens", "16", ...options]);
  const { tokens_per_second, flops_per_second, steps, kernels, agreement, device } = JSON.parse(bench("--backend", "cpu", "--format", "json"));
  // Two layers of 589,824 weights, 136 pairs that attend over 256 features, and a head of 259 words.
  assert.equal(Math.round((16 * flops_per_second) / tokens_per_second), 2 * (2 * 16 * 589_824 + 4 * 136 * 256) + 2 * 259 * 256);
  assert.deepEqual([steps.length, kernels, device.hardware_gpu], [5, [], false]);
  assert.ok(agreement.kernels < 0.01);
  assert.match(bench("--backend", "gpu"), /Device\s+(Software adapter|GPU): [^]*attention\s+[\d.]+[^]*register tiles\s+[\d.]+ GFLOP/);
});
