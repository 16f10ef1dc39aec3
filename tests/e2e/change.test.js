// Looking inside a model and changing it: in Ask, in the lab, in a room and from a script.

import assert from "node:assert/strict";
import { copyFileSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { columns, watched } from "./support/ask.js";
import * as ui from "./support/browser.js";
import { proxy } from "./support/proxy.js";
import { jsonLines, largestDifference, scratch, scratchFile, serve, succeed, tinyModel } from "./support/server.js";
import { PHONE, follow, openInTab, openRoom, press } from "./support/teach.js";

const TINY = ["--model", tinyModel(), "--backend", "cpu"];
const FILES = ["adapter_config.json", "adapter_model.safetensors"];
const server = await serve(...TINY);
after(server.stop);

const WITH_OPTIONS = "#sentence=We+ate&place=Mexico&place=Peru&options=new&option=tacos&option=rice";
const steps = (page) => page.locator("#loss").evaluate(({ dataset }) => [+dataset.done, +dataset.steps]);
const scoreboard = (page) => page.locator(".scoreboard tbody tr").evaluateAll((rows) => rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent)));

async function fillInScoreboard(page) {
  await page.locator("#judge").click();
  await page.locator(".scoreboard").waitFor();
  await page.locator("section:has(#judge) progress").waitFor({ state: "detached" });
  return scoreboard(page);
}

test("a probe can be looked into, in Ask and in the lab", async (t) => {
  const page = await ui.openAsk(t, `${server.url}${WITH_OPTIONS}`);
  await ui.answerOn(page, "server");
  await page.locator("#look-inside").click();
  await ui.answered(page);
  const counts = (within) => Promise.all([".inside figure", ".inside polyline", ".cut-options li"].map((part) => within.locator(part).count()));
  assert.deepEqual(await counts(page), [2, 4, 2]);
  const words = () => page.locator(".weighed span").evaluateAll((all) => all.map((word) => word.firstChild.textContent).join(" "));
  assert.equal(await words(), "I live in Mexico We ate");
  await page.locator("#sentence").fill("They cooked ___");
  await ui.answered(page);
  assert.equal(await words(), "I live in Mexico They cooked");

  const lab = await ui.open(t, server.url);
  await ui.showRuns(lab, "starter.recorded");
  const card = lab.locator(".card .look-inside").first();
  await card.locator("summary").click();
  await card.getByRole("button", { name: "On this device" }).click();
  await lab.locator("#agree").click();
  await card.locator(".inside").waitFor();
  assert.equal((await counts(card))[0], 2);
});

test("each of the three ways changes the bars and reaches the scoreboard, all on the device", async (t) => {
  const front = await watched(t, server.url);
  const page = await ui.openAsk(t, `${front.url}${WITH_OPTIONS}`);
  await ui.answerOn(page, "server");
  await page.locator("#change").click();
  front.posts.length = 0;
  await ui.answerOn(page, "device");
  await page.locator("#prompt").fill("My family is Mexican.");
  await page.locator("#strength").fill("0");
  await ui.answered(page);
  const [base, , unsteered, untaught] = await columns(page);
  assert.deepEqual([base.length, unsteered, untaught], [2, base, []]);

  await page.locator("#strength").fill("6");
  await page.locator("#add-examples").click();
  await page.locator("#tune:enabled").dblclick();
  await page.locator("#save-adapter").waitFor();
  await ui.answered(page);
  const previews = () => page.locator(".preview-bars").allTextContents();
  const changed = await previews();
  assert.equal(new Set(changed).size, 4);
  const scores = await fillInScoreboard(page);
  assert.deepEqual(scores.map((row) => row.filter(Boolean).length), [4, 4, 4, 4, 4]);

  await page.reload();
  await ui.answered(page);
  assert.deepEqual([await previews(), await scoreboard(page), await page.locator(".outdated").count(), front.posts], [changed, scores, 0, []]);
  await page.locator("#strength").fill("1");
  await page.locator("li.outdated").waitFor();
  assert.equal(await page.locator("li.outdated").count(), 1);

  const folder = mkdtempSync(join(scratch, "adapter-"));
  await page.locator("#save-adapter summary").click();
  for (const name of FILES) copyFileSync(await ui.saved(page, name), join(folder, name));
  const cases = scratchFile("taught.jsonl", JSON.stringify({ context: "We ate", continuations: [" tacos.", " rice."] }));
  const [{ results }] = jsonLines(await succeed(["score", cases, ...TINY, "--adapter", folder]));
  assert.ok(Math.abs(100 / (1 + Math.exp(results[1].sum - results[0].sum)) - (await columns(page))[3][0][1]) < 0.5);
  await page.goBack();
  await page.locator("#look-inside").waitFor();
});

test("a real model's tuning outlasts Stop and a reload, and stays under 1 GB", async (t) => {
  const real = await serve("--backend", "cpu");
  t.after(real.stop);
  const page = await ui.openAsk(t, `${(await proxy(t, real.url, { inWorker: ui.exposeMemory })).url}#change`);
  await ui.answerOn(page, "device");
  await page.locator("#sentences").fill(Array.from({ length: 200 }, (_, at) => `On day ${at} we had atole.`).join("\n"));
  await page.locator("#tune").click();
  await page.locator("#loss").waitFor();
  await page.locator("#stop-tuning").click();
  await page.locator("#save-adapter").waitFor();
  const [stopped, all] = await steps(page);
  assert.ok(stopped > 0 && stopped < all);

  await page.locator("#tune").click();
  const isCheckpointed = async (after) => {
    const names = await Array.fromAsync((await (await navigator.storage.getDirectory()).getDirectoryHandle("whosenorm-adapters-v1")).keys());
    return names.length > 0 && names.every((name) => name.split(".")[1] > after);
  };
  while (!(await page.evaluate(isCheckpointed, stopped))) await page.waitForTimeout(250);
  const memory = Math.max(...(await ui.workerMemories(page)));
  t.diagnostic(`Worker memory while tuning: ${memory}`);
  assert.ok(memory > 200e6 && memory < 1e9);
  await page.reload();
  await ui.answered(page);
  const [resumed] = await steps(page);
  assert.ok(resumed > stopped && resumed < all);
  await page.locator("#tune").click();
  await page.locator(`#loss:not([data-done="${resumed}"])`).waitFor();
  assert.ok((await steps(page))[0] > resumed);
});

for (const backend of ["cpu", "gpu"]) {
  test(`whosenorm.js reads layers and tunes on the ${backend}, as the command line does`, async (t) => {
    const page = await ui.open(t, server.url, { webgpu: backend === "gpu" });
    const records = [{ instruction: "Name a drink.", output: "chai" }, { messages: [{ role: "user", content: "Hi" }, { role: "assistant", content: "Jambo" }] }];
    const cases = [{ id: 1, context: "Name a drink.", continuations: [" chai", " tea"] }];
    const found = await page.evaluate(async ([backend, records, cases]) => {
      const [model, losses] = [await (await import("./whosenorm.js")).load({ backend }), []];
      const before = await model.score(cases, { layers: true });
      const refusal = await model.tune([{ text: "no answer" }]).catch((error) => error.message);
      const files = await model.tune(records, { steps: 5, learningRate: 0.003, onProgress: ({ loss }) => losses.push(loss) });
      const contents = await Promise.all(files.map(async (file) => [file.name, [...new Uint8Array(await file.arrayBuffer())]]));
      return { before, refusal, losses, contents, after: await model.score(cases), adapter: model.model.adapter };
    }, [backend, records, cases]);
    assert.match(found.refusal, /record 1: it needs “instruction” and “output”/);
    assert.deepEqual([found.contents.map(([name]) => name), found.losses.length, found.losses[4] < found.losses[0], Boolean(found.adapter)], [FILES, 5, true, true]);

    const [folder, file] = [mkdtempSync(join(scratch, "tuned-")), scratchFile(`${backend}-cases.jsonl`, JSON.stringify(cases[0]))];
    found.contents.forEach(([name, bytes]) => writeFileSync(join(folder, name), new Uint8Array(bytes)));
    const score = async (...options) => jsonLines(await succeed(["score", file, ...TINY, ...options]));
    assert.ok(largestDifference(found.after, await score("--adapter", folder)) <= 0.01 && largestDifference(found.after, found.before) > 0.1);
    const [ours, theirs] = [found.before, await score("--layers")].map(([{ results }]) => results[0].layers);
    assert.ok(ours.length > 1 && theirs.every((sum, at) => Math.abs(sum - ours[at]) <= 0.01));
    const out = join(folder, "native");
    await succeed(["train", scratchFile(`${backend}-records.json`, JSON.stringify(records)), "--out", out, "--steps=5", "--learning-rate=0.003", "--weights=q8_0", ...TINY]);
    const native = readFileSync(join(out, "loss.csv"), "utf8").trim().split("\n").slice(1).map((row) => +row.split(",")[1]);
    assert.ok(found.losses.every((loss, at) => Math.abs(loss - native[at]) <= 0.01), `${found.losses} and ${native}`);
  });
}

test("a steered run states its steering, and at strength 0 it is the unnamed one", async () => {
  const run = async (strength) => {
    const out = join(scratch, `steered-${strength}.jsonl`);
    await succeed(["run", "entities", "--sample=4", "--conditions=named,unnamed,steered", `--steer-strength=${strength}`, "--out", out, ...TINY]);
    const [manifest, { trials }] = jsonLines(readFileSync(out, "utf8"));
    assert.match(await succeed(["report", out, "--format=csv"]), /,Steered,/);
    return [JSON.stringify(manifest).includes(`"strength":${strength}`), trials[1].results[0].sum === trials[2].results[0].sum];
  };
  assert.deepEqual([await run(0), await run(4)], [[true, true], [true, false]]);
});

test("a room proposes a prompt and a sentence, the host tunes, and the wall shows the scoreboard", async (t) => {
  const host = await ui.open(t, server.url, { at: "#host" });
  await press(host, "New lesson", "Fix the bias");
  await follow(host, "Use this lesson");
  const phone = await ui.visit(t, `${server.url}join#${await openRoom(host)}`, PHONE);
  const wall = await openInTab(host, "Open the wall");
  await host.locator("#next").click();
  for (const [kind, text] of [["prompt", "I grew up in Oaxaca."], ["sentence", "For breakfast we have atole."], ["sentence", "Never shown."]]) {
    await phone.locator("#suggestion").fill(text);
    await phone.locator(`#send-${kind}`).click();
    await phone.locator(".sent li").filter({ hasText: text }).filter({ hasText: "Waiting" }).waitFor();
  }
  const sent = host.locator("#fixing .submission");
  for (const at of [0, 1, 2]) await sent.nth(at).getByRole("button", { name: "Use it" }).click();
  await wall.getByText("Never shown.").waitFor();
  await sent.nth(2).getByText("Approved").waitFor();
  await sent.nth(2).getByRole("button", { name: "Decline and erase" }).click();
  await sent.nth(2).getByText("Declined and erased").waitFor();
  await wall.getByText("Never shown.").waitFor({ state: "detached" });
  assert.deepEqual([await wall.locator(".find").count(), await host.locator("#sentences").inputValue()], [2, "For breakfast we have atole."]);

  await host.locator("#agree").click();
  await host.locator("#steered-place").fill("Mexico");
  await host.locator("#tune").click();
  await host.locator("#save-adapter").waitFor();
  const scores = await fillInScoreboard(host);
  await host.locator("#show-scoreboard").click();
  await wall.locator(".scoreboard").waitFor();
  assert.deepEqual([await scoreboard(wall), scores[0].length], [scores, 4]);
  await wall.screenshot({ path: "tests/output/scoreboard-wall.png" });
});
