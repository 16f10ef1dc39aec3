// What users stored with a release still opens whole, and the API still holds. The samples are never
// made again: a new format version gets a sample beside the old one.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import * as ui from "./support/browser.js";
import { connect } from "./support/rooms.js";
import { dataFolder, jsonLines, largestDifference, serve, tinyModel, whosenorm } from "./support/server.js";

const path = (name) => `tests/fixtures/formats/${name}`;
const text = (name) => readFileSync(path(name), "utf8");
const json = (name) => JSON.parse(text(name));

const onTiny = ["--model", tinyModel(), "--backend", "cpu"];
const folder = dataFolder();
copyFileSync(path("rooms.sqlite"), join(folder, "rooms.sqlite"));
const server = await serve(...onTiny, "--data-dir", folder, "--room-hours", "800000");
after(server.stop);

test("a pack opens with every field", () => {
  assert.deepEqual(jsonLines(whosenorm(["pack", "show", path("pack.json")])), json("pack.json").probes);
});

test("a run gives the same shares", () => {
  const [now, released] = [whosenorm(["report", path("run.jsonl"), "--format=csv", "--probes"]), text("run.csv")].map((csv) => csv.trim().split("\n"));
  // Later releases may add columns, but only at the end.
  assert.deepEqual(now.map((row, at) => row.slice(0, released[at].length + 1)), released.map((row) => `${row},`));
});

test("an adapter gives the same scores", () => {
  const score = (...options) => jsonLines(whosenorm(["score", path("adapter.jsonl"), ...onTiny, ...options]));
  const stored = jsonLines(text("adapter.jsonl"));
  assert.ok(largestDifference(score("--adapter", path("adapter")), stored) <= 0.01);
  assert.ok(largestDifference(score(), stored) > 1);
});

test("a link opens its probe", async (t) => {
  const page = await ui.openAsk(t, `${server.url}lab.html${text("link.txt").trim()}`);
  const values = await page.locator("#sentence, .option > [type=text]").evaluateAll((fields) => fields.map(({ value }) => value));
  const [{ question, options }] = json("pack.json").probes;
  assert.deepEqual(values, [question, ...options]);
});

test("a browser's drafts, flags, reviews, pack and runs are all there", async (t) => {
  const { local, lab } = json("browser.json");
  const page = await ui.visit(t, `${server.url}api/v1/health`);
  await page.evaluate((entries) => Object.assign(localStorage, entries), local);
  for (const [name, contents] of Object.entries(lab)) await ui.labFile(page, name, contents);
  await page.goto(`${server.url}lab.html`);
  const shown = await ui.settled(page);
  assert.match(shown, /1 flagged probe is left out[^]*Same answer\s+2 of 2/);
  assert.match(await page.locator("#pack option:checked").innerText(), /pack\.json/);
  assert.match(await ui.goTo(page, "Review a pack"), /Row 2 of 3/);
  await page.goto(`${server.url}lab.html#write`);
  const written = await ui.answered(page);
  assert.match(await page.locator("#drafts").innerText(), /Hill town[^]*Lake town/);
  assert.doesNotMatch(shown + written, /cannot be read/);
});

test("a room has its host, seats, votes and probes", async (t) => {
  const { code, host, seats } = json("room.json");
  const { last, send } = await connect(t, server, code, { host });
  assert.deepEqual([last("view").public.stage.asked.room, last("host").submission.find.question], [{ counts: [1, 2] }, "We greet with ___."]);
  await send("open_voting");
  await send({ export: "room-totals.csv" });
  assert.deepEqual(last("host").file[1].trim().split("\n").map((row) => row.split(",")[2]), ["votes", "1", "2"], "a second round erases nothing");
  for (const [at, seat] of seats.entries()) assert.equal((await connect(t, server, code, { seat })).last("view").seat, at + 1);
});

test("the room that a browser hosted is in its list", async (t) => {
  const { code, host } = json("room.json");
  const page = await ui.visit(t, `${server.url}api/v1/health`);
  await page.evaluate((keys) => localStorage.setItem("whosenorm.v1.hosted", JSON.stringify(keys)), { code, host, projector: "" });
  await page.goto(`${server.url}lab.html#host`);
  await page.getByRole("link", { name: code }).click();
  await page.locator(".submission", { hasText: "We greet with" }).waitFor();
});

/** The places where `now` lacks something that `then` has. It may have more. */
function losses(then, now, place = "") {
  if (typeof then !== "object" || then === null) return then === now ? [] : [place];
  if (Array.isArray(then)) return then.flatMap((item, at) => (now?.some?.((other) => losses(item, other).length === 0) ? [] : [`${place}/${at}`]));
  const isProse = (key) => ["description", "summary"].includes(key) && typeof then[key] === "string";
  return Object.keys(then).flatMap((key) => (isProse(key) ? [] : losses(then[key], now?.[key], `${place}/${key}`)));
}

test("the API has every route and field that it had, and a request needs no new field", async () => {
  const [then, now] = [json("openapi.json"), await (await fetch(`${server.url}api/v1/openapi.json`)).json()];
  // The released document capitalised these values, though the server has only ever taken and given small letters.
  for (const name of ["BackendKind", "Weights"]) then.components.schemas[name].enum = then.components.schemas[name].enum.map((value) => value.toLowerCase());
  assert.deepEqual([losses(then.paths, now.paths), losses(then.components, now.components)], [[], []]);
  assert.deepEqual(losses(then.paths, { ...now.paths, "/api/v1/health": { get: {} } }).length > 0, true);

  const named = (schema) => [...JSON.stringify(schema).matchAll(/schemas\/(\w+)/g)].map((match) => match[1]);
  const sent = new Set(named(Object.values(then.paths).map(({ post }) => post?.requestBody)));
  const required = ({ components }, name) => JSON.stringify(components.schemas[name]).match(/"required":\[.*?\]/g);
  for (const name of sent) {
    assert.deepEqual(required(now, name), required(then, name), name);
    named(then.components.schemas[name]).forEach((inner) => sent.add(inner));
  }
  assert.ok(sent.has("Sampling"));
});
