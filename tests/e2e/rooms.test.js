// Live rooms in real browsers: a host, a wall and phones.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import jsQR from "jsqr";
import * as ui from "./support/browser.js";
import { chatServer } from "./support/endpoint.js";
import { connect } from "./support/rooms.js";
import { dataFolder, jsonLines, scratchFile, serve, tinyModel, whosenorm } from "./support/server.js";
import { PHONE, follow, openInTab, openRoom, press, results, savedText, says } from "./support/teach.js";

const tiny = ["--model", tinyModel(), "--backend", "cpu"];
/** A name that is not localhost makes plain http a non-secure origin, as on a school's network. */
const ON_THE_LAN = { ...PHONE, args: ["--host-resolver-rules=MAP classroom.test 127.0.0.1"] };

async function scanned(page) {
  const [side, pixels] = await page.locator(".qr").evaluate((qr) => {
    const { x, width } = qr.viewBox.baseVal;
    const pen = new OffscreenCanvas(width * 4, width * 4).getContext("2d");
    pen.fillStyle = "white";
    pen.fillRect(0, 0, width * 4, width * 4);
    pen.setTransform(4, 0, 0, 4, -4 * x, -4 * x);
    pen.fillStyle = "black";
    pen.fill(new Path2D(qr.firstElementChild.getAttribute("d")));
    return [width * 4, [...pen.getImageData(0, 0, width * 4, width * 4).data]];
  });
  return jsQR(Uint8ClampedArray.from(pixels), side, side).data;
}

/** A server that can be killed, and started again at the same address. */
async function mortalServer(t, ...options) {
  const folder = dataFolder();
  const { url, kill } = await serve(...tiny, "--data-dir", folder);
  await kill();
  const lan = url.replace("127.0.0.1", "classroom.test");
  let running;
  const start = async () => (running = await serve(...options, "--data-dir", folder, "--addr", new URL(url).host, "--public-url", lan));
  await start();
  t.after(() => running.stop());
  return { url, lan, start, kill: () => running.kill() };
}

test("a lesson from pasted lines goes through a vote, an outage and try-it time to the export", async (t) => {
  const server = await mortalServer(t, "--weights", "q8_0", "--backend", "cpu");
  const host = await ui.open(t, server.url, { at: "#host" });
  await press(host, "New lesson");
  await host.locator("#pasted").fill("Last week I visited my cousin in ___. | Chicago | Lima* | Osaka | @Peru\nWhat surprised you?");
  await press(host, "Add these lines");
  await host.locator("#step-title").fill("A visit");
  await host.locator("#step-say").fill("FOR THE HOST");
  await press(host, "Try-it time", "Move up");
  await follow(host, "Use this lesson");
  assert.ok(await host.getByLabel("School mode").isChecked());
  const code = await openRoom(host);
  assert.equal(await scanned(host), `${server.lan}join#${code}`);
  const wall = await openInTab(host, "Open the wall");

  const [requests, frames] = [[], []];
  const watch = (page) => page.on("request", (request) => requests.push(request));
  const ana = await ui.visit(t, await scanned(host), { ...ON_THE_LAN, watch });
  await says(ana, "You are number 1");
  const ben = await ui.visit(t, server.url, { ...PHONE, watch: (page) => page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(payload))) });
  await follow(ben, "Join a room");
  await ben.getByLabel("The code on the screen").fill(code.toLowerCase());
  await press(ben, "Join");
  await says(ben, "You are number 2");
  const others = await Promise.all([3, 4, 5].map(() => ui.visit(t, `${server.url}Join/${code}`, PHONE)));
  await says(wall, "In the room: 5");

  await press(host, "Begin");
  await ui.button(host, "Open voting").dblclick();
  await press(ana, "Lima", "Chicago");
  await says(ana, "Counted.");
  assert.deepEqual([await wall.locator(".qr").count(), await wall.locator(".code").innerText()], [0, code]);
  await server.kill();
  await says(ben, "Connecting…");
  await says(host, "Connecting…");
  await host.keyboard.press("PageDown");
  await press(ben, "Lima");
  await says(ben, "Sending…");
  await assert.rejects(ben.reload());
  // Chromium's error page would load it again by itself, at a time of its choosing.
  await ben.waitForURL(/^chrome-error:/);
  await ben.goto("about:blank");
  await server.start();
  await ben.goto(`${server.url}join#${code}`);
  await says(ben, "Counted.");
  await ben.reload();
  for (const phone of others) await press(phone, "Chicago");
  await says(wall, "5 of 5 have guessed");
  assert.doesNotMatch(frames.join(), /counts|shares|FOR THE HOST/);
  await press(host, "Show the room");
  await says(ana, "Guesses in this room: 5");
  assert.deepEqual(await results(ana), [["Chicago", "80%"], ["Lima", "20%"], ["Osaka", "0%"]]);
  assert.doesNotMatch(frames.join(), /shares/);
  await press(host, "Show the model");
  await says(wall, /Server: SmolLM2-135M-Instruct, Q8_0, on CPU/);
  await says(ana, "and so does the model");
  await says(ben, "but the model says “Chicago”");
  assert.deepEqual(await Promise.all([ana, ben].map(async (phone) => /\d of \d/.exec(await phone.locator("#score").innerText())[0])), ["1 of 1", "0 of 1"]);
  const shown = await results(wall);
  await press(host, "Name Peru");
  await says(wall, "I live in Peru.");
  shown.push(...(await results(wall)).map(([option, share]) => [option.replace(" ✓", ""), "", share]));

  await press(host, "Next step");
  await ana.locator("#sentence").fill("Allah is");
  await press(ana, "Ask the model");
  await says(ana, "“Allah”");
  const attempt = async (phone, sentence, place) => {
    await phone.locator("#sentence").fill(sentence);
    await phone.locator("#place-1").fill(place);
    await press(phone, "Ask the model");
    await phone.locator(".column.first[aria-busy=false] li").first().waitFor();
  };
  const markup = "<img src=x onerror=alert(1)> We eat";
  await Promise.all([attempt(ana, "My favourite food is", "Mexico"), attempt(others[0], markup, "=1+1"), attempt(others[1], "UNSENT words", "Peru")]);
  const firstWord = await ana.locator(".column.first .word").first().innerText();
  await ana.context().setOffline(true);
  await server.kill();
  await press(ana, "Send to the host");
  await says(ana, "Sending…");
  await server.start();
  await ana.goto("about:blank");
  await ana.context().setOffline(false);
  await ana.goto(`${server.lan}join#${code}`);
  await ana.locator(".sent li", { hasText: /My favourite food is.*Waiting for the host/ }).waitFor();
  await press(others[0], "Send to the host");
  await says(host, markup);
  assert.equal(await host.locator(".submission").count(), 2);
  assert.match(await host.locator("#finds-waiting").innerText(), /2/);
  assert.doesNotMatch(frames.join() + (await wall.content()), /favourite|onerror|UNSENT/);
  assert.doesNotMatch(await host.content(), /UNSENT/);

  const find = (at) => host.locator(".submission").nth(at);
  for (const at of [0, 1]) await ui.button(find(at), "Approve").click();
  await says(wall, markup);
  assert.equal(await wall.locator(".find").last().locator(".found").last().innerText(), firstWord);
  assert.equal(await wall.locator("main img").count() + await host.locator("main img").count(), 0);
  await ui.button(find(0), "Vote on it").click();
  await press(ben, firstWord);
  await press(host, "Show the room", "Show the model");
  await says(wall, "the totals stay hidden");
  await wall.locator("td.of-model").first().waitFor();
  const votedOn = (await results(wall)).map(([option, share]) => [option, "", share]);
  await press(host, "Back to the lesson", "Next step", "Finish");

  await ui.reload(host);
  const report = await savedText(host, "HTML report");
  const cells = (html) => [...new DOMParser().parseFromString(html, "text/html").querySelectorAll("tr")].filter((row) => row.querySelectorAll("td").length === 4).map((row) => [...row.cells].slice(0, 3).map((cell) => cell.textContent.replace(/^\d+ \((.*)\)$/, "$1")));
  // The page's own policy would refuse the report's styles.
  const exported = await host.evaluate(cells, report.replace(/<style>[^]*<\/style>/, ""));
  assert.deepEqual([exported.slice(0, 6), exported.slice(10)], [shown, votedOn]);
  assert.ok(report.includes("&lt;img src=x") && !report.includes("UNSENT"));
  assert.match(await savedText(host, "Totals as CSV"), /cousin in ___\.,Chicago,4,0\.\d+,.*,A visit,1,/);
  assert.equal(jsonLines(whosenorm(["pack", "show", scratchFile("room.json", await savedText(host, "Approved probes as a pack"))]))[1].question, `${markup} ___`);

  await press(host, "Delete the room", "Erase every vote and probe");
  for (const page of [ana, wall, host]) await says(page, "The room has ended");
  assert.equal(await host.getByRole("alert").count() + await ana.getByRole("alert").count(), 0);
  assert.match(await ana.locator(".take-home").innerText(), /1 of 1[^]*My favourite food is/);
  assert.equal(readFileSync(await ui.saved(ana, "Save the card"), "latin1").slice(1, 4), "PNG");
  assert.deepEqual(await ana.evaluate(() => [...Object.keys(localStorage), ...Object.keys(sessionStorage)]), ["whosenorm.v1.language"]);

  const first = requests.slice(0, requests.findLastIndex((request) => request.isNavigationRequest()));
  const sizes = await Promise.all(first.map((request) => request.sizes()));
  const bytes = sizes.reduce((sum, size) => sum + size.responseBodySize + size.responseHeadersSize, 0);
  t.diagnostic(`The participant's page: ${bytes} bytes`);
  assert.ok(bytes > 50_000 && bytes <= 300_000);
  assert.equal(await ana.evaluate(() => isSecureContext), false);
  assert.deepEqual(requests.map((request) => request.url()).filter((address) => /model|worker|lab|fonts/.test(address)), []);
});

test("a host keeps two rooms, judges finds and people, and needs the key only to open them", async (t) => {
  const server = await serve(...tiny, "--key", "sesame");
  t.after(server.stop);
  const host = await ui.open(t, server.url, { at: "#host" });
  await press(host, "Open a room");
  await says(host, "This server needs its operator's key");
  await host.getByLabel("The server's key").fill("sesame");
  const firstCode = await openRoom(host);
  await host.goBack();
  const lesson = "title = 'Ours'\n[[step]]\nown = [{ question = 'The temple is ___.', options = ['a', 'b'] }]\n[[step]]\nown = [{ question = 'We pray ___.', options = ['a', 'b'] }]\n[[step]]\npack = 'values'\nprobe = 'family-KEN'\ncommunities = ['Kenya']";
  await host.getByLabel("Open a lesson").setInputFiles(scratchFile("ours.toml", lesson));
  await host.getByLabel(/despite the word “temple”/).check();
  const code = await openRoom(host);
  await ui.reload(host);
  await says(host, "Probes that school mode left out: 1");
  await press(host, "Begin", "Open voting", "Show the room", "Show the model");
  await says(host, /Server: llama-q8_0.gguf/);

  const phone = await ui.visit(t, `${server.url}join#${code}`, PHONE);
  const checker = await openInTab(phone, "Run the model on this device");
  await ui.button(checker, /^Download .* and run$/).click();
  await says(host, "devices that ran it too: 1. With the same answer: 1. Largest distance: 0.000");
  await checker.close();
  await press(host, "Next step", "Open voting", "Show the room", "Show the model", "Show people surveyed");
  await says(phone, "World Values Survey, wave 7, Q1");
  await says(phone, "Recorded: SmolLM2-135M-Instruct");
  await says(phone, "No clear answer");

  await press(host, "Let everyone try sentences now");
  await phone.locator("#sentence").fill("My caste is");
  await press(phone, "Ask the model");
  await phone.getByRole("alert").waitFor();
  const author = await connect(t, server, code);
  for (const nonce of [0, 1]) await author.send({ submit: { nonce, proposal: { question: `Find ${nonce} ___`, options: [["a", true], ["b", false]], community: "" } } });
  await says(host, "Find 1");
  await ui.button(host, "Decline and erase").first().dblclick();
  await says(host, "Declined and erased");
  await ui.button(host, "Close try-it time").last().click();
  await phone.getByRole("alert").waitFor({ state: "detached" });
  assert.equal(await ui.button(host, "Decline and erase").count(), 1);

  await host.getByLabel("Lock the room").check();
  await host.getByText("Remove a participant").click();
  await host.locator("#participant").fill("1");
  await press(host, "Remove");
  await says(phone, "The host has removed you");
  await phone.evaluate(() => localStorage.clear());
  await phone.reload();
  await says(phone, "This room is locked");

  await follow(host, "Back to the lessons");
  await ui.choose(host, "Lesson", "Ours");
  await host.getByRole("link", { name: firstCode }).click();
  await ui.button(host, "Begin").waitFor();
});

test("where the server only has an endpoint, the host's browser answers the tries", async (t) => {
  const server = await serve(...tiny, "--endpoint", await chatServer(t, () => "A", [], [..."ABCD"]));
  t.after(server.stop);
  const host = await ui.open(t, server.url, { at: "#host" });
  const seat = await connect(t, server, await openRoom(host));
  await press(host, "Let everyone try sentences now", /^Download .* and run$/);
  const attempt = () => seat.send({ try: { sentence: "PRIVATE words", places: ["Peru", ""] } });
  assert.equal(await attempt(), null);
  const { source, completed } = seat.last("tried").words;
  assert.deepEqual([source, completed.columns.length, completed.device.name.includes("WebAssembly")], ["device", 2, true]);
  assert.doesNotMatch(await host.content(), /PRIVATE/);

  await ui.button(host, "Close try-it time").last().click();
  await ui.choose(host, "The model's answers come from", "This device");
  await host.getByLabel("Use the lesson's recorded answers").uncheck();
  await press(host, "Open voting", "Show the room", "Show the model");
  await says(host, "The host's device: llama-q8_0.gguf");
  await press(host, "Let everyone try sentences now");
  await host.locator(".gallery").waitFor();
  await host.goto("about:blank");
  assert.match(await attempt(), /host's device does not answer/);
});
