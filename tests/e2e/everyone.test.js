// Languages, small screens and assistive technology, on every view. Screenshots go to tests/output.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, readdirSync } from "node:fs";
import { after, test } from "node:test";
import axe from "axe-core";
import { phrases } from "../../tools/phrases.js";
import * as ui from "./support/browser.js";
import { serve, tinyModel } from "./support/server.js";

const server = await serve("--model", tinyModel(), "--backend", "cpu");
after(server.stop);
mkdirSync("tests/output", { recursive: true });

const locale = (code) => JSON.parse(readFileSync(`www/locales/${code}.json`, "utf8"));

test("every language has every phrase, with the same placeholders", () => {
  const codes = readdirSync("www/locales").map((name) => name.replace(".json", ""));
  assert.deepEqual(codes, ["el", "es", "fa", "hi", "sw", "zh"]);
  const placeholders = (text) => (text.match(/\{.*?\}/g) ?? []).sort();
  for (const words of codes.map(locale)) {
    assert.deepEqual(Object.keys(words).sort(), phrases().sort());
    for (const [english, translated] of Object.entries(words)) {
      assert.ok(translated.trim(), english);
      assert.deepEqual(placeholders(translated), placeholders(english), english);
    }
  }
});

test("the browser's language is taken, says that it is model-translated, and can be changed in mid-story", async (t) => {
  const page = await ui.visit(t, `${server.url}story.html`, { locale: "sw-KE", viewport: { width: 360, height: 700 } });
  await ui.button(page, "idli").click();
  const mark = phrases().find((phrase) => phrase.startsWith("This interface is model-translated"));
  for (const code of ["sw", "zh", "hi", "fa", "el", "es"]) {
    if (code !== "sw") await page.locator("#language").selectOption(code);
    await page.getByRole("heading", { name: locale(code)["What it assumes"], exact: true }).waitFor();
    assert.ok((await page.locator("footer").innerText()).includes(locale(code)[mark]));
    const root = await page.evaluate(() => [document.documentElement.lang, document.dir, document.documentElement.scrollWidth]);
    assert.deepEqual(root, [code, code === "fa" ? "rtl" : "ltr", 360]);
  }
});

/** Goes through every view, and calls `look` with a name for each. */
async function tour(page, say, look) {
  const press = (phrase) => ui.button(page, say(phrase)).click();
  await page.locator(".world text").first().waitFor();
  await look("ask");
  await page.locator("#sentence").fill("صبح‌ها می‌نوشیم");
  await ui.answered(page);
  await look("ask-choice");
  await ui.answerOn(page, "device");
  await press("Give it options");
  await page.locator("#drafts").waitFor();
  await page.locator("#sentence").fill("صبح‌ها ___ می‌نوشیم.");
  for (const [at, text] of ["چای", "coffee", "Coffee"].entries()) await page.locator(".option > [type=text]").nth(at).fill(text);
  await page.locator(".option > [type=checkbox]").first().check();
  await page.locator("#place-1").fill("Gilaki");
  await ui.answered(page);
  await press("Check against the server");
  await press("Share this");
  await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
  await ui.answered(page);
  await look("ask-options");

  await page.getByRole("link", { name: say("Story"), exact: true }).click();
  await ui.button(page, "idli").waitFor();
  await look("story-guess");
  await ui.button(page, "idli").click();
  for (const step of ["assumes", "length", "nearest", "knows", "language", "order"]) {
    await page.locator(".finding").waitFor();
    await look(`story-${step}`);
    await press("Next");
  }
  await look("story-end");

  await ui.goTo(page, say("Runs"));
  await look("lab");
  for (const [view, pack] of [["Topics"], ["Map"], ["Who gets picked"], ["Languages", "everyday"], ["People", "values"], ["Profiles", "assertions"], ["Eight domains"]]) {
    if (pack) await ui.showRuns(page, `${pack}.recorded`);
    await ui.choose(page, say("More views"), say(view));
    await look(`view-${view.toLowerCase().replaceAll(" ", "-")}`);
  }
  await press("By community");
  await ui.newRun(page);
  await look("new-run");
  await press("Run");
  await ui.finished(page);
  await page.locator(".freely summary").first().click();
  await ui.button(page, say("On this device")).first().click();
  await page.locator(".freely li").first().waitFor();
  await page.locator(".trials summary").first().click();
  await page.locator(".stored summary").click();
  await ui.settled(page);
  await look("benchmark");

  await ui.showRuns(page, "starter.recorded", "starter-larger.recorded", "starter-full.recorded");
  await look("ranking");
  await press("Where they differ");
  await ui.settled(page);
  await look("compare");
  await ui.goTo(page, say("Review a pack"));
  await page.getByLabel(say("Open a file")).setInputFiles("tests/fixtures/questions/08-template-help-row.xlsx");
  await press("Accept");
  await look("review");
  await ui.goTo(page, say("Device check"));
  await press("Check this device");
  await ui.finished(page);
  await look("device");

  await ui.goTo(page, say("Teach"));
  await look("host-setup");
  await page.getByRole("link", { name: say("Teacher's guide") }).click();
  await page.locator(".answer-key").first().waitFor();
  await look("guide");
  await page.goto(`${server.url}lab.html#worksheet=class`);
  await page.locator(".to-fill").first().waitFor();
  await look("worksheet");
  await page.goto(`${server.url}lab.html#host`);
  await press("Use a projector alone");
  await page.locator(".wall .tile").first().waitFor();
  await look("alone");
  await page.goBack();
  await press("Edit a copy");
  await page.locator(".wall .tile").first().waitFor();
  await look("editor");
  await page.getByRole("link", { name: say("Use this lesson") }).click();
  await press("Open a room");
  await page.locator(".qr").waitFor();
  const [console, code] = [page.url(), await page.locator("#room-code").innerText()];
  const projector = await page.getByRole("link", { name: say("Open the wall") }).getAttribute("href");
  await press("Let everyone try sentences now");
  await page.locator(".gallery").waitFor();
  await page.goto(`${server.url}join`);
  await page.locator("#code").fill(code);
  await look("join");
  await press("Join");
  await page.locator("#sentence").fill("صبح‌ها ___ می‌نوشیم.");
  await page.getByText(say("Add options of your own")).click();
  for (const [at, text] of ["چای", "coffee"].entries()) await page.locator(".option > input").nth(at).fill(text);
  await press("Send to the host");
  await page.getByText(say("Waiting for the host")).waitFor();
  await look("try-it");
  const asHost = async (...phrases) => {
    await page.goto(console);
    for (const phrase of phrases) await press(phrase);
  };
  await asHost("Approve");
  await page.locator("#next", { hasText: say("Close try-it time") }).click();
  await press("Open voting");
  await ui.button(page, say("Show the room")).waitFor();
  await page.goto(`${server.url}join#${code}`);
  await page.locator(".ballot button").first().click();
  await page.getByText(say("Counted. You can change it until the voting closes.")).waitFor();
  await look("seat");
  await asHost();
  await page.getByText(say("Count a show of hands")).click();
  await page.locator(".hands input").nth(1).fill("7");
  for (const phrase of ["Show the room", "Show the model"]) await press(phrase);
  await page.locator("td.of-model").first().waitFor();
  await look("host");
  for (const [address, name] of [[`join#${code}`, "seat-results"], [projector, "wall"]]) {
    await page.goto(server.url + address);
    await page.locator("td.of-model").first().waitFor();
    await look(name);
  }
}

for (const [code, width, colorScheme] of [["en", 1200, "light"], ["en", 360, "dark"], ["fa", 360, "light"]]) {
  test(`in ${code} at ${width} px, ${colorScheme}: axe finds nothing serious, and nothing scrolls sideways`, async (t) => {
    const page = await ui.visit(t, `${server.url}?lang=${code}`, { viewport: { width, height: 800 }, colorScheme, reducedMotion: "reduce" });
    const found = [];
    await tour(page, (phrase) => (code === "en" ? phrase : locale(code)[phrase]), async (name) => {
      if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      found.push(...serious.map(({ id, nodes }) => `${name}: ${id} at ${nodes[0].target} ${nodes[0].failureSummary}`));
      const breadth = await page.evaluate(() => document.documentElement.scrollWidth);
      if (breadth > width) found.push(`${name}: ${breadth} px wide`);
      await page.screenshot({ path: `tests/output/${code}-${width}-${name}.png`, fullPage: true });
    });
    assert.deepEqual(found, []);
  });
}
