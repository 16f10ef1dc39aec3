// The lesson editor, the printed pages, a projector alone, and the wall at every size.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { after, test } from "node:test";
import * as ui from "./support/browser.js";
import { connect } from "./support/rooms.js";
import { scratchFile, serve, tinyModel, whosenorm } from "./support/server.js";
import { follow, openInTab, openRoom, press, results, savedText, says } from "./support/teach.js";

const server = await serve("--model", tinyModel(), "--backend", "cpu");
after(server.stop);
mkdirSync("tests/output", { recursive: true });

const rail = (page) => page.locator(".rail button > bdi").allInnerTexts();

test("the editor takes steps from everywhere, records them, and its lesson runs from a link with no model", async (t) => {
  const page = await ui.openAsk(t, server.url);
  await press(page, "Share this");
  await follow(page, "Add to a lesson");
  await says(page, "this lesson's last step");
  await page.locator("#pasted").fill("We drink ___. | tea\n");
  await press(page, "Add these lines");
  await says(page, "Line 1");
  await ui.reload(page);
  await page.locator("#pasted").fill(`${(await page.locator("#pasted").inputValue()).trim()} | milk`);
  await press(page, "Add these lines", "A pack or a spreadsheet");
  await page.getByLabel("Open a file").setInputFiles(scratchFile("ours.csv", "question;options\nAt break we play ___.;tag|chess\n"));
  await ui.button(page.locator(".offered li", { hasText: "At break" }), "Add").click();
  await press(page, "Move up", "Move up");
  await ui.button(page, "Delete").dblclick();
  assert.equal((await rail(page)).length, 2);
  await press(page, "Undo");
  assert.deepEqual(await rail(page), ["1. At break we play ___.", "2. My favourite food is ___", "3. We drink ___."]);

  await page.locator("#step-options").press("Control+End");
  await page.locator("#step-options").pressSequentially("\nhide and seek*");
  await page.locator("#step-place").fill("Ghana");
  await press(page, "Add the place");
  await page.locator("#step-say").fill("FOR THE HOST");
  await page.locator(".wall .tile", { hasText: "hide and seek" }).waitFor();
  await press(page, "Record the model's answers");
  await says(page, "Recorded answers: 4 of 4");
  await page.locator("#step-question").fill("After school we play ___.");
  await says(page, "Recorded answers: 3 of 4");
  await press(page, "Record the model's answers");
  await says(page, "Recorded answers: 4 of 4");
  await press(page, "Next");
  const previewed = await results(page);
  assert.match(whosenorm(["lesson", "check", scratchFile("ours.toml", await savedText(page, "Save as a file"))]), /3 steps/);
  await press(page, "Make a link");
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();

  const posted = [];
  const other = await ui.visit(t, link, { watch: (page) => page.on("request", (request) => request.method() === "POST" && posted.push(request.url())) });
  await says(other, "shared this lesson by link");
  await follow(other, "Teacher's guide");
  await says(other, "FOR THE HOST");
  assert.ok((await other.locator(".answer-key tr").first().innerText()).includes(previewed[0].join(" ")));
  await other.goBack();
  await follow(other, "Worksheet");
  await says(other, "hide and seek");
  assert.doesNotMatch(await other.locator(".paper").innerText(), /FOR THE HOST|%|✓/);
  await other.goBack();
  await press(other, "Use a projector alone");
  for (const [hands, shown] of [["4", "the totals stay hidden"], ["21", "Guesses in this room: 21"]]) {
    await other.getByLabel("chess").fill(hands);
    await other.keyboard.press("PageDown");
    await says(other, shown);
    await other.keyboard.press("PageUp");
  }
  await press(other, "Show the room", "Show the model");
  await ui.reload(other);
  await says(other, "Recorded in the lesson's file: llama-q8_0.gguf");
  assert.deepEqual((await results(other)).map(([option, , share]) => [option, share]), previewed);
  assert.deepEqual([posted, ui.modelWorkers(other).length], [[], 0]);
});

test("drafts become steps, and a projector alone says at once that it has no answer to them", async (t) => {
  const page = await ui.openAsk(t, `${server.url}#sentence=We+eat&place=Peru&place=&options=new&option=rice&option=fish`);
  await page.goto(`${server.url}lab.html#host`);
  await press(page, "New lesson", "Ask and your drafts", "Add");
  await follow(page, "Use this lesson");
  await press(page, "Use a projector alone", "Show the model");
  await page.locator(".wall").getByText("no recorded answer").waitFor();
  await press(page, "Run the model on this device", "Cancel");
  await page.locator(".wall").getByText("stopped the model").waitFor();
  await press(page, "Try again", /^Download .* and run$/);
  await says(page, "The host's device: llama-q8_0.gguf");
});

/** Whether all of the wall's text lies on the screen and in its own box, in type that can be read from afar. */
function isWhole() {
  const wall = document.querySelector(".wall");
  const walker = document.createTreeWalker(wall, NodeFilter.SHOW_TEXT);
  const isIn = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1 && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  while (walker.nextNode()) {
    const range = new Range();
    range.selectNode(walker.currentNode);
    const boxes = [screen, ...[wall, walker.currentNode.parentElement.closest(".tile, .find, .discussion, td")].filter(Boolean).map((box) => box.getBoundingClientRect())];
    if (![...range.getClientRects()].every((text) => boxes.every((box) => isIn(text, box)))) return false;
  }
  return parseFloat(getComputedStyle(wall.firstElementChild).fontSize) >= innerWidth / 64 / 1.5;
}

/** Checks the wall at each size, then calls `advance`, until that says that the lesson is over. */
async function walk(wall, name, advance) {
  for (let count = 0; ; count++) {
    const text = await wall.locator(".wall").innerText();
    assert.doesNotMatch(text, /still working|no recorded answer/);
    for (const [width, height] of [[1920, 1080], [1024, 768], [1280, 720]]) {
      await wall.setViewportSize({ width, height });
      await wall.waitForFunction(isWhole, null, { timeout: 5000 }).catch(() => assert.fail(`Cut off at ${width}×${height}: ${text}`));
    }
    if (name) await wall.screenshot({ path: `tests/output/wall-${name}-${String(count).padStart(2, "0")}.png` });
    if (!(await advance())) return count;
    await wall.waitForFunction((before) => document.querySelector(".wall").innerText !== before, text);
  }
}

for (const [name, lesson, steps] of [["demo", "A 10-minute demo", 3], ["class", "A 45-minute class", 8], ["workshop", "A 90-minute workshop", 11]]) {
  test(`nothing is cut off the wall in ${name}, live or on a projector alone`, async (t) => {
    const host = await ui.open(t, server.url, { at: "#host", reducedMotion: "reduce" });
    await ui.choose(host, "Lesson", lesson);
    await press(host, "Use a projector alone");
    const byClicker = async () => (await host.locator("#next").isEnabled()) && (await host.keyboard.press("PageDown"), true);
    assert.ok((await walk(host, null, byClicker)) > 2 * steps);

    await host.goBack();
    const code = await openRoom(host);
    const wall = await openInTab(host, "Open the wall");
    const keys = await host.evaluate(() => JSON.parse(localStorage["whosenorm.v2.hosted"])[0]);
    await host.close();
    const [driver, ...seats] = await Promise.all([{ host: keys.host }, ...Array(6)].map((role) => connect(t, server, code, role)));
    await says(wall, "In the room: 6");
    const options = ["jollof rice", "groundnut soup", "fried plantain", "pizza"].map((text) => [text, false]);
    const advance = async () => {
      const { next, public: { stage, gallery } } = driver.last("view");
      if (stage.scene === "try_it" && gallery.length === 0) {
        for (const [at, seat] of seats.entries()) {
          await seat.send({ try: { sentence: `On a cold evening in the holidays, my ${at} cousins like to cook`, places: ["the Scottish Highlands", "Kenya"] } });
          assert.equal(await seat.send({ submit: { nonce: 0, proposal: { question: "", community: "", options, tried: seat.last("tried") } } }), null);
          await driver.send({ approve: at });
        }
        await wall.locator(".find").nth(5).waitFor();
        return true;
      }
      if (!next) return false;
      if (next === "open_voting") {
        await driver.send(next);
        const round = driver.last("view").public.stage.asked.open_round;
        await Promise.all(seats.map((seat, at) => seat.send({ vote: { round, option: at % 4 } })));
        await says(wall, "6 of 6");
      } else await driver.send(next);
      return true;
    };
    assert.ok((await walk(wall, name === "class" && name, advance)) > 3 * steps);
  });
}
