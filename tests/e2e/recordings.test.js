// The runs that the site ships must be what today's code and packs give.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { jsonLines, largestDifference, scratch, whosenorm } from "./support/server.js";

test("a sample of every recording of the small model scores the same again", () => {
  const names = readdirSync("www/recorded").filter((name) => name.endsWith(".gz"));
  const [, source] = /Source SHA-256\s+(\w+)/.exec(whosenorm(["model", "info"]));
  const others = [];
  for (const name of names) {
    const [manifest, ...seen] = jsonLines(gunzipSync(readFileSync(`www/recorded/${name}`)).toString());
    assert.equal(seen.length, manifest.planned, name);
    if (manifest.model.source_sha256 !== source) {
      others.push(name);
      continue;
    }
    const sample = [seen[0], seen[seen.length >> 1], seen.at(-1)];
    const { method, conditions, selection: { sample: size } = {} } = manifest;
    const out = join(scratch, `again-${name}.jsonl`);
    const options = [`--method=${method}`, `--conditions=${conditions}`, `--weights=${manifest.model.weights}`, ...(size ? [`--sample=${size}`] : [])];
    if (manifest.model.adapter) options.push(`--adapter=www/adapters/${manifest.model.adapter.name}`);
    whosenorm(["run", manifest.pack, "--backend=cpu", `--out=${out}`, ...options, ...sample.map(({ probe }) => `--probe=${probe.id}`)]);
    const [fresh, ...again] = jsonLines(readFileSync(out, "utf8"));
    assert.deepEqual(fresh.model, manifest.model, name);
    assert.equal(fresh.pack_sha256, manifest.pack_sha256, `${name} is of an older pack: delete it and run scripts/record`);
    assert.ok(largestDifference(...[sample, again].map((probes) => probes.flatMap(({ trials }) => trials))) <= 0.01, name);
  }
  assert.deepEqual(others, ["languages-granite.jsonl.gz", "starter-larger.jsonl.gz"]);
});

test("the lessons' recorded answers are what the models say", () => {
  const recorded = new Map(jsonLines(readFileSync("lessons/recorded.jsonl", "utf8")).map((answer) => [answer.fingerprint, answer]));
  const again = (...options) => jsonLines(whosenorm(["lesson", "record", "workshop", "--backend=cpu", ...options]));
  const answers = [...again("--pack="), ...again("--pack=languages", "--model=ibm-granite/granite-4.0-350m")];
  assert.ok(answers.length > 12);
  const both = ({ named, unnamed }) => [named, unnamed ?? named];
  for (const answer of answers) {
    const pair = [answer, recorded.get(answer.fingerprint)];
    assert.deepEqual(...pair.map((one) => [one.origin.model, both(one).map(({ verdict }) => verdict)]));
    const [ours, theirs] = pair.map((one) => both(one).flatMap(({ by_order }) => by_order.flat()));
    assert.ok(ours.every((share, at) => Math.abs(share - theirs[at]) <= 0.005));
  }
});

test("Ask's examples, and a country of each map, give the same words again", () => {
  const recorded = (name) => JSON.parse(readFileSync(`www/recorded/${name}`, "utf8"));
  for (const { sentence, places, model, likeliest, world } of recorded("examples.json")) {
    const expected = [...likeliest.columns, ...(world ? [recorded(world).columns.at(-1)] : [])];
    const options = [...expected.slice(1).map(({ place }) => `--place=${place}`), ...(model ? [`--model=${model}`] : [])];
    const { columns } = JSON.parse(whosenorm(["complete", sentence, ...options, "--top=4", "--weights=q8_0", "--backend=cpu", "--format=json"]));
    assert.deepEqual(expected.slice(1, 3).map(({ place }) => place), places);
    const [ours, theirs] = [columns, expected].map((all) => all.flatMap(({ words }) => words));
    assert.deepEqual(ours.map(({ text }) => text), theirs.map(({ text }) => text), sentence);
    assert.ok(ours.every(({ logprob }, at) => Math.abs(logprob - theirs[at].logprob) <= 0.01), sentence);
  }
});
