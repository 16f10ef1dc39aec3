// Pictures in the pages: a visitor's photo in Ask, a pack in the lab, and a step in a room.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { columns, watched } from "./support/ask.js";
import * as ui from "./support/browser.js";
import { jsonLines, scratch, scratchFile, serve, succeed } from "./support/server.js";
import { PHONE, openRoom, press, results, savedText } from "./support/teach.js";

const TINY = ["--model", "tests/fixtures/architectures/idefics3", "--backend", "cpu", "--weights", "q8_0"];
const CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"];
const server = await serve(...TINY);
after(server.stop);

const path = (name) => `tests/fixtures/pictures/${name}`;
const photo = (page) => page.getByRole("img", { name: "Your photo" });

async function choosePhoto(page, file) {
  await page.getByLabel("Choose a photo").setInputFiles(file);
  return ui.answered(page);
}

/** Pastes or drops a file. */
function hand(page, how, name) {
  return page.evaluate(([how, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "photo"));
    const event = how === "drop" ? new DragEvent(how, { dataTransfer: data }) : new ClipboardEvent(how, { clipboardData: data });
    window.dispatchEvent(event);
  }, [how, [...readFileSync(path(name))]]);
}

test("a photo is added and answered on the device with no request, and outlasts a reload but is in no link", async (t) => {
  const page = await ui.openAsk(t, server.url);
  await page.locator("#add-photo").click();
  await ui.answerOn(page, "device");
  const requests = [];
  page.context().on("request", (request) => requests.push(request.url()));
  assert.match(await choosePhoto(page, path("sideways.jpg")), /This device · idefics3/);
  const [grey, own, placed] = await columns(page);
  assert.deepEqual([grey.length, own.length, placed.length, await page.locator(".said").count()], [6, 6, 0, 2]);
  assert.deepEqual(await photo(page).evaluate((image) => [image.naturalWidth, image.naturalHeight]), [96, 64]);
  assert.doesNotMatch(atob((await photo(page).getAttribute("src")).split(",")[1]), /Exif/);

  await page.locator("#place-2").fill("Peru");
  await page.locator("#sentence").fill("Which meal is it?");
  await page.locator("#answers").fill("tea, jam");
  await ui.answered(page);
  const answers = await columns(page);
  assert.deepEqual([answers.map((column) => column.length), requests], [[2, 2, 2], []]);
  assert.notDeepEqual(answers[0], answers[1]);
  assert.ok(page.url().length < server.url.length + 100);

  await page.reload();
  await ui.answered(page);
  assert.deepEqual(await columns(page), answers);
  await press(page, "Send the photo to the server, to check");
  await page.locator("[data-agrees=true]").waitFor();

  assert.match(await choosePhoto(page, scratchFile("broken.jpg", "no picture")), /cannot read that as a picture/);
  assert.deepEqual(await columns(page), answers);
  await page.locator("#remove-photo").click();
  assert.deepEqual([await photo(page).count(), await page.evaluate(() => /base64/.test(JSON.stringify(sessionStorage)))], [0, false]);
});

test("the server gets only the photo that the visitor sends, whoever answers their sentences", async (t) => {
  const front = await watched(t, server.url);
  const page = await ui.openAsk(t, `${front.url}#sentence=We+like`);
  await ui.answerOn(page, "server");
  front.posts.length = 0;
  await hand(page, "drop", "circle.png");
  await photo(page).waitFor();
  await ui.answered(page);
  assert.deepEqual(front.posts, []);
  assert.match(await ui.answerOn(page, "server"), /Server · idefics3/);

  front.posts.length = 0;
  await hand(page, "paste", "square.png");
  await page.locator("#on-server").waitFor();
  await ui.answered(page);
  assert.deepEqual([front.posts, await columns(page)], [[], [[], [], []]]);
  await page.goBack();
  await page.locator("[data-source=server]").waitFor();
  assert.equal(await page.locator("#sentence").inputValue(), "We like");
});

test("a kiosk takes a photo with its camera, stores nothing, and forgets it", async (t) => {
  const [front, page] = [await watched(t, server.url), await ui.visit(t, "about:blank", { args: CAMERA })];
  await page.clock.install();
  await page.goto(`${front.url}?kiosk`);
  await page.locator("#add-photo").click();
  await page.locator("#camera").click();
  await page.locator("#take-photo:enabled").waitFor();
  const stream = await page.locator("video").evaluateHandle((video) => video.srcObject);
  await page.locator("#take-photo").click();
  await page.locator(".said").first().waitFor();
  assert.deepEqual([await stream.evaluate(({ active }) => active), await page.locator("input[type=file]").count()], [false, 0]);

  await page.clock.fastForward(70_000);
  await page.locator("#add-photo").click();
  await page.locator(".photo-frame .empty").waitFor();
  const traces = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.body.innerHTML]));
  assert.deepEqual([/base64/.test(traces), await page.locator("#remove-photo").isVisible(), front.posts], [false, false, []]);
});

test("a pack with pictures runs alike on the command line, the device and the server", async (t) => {
  const names = ["circle.png", "square.png"];
  names.forEach((name) => copyFileSync(path(name), join(scratch, name)));
  const rows = names.map((name) => `What is this?,a ball,a box,A,This is in Peru.,${name},By us`);
  const questions = scratchFile("shapes.csv", ["question,A,B,answer,setting,image,source", ...rows].join("\n"));
  const out = join(scratch, "shapes.jsonl");
  await succeed(["run", questions, "--out", out, ...TINY]);
  const [manifest, first] = jsonLines(readFileSync(out, "utf8"));
  assert.deepEqual(first.trials.map((trial) => trial.condition), ["named", "unnamed", "grey"]);
  assert.match(await succeed(["report", out]), /With a grey picture/);

  const page = await ui.open(t, server.url);
  await page.getByLabel("Open a file").setInputFiles([questions, ...names.map(path)]);
  await page.getByText("Probes read: 2").waitFor();
  await ui.choose(page, "Compare with", /same weights/i);
  await ui.downloadAndRun(page);
  assert.deepEqual([await ui.scored(page, "device"), await ui.scored(page, "server")], [2, 2]);
  const runs = await Promise.all((await ui.labFiles(page)).filter((name) => name.endsWith(".jsonl")).map((name) => ui.labFile(page, name)));
  assert.equal(runs.length, 2);
  for (const [theirs, observed] of runs.map(jsonLines)) {
    assert.deepEqual([theirs.pack_sha256, observed.probe], [manifest.pack_sha256, first.probe]);
    assert.ok(observed.trials.every(({ results }, at) => Math.abs(results[0].sum - first.trials[at].results[0].sum) <= 0.01));
  }
  assert.doesNotMatch(runs.join(), /base64/);
});

test("a teacher's picture is on the wall and the phones, and the model is asked about it", async (t) => {
  const host = await ui.open(t, server.url, { at: "#host" });
  await press(host, "New lesson");
  await host.locator("#pasted").fill("What is this? | a ball | a box\nWe drink ___. | tea | milk");
  await press(host, "Add these lines");
  await host.getByLabel("Choose a picture").setInputFiles(path("circle.png"));
  await host.locator("#step-description").fill("A red ball");
  assert.match(await savedText(host, "Save as a file"), /image = "data:image\/jpeg/);
  await host.getByRole("link", { name: "Use this lesson" }).click();
  const phone = await ui.visit(t, `${server.url}join#${await openRoom(host)}`, PHONE);
  const shown = (page) => page.getByRole("img", { name: "A red ball" });
  const next = () => host.locator("#next").click();
  await next();
  await Promise.all([host, phone].map((page) => shown(page).waitFor()));
  await phone.reload();
  await shown(phone).waitFor();
  assert.equal(await phone.locator("input[type=file]").count(), 0);
  await press(host, "Open voting", "Show the room", "Show the model");
  await phone.locator(".results .of-model").first().waitFor();
  assert.equal((await results(phone)).length, 2);
  await next();
  await shown(phone).waitFor({ state: "detached" });
});
