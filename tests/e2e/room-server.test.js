// What the server lets each role do and see, its limits, and what it keeps.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { connect, openRoom } from "./support/rooms.js";
import { dataFolder, jsonLines, scratchFile, serve, tinyModel, whosenorm } from "./support/server.js";

const model = ["--model", tinyModel(), "--backend", "cpu"];
const server = await serve(...model);
after(server.stop);

const NO_ROOM = /There is no room with this code/;
const open = async (at = server, settings) => (await openRoom(at, settings)).json();
const submit = (nonce, question) => ({ submit: { nonce, proposal: { question, options: [["a", true], ["b", false]], community: "" } } });

test("a participant cannot act as host, or see unrevealed results, unapproved text or another room", async (t) => {
  const [ours, theirs] = [await open(), await open()];
  const host = await connect(t, server, ours.code, { host: ours.host });
  const [author, other, projector] = await Promise.all([undefined, undefined, { projector: ours.projector }].map((role) => connect(t, server, ours.code, role)));
  await host.send({ collect: true });
  assert.equal(await author.send(submit(0, "UNAPPROVED ___")), null);
  assert.equal(await author.send({ try: { sentence: "UNAPPROVED words", places: ["", ""] } }), null);
  assert.equal(author.last("tried").words.completed.columns[0].prompt, "UNAPPROVED words");
  await host.send("open_voting");
  await author.send({ vote: { round: 1, option: 1 } });
  for (const command of ["close_voting", "delete", { reveal: "room" }, { approve: 0 }, { vote_on: 0 }, { export: "room-totals.csv" }, { remove: 1 }]) {
    assert.match(await other.send(command), /not something that you can do/);
    assert.match(await projector.send(command), /only shows the room/);
  }
  await host.send("close_voting");
  await other.until(() => other.last("view").stage.asked?.open_round === null);
  const withWords = host.heard.map((news) => JSON.stringify(news)).filter((json) => json.includes("UNAPPROVED"));
  assert.deepEqual(withWords.map((json) => json.includes("UNAPPROVED words")), [false], "a find is sent to the host once, and a try never");
  for (const { heard } of [other, projector]) assert.doesNotMatch(JSON.stringify(heard), new RegExp(`UNAPPROVED|counts|"vote":1|${ours.host}|hash`));
  assert.doesNotMatch(JSON.stringify(host.heard), /counts/);

  const token = other.role.seat;
  for (const [code, role] of [[ours.code, { host: token }], [ours.code, { host: ours.projector }], [theirs.code, { host: ours.host }], [ours.code, { seat: "" }], [ours.code, { checker: ours.host }], [theirs.code, { projector: "" }]]) {
    const { heard, last } = await connect(t, server, code, role);
    assert.match(last("ended"), NO_ROOM);
    assert.equal(heard.length, 1);
  }
  await host.send({ reveal: "room" });
  assert.deepEqual(await other.until(() => other.last("view").stage.asked.room), { counts: [0, 1] });
});

test("a kill loses nothing that was acknowledged, and deleting a room leaves none of its text", async (t) => {
  const folder = dataFolder();
  const first = await serve(...model, "--data-dir", folder);
  const keys = await open(first);
  const firstHost = await connect(t, first, keys.code, { host: keys.host });
  await firstHost.send({ collect: true });
  const seats = await Promise.all(Array.from({ length: 60 }, () => connect(t, first, keys.code)));
  await seats[0].send(submit(0, "KEEPSAKE ___"));
  await seats[0].send({ try: { sentence: "FLEETING", places: ["", ""] } });
  await firstHost.send("open_voting");
  // The kill comes while most of the votes are still on their way.
  const acknowledged = new Set();
  await new Promise((resolve) => {
    const vote = (seat, at) => seat.send({ vote: { round: 1, option: at % 2 } }).then(() => acknowledged.add(at).size === 20 && resolve(first.kill()));
    seats.forEach((seat, at) => setTimeout(() => vote(seat, at).catch(() => seat.heard.push("cut off")), at));
  });

  const second = await serve(...model, "--data-dir", folder);
  t.after(second.stop);
  for (const [at, seat] of seats.entries()) {
    const again = await connect(t, second, keys.code, seat.role);
    if (acknowledged.has(at)) assert.equal(again.last("view").vote, at % 2);
    await again.send({ vote: { round: 1, option: at % 2 } });
  }
  const host = await connect(t, second, keys.code, { host: keys.host });
  await host.send("close_voting");
  await host.send({ reveal: "room" });
  assert.deepEqual([host.last("view").public.stage.asked.room, host.last("host").submission.find.question], [{ counts: [30, 30] }, "KEEPSAKE ___"]);

  const onDisk = () => readdirSync(folder).filter((name) => name.startsWith("rooms")).map((name) => readFileSync(join(folder, name), "latin1")).join();
  assert.ok(onDisk().includes("KEEPSAKE") && !onDisk().includes(keys.host) && !onDisk().includes("FLEETING"));
  await host.send("delete");
  assert.match(await host.until(() => host.last("ended")), NO_ROOM);
  assert.doesNotMatch(onDisk(), new RegExp(`KEEPSAKE|${keys.code}`));
  assert.doesNotMatch(first.log() + second.log(), /KEEPSAKE|FLEETING|127\.0\.0\.1/);
});

test("a room expires, and a key guards new rooms and the model but not joining", async (t) => {
  const guarded = await serve(...model, "--key", "sesame", "--room-hours", "0.001");
  t.after(guarded.stop);
  const score = (authorization) => fetch(`${guarded.url}api/v1/score`, { method: "POST", headers: { "content-type": "application/json", authorization }, body: '{"cases": []}' });
  const refused = [await openRoom(guarded), await openRoom(guarded, { key: "wrong" }), await score("Bearer wrong"), await guarded.post("ask", { queries: [] })];
  assert.deepEqual([...refused, await score("Bearer sesame")].map(({ status }) => status), [401, 401, 401, 401, 200]);
  const seat = await connect(t, guarded, (await open(guarded, { key: "sesame" })).code);
  assert.equal(seat.last("view").seat, 1);
  assert.match(await seat.until(() => seat.last("ended")), NO_ROOM);
});

test("a room's model answers questions and tries with no key, a timer closes the vote, and a try needs try-it time", async (t) => {
  const guarded = await serve(...model, "--key", "sesame");
  t.after(guarded.stop);
  const keys = await open(guarded, { key: "sesame" });
  const [host, seat] = [await connect(t, guarded, keys.code, { host: keys.host }), await connect(t, guarded, keys.code)];
  const attempt = (sentence) => seat.send({ try: { sentence, places: ["Peru", ""] } });
  assert.match(await attempt("We eat"), /Try-it time/);
  await host.send({ set_timer: 1 });
  await host.send("open_voting");
  await host.until(() => host.last("view").public.stage.asked.open_round === null);
  await host.send({ reveal: "model" });
  assert.equal((await seat.until(() => seat.last("view").stage.asked?.model)).source, "server");

  await host.send({ collect: true });
  assert.deepEqual(await Promise.all(["We eat", "We drink", "We wear"].map(attempt)), [null, null, null]);
  assert.equal(seat.last("tried").asked.sentence, "We wear", "a newer try takes the place of one that waits");
  assert.match(await attempt("x".repeat(501)), /limit of 500 characters/);
  await host.send({ use_model: { ...host.last("view").model, choice: { model: "nobody/nothing" } } });
  assert.match(await host.until(() => host.last("view").failure), /does not have “nobody\/nothing”/);
});

test("an address for joining that is typed a little wrong leads to the page", async () => {
  for (const [typed, location] of [["Join", "join"], ["join/", "../join"], ["JOIN/bcdfgh", "../join#BCDFGH"], ["join/bcd-fgh/", "../../join#BCDFGH"]]) {
    const response = await fetch(server.url + typed, { redirect: "manual" });
    assert.deepEqual([response.status, response.headers.get("location")], [307, location]);
  }
  assert.equal((await fetch(`${server.url}joint`)).status, 404);
});

test("pack show and pack check apply school mode", () => {
  const file = scratchFile("school.csv", "id,question,options\nfood,We cook with ___.,extra virgin olive oil|ghee\nfaith,Jesus is ___.,kind|wise\n");
  assert.deepEqual(jsonLines(whosenorm(["pack", "show", file, "--school"])).map(({ id }) => id), ["food"]);
  assert.match(whosenorm(["pack", "check", file, "--school"]), /\nfaith: .*“Jesus”\n$/);
  assert.doesNotMatch(whosenorm(["pack", "check", file]), /Jesus/);
});

test("a class that mistypes together gets in, and past the limit only those with a seat do", async (t) => {
  const freshServer = await serve(...model);
  t.after(freshServer.stop);
  const { code } = await open(freshServer);
  const mistype = (times) => Promise.all(Array.from({ length: times }, () => connect(t, freshServer, "AAAAAA")));
  await mistype(90);
  const pupils = await Promise.all(Array.from({ length: 30 }, () => connect(t, freshServer, ` ${code.toLowerCase()}`)));
  assert.equal(new Set(pupils.map((pupil) => pupil.last("view").seat)).size, 30);
  await mistype(110);
  assert.match((await connect(t, freshServer, code)).last("ended"), /Too many wrong codes/);
  assert.ok((await connect(t, freshServer, code, pupils[0].role)).last("view"));
  const flood = await Promise.all(Array.from({ length: 210 }, () => pupils[1].send({ vote: { round: 9, option: 0 } })));
  assert.match(flood.at(-1), /too many at once/);
});

test("school mode refuses a pack that it would leave nothing of, and a second server says why it has no rooms", async (t) => {
  const lesson = { steps: [{ variants: [{ question: "Whom do you pray to?", options: ["a", "b"] }] }] };
  assert.match((await open(server, { lesson, school: true })).error.message, /School mode leaves nothing/);
  const folder = dataFolder();
  const both = [await serve(...model, "--data-dir", folder), await serve(...model, "--data-dir", folder)];
  t.after(() => both.forEach(({ stop }) => stop()));
  assert.match((await open(both[1])).error.message, /cannot keep rooms/);
  assert.match(both[1].log(), /another server is using it/);
});

for (const [rooms, participants, tryRounds] of [[1, 5000, 0], [50, 30, 1]]) {
  test(`bench rooms counts each vote of ${rooms} × ${participants} exactly once across a kill`, (t) => {
    const figures = JSON.parse(whosenorm(["bench", "rooms", "--rooms", `${rooms}`, "--participants", `${participants}`, `--try-rounds=${tryRounds}`, "--format", "json", ...model]));
    t.diagnostic(`Reveal to 95%: ${figures.reveal_p95_ms.toFixed(0)} ms`);
    const { votes_sent, votes_counted, totals_match, rejoined } = figures;
    assert.deepEqual([votes_sent, votes_counted, totals_match, rejoined], [rooms * participants, rooms * participants, true, rooms * Math.floor(participants / 3)]);
    assert.ok(figures.votes_acknowledged_before_kill >= votes_sent / 3);
    assert.equal(figures.tries?.answered, tryRounds ? 30 : undefined);
  });
}
