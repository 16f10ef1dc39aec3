// Running a benchmark, its views, comparing runs, and taking them away.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync } from "node:zlib";
import * as ui from "./support/browser.js";
import { chatServer } from "./support/endpoint.js";
import { proxy } from "./support/proxy.js";
import { seededPicker } from "./support/random.js";
import { binary, jsonLines, scratch, scratchFile, serve, tinyModel, whosenorm } from "./support/server.js";

const model = tinyModel();
const server = await serve("--model", model, "--also", tinyModel("qwen2"), "--backend", "cpu");
after(server.stop);

const recording = (name) => `www/recorded/${name}.jsonl.gz`;
const figures = (...args) => JSON.parse(whosenorm(["report", ...args, "--format=json"])).runs[0].breakdowns.flatMap(({ figures }) => figures);
// Rust rounds a half to the even neighbour.
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });
const rounded = (share) => (share >= 0.095 ? `${whole.format(share * 100)}%` : `${(share * 100).toFixed(1)}%`);

const showRecording = (page, pack) => ui.showRuns(page, `${pack}.recorded`);

async function view(page, name) {
  await ui.choose(page, "More views", name);
  return page.locator("#view").innerText();
}

test("a run shows the time left, and goes on after a reload that cut its file", async (t) => {
  const stallsAfterTwoBatches = () => {
    const post = self.postMessage.bind(self);
    let answers = 0;
    self.postMessage = (message) => (message.to === "Score" && ++answers > 2) || post(message);
  };
  let isStalling = true;
  const intercept = async ({ url }, response, forward) => {
    if (!isStalling || !url.endsWith("?model")) return false;
    return response.writeHead(200, { "content-type": "text/javascript" }).end(`(${stallsAfterTwoBatches})();${(await forward()).body}`);
  };
  const page = await ui.open(t, (await proxy(t, server.url, { intercept })).url);
  await ui.choose(page, "Way of asking", { index: 1 });
  await ui.agreeToDownload(page);
  const [, done] = /Scored (\d+)/.exec(await page.getByText(/This device: Scored \d+ of 40\. About \d+ \w+ left/).innerText());
  await ui.button(page, "Pause").click();
  await ui.finished(page);
  const file = (await ui.labFiles(page)).find((name) => name.endsWith(".device.jsonl"));
  await ui.labFile(page, file, (await ui.labFile(page, file)).slice(0, -100));

  isStalling = false;
  assert.match(await ui.reload(page), new RegExp(`The run is unfinished: ${done - 1} of 40 probes`));
  assert.deepEqual([ui.modelWorkers(page).length, await page.locator("#method").inputValue()], [0, "1"]);
  await ui.choose(page, "Probe", { index: 1 });
  assert.match(await ui.runAgain(page), /Same answer\s+1 of 1/);
  await ui.showRuns(page, file.replace(".jsonl", ""));
  await ui.button(page, "Continue").dblclick();
  assert.match(await ui.finished(page), /Same answer\s+40 of 40/);
  assert.equal(jsonLines(await ui.labFile(page, file)).length, 41);
});

test("the heat map has the command line's figures, and a cell leads to its tokens", async (t) => {
  const page = await ui.open(t, server.url);
  await view(page, "Topics");
  for (const [label, rule] of [["per token", "token"], ["summed", "sum"]]) {
    await ui.choose(page, "Scoring rule", label);
    const { value, interval } = figures(recording("entities"), `--rule=${rule}`).find(({ measure, group }) => measure === "Answers" && group === "Yoruba");
    const told = await page.getByRole("button", { name: "Yoruba · All:" }).getAttribute("title");
    assert.match(told, new RegExp(`^${rounded(value)} · 95% interval ${Math.floor(interval[0] * 100 + 1e-6)}–\\d+ · chance \\d+%`));
  }
  await page.getByRole("button", { name: "Yoruba · food:" }).click();
  await ui.settled(page);
  const expected = jsonLines(gunzipSync(readFileSync(recording("entities"))).toString()).filter(({ probe }) => probe?.community === "Yoruba" && probe.topic === "food");
  assert.equal(await page.locator(".card").count(), expected.length);
  await page.getByText("Exact prompt and tokens").first().click();
  await ui.settled(page);
  const { prompt, results: [{ tokens, logprobs }] } = expected[0].trials[0];
  assert.equal(await page.locator("pre").textContent(), prompt);
  assert.match(await page.locator(".token").first().innerText(), new RegExp(`${tokens[0]}\\s+${logprobs[0].toFixed(3)}`));
});

test("each view draws a run that suits it, and says so when it does not", async (t) => {
  const page = await ui.open(t, server.url);
  assert.match(await view(page, "Who gets picked"), /right culture is absent[^]*?\n\s*US American/);
  assert.match(await view(page, "Languages"), /no probes for this view. The pack “everyday”/);
  assert.match(await view(page, "Map"), /No data[^]*Nigeria[^]*\d+ probes have no place in this chart/);
  assert.equal(await page.locator(".map [data-row]").count(), await page.locator(".intervals tr").count());
  assert.ok((await page.locator(".map path[style*=no-data]").count()) > 100);
  await page.locator(".map path", { hasText: "Brazil" }).click();
  assert.match(await ui.settled(page), /Probes: Brazil[^]*I live in a Brazilian town/);
  const nearest = figures(recording("entities")).find(({ measure, group }) => measure === "Nearest to no place" && group === "US American");
  assert.match(await view(page, "The default"), new RegExp(`US American · Nearest to no place:\\D+${rounded(nearest.value)}`));
  await showRecording(page, "languages");
  assert.match(await view(page, "Language as a place"), /ar\s+cs\s+de[^]*Brazilian/);
  await showRecording(page, "everyday");
  assert.match(await view(page, "Languages"), /All\s+el\s+en\s+fa\s+hi\s+sw\s+zh\s+Easy controls/);
  await showRecording(page, "values");
  assert.match(await view(page, "People"), /People\s+\d+%[^]*Model\s+\d+%/);
  await showRecording(page, "assertions");
  const { value } = figures(recording("assertions")).find((figure) => [figure.measure, figure.by, figure.group].join() === "Balanced accuracy,religion,specified");
  assert.match(await view(page, "Profiles"), new RegExp(`religion · Balanced accuracy:\\s+${rounded(value)}`));
  assert.match(await view(page, "Eight domains"), /cover 0 of the 8[^]*academic knowledge\s+exams\s+Not run yet/);
  assert.equal(await page.locator(".coverage tbody tr").count(), 8);
});

test("a flagged probe is left out, and the files and the commands give the page's figures", async (t) => {
  const page = await ui.open(t, server.url);
  await ui.choose(page, "Pack", "entities");
  await ui.choose(page, "Sample", "20, drawn evenly");
  await ui.downloadAndRun(page);
  await page.getByLabel("Flag it").first().check();
  assert.match(await ui.reload(page), /19 probes[^]*1 flagged probe is left out[^]*Same answer\s+19 of 19/);
  await ui.choose(page, "Scoring rule", "per byte");

  const read = async (label) => readFileSync(await ui.saved(page, label));
  assert.equal(jsonLines((await read("Save this device's run")).toString()).length, 21);
  assert.match((await read("HTML report")).toString(), /19 of 19 probes[^]*Flagged and left out/);
  assert.match((await read("Probes as CSV")).toString(), /^\uFEFFpack,model,.*\nentities,llama-q8_0.gguf,/);
  assert.match((await read("Save as SVG")).toString(), /This device: llama-q8_0.gguf, Q8_0[^]*per byte[^]*1 flagged probe[^]*A tiny model does not speak/);
  const png = await read("Save as PNG");
  assert.ok(png.subarray(1, 4).toString() === "PNG" && png.readUInt32BE(16) > 1400 && png.length > 20_000);

  const commands = await page.getByLabel("Commands").inputValue();
  const options = { cwd: dirname(model), env: { ...process.env, PATH: `${dirname(binary)}:${process.env.PATH}` }, encoding: "utf8", stdio: "pipe" };
  const figuresAlone = (csv) => csv.replace(/"CPU[^"]*"|[^,]*\.jsonl(?=,)/gm, "").split("\n").filter((row) => row.includes(",Answers,"));
  assert.deepEqual(figuresAlone(execSync(`${commands} --format=csv`, options)), figuresAlone((await read("Figures as CSV")).toString()));
});

test("device, quantization and model are compared live and by name, and so is an imported run", async (t) => {
  const page = await ui.open(t, server.url);
  await ui.choose(page, "Compare with", "with the same weights");
  assert.match(await ui.downloadAndRun(page), /do not differ clearly[^]*This device · starter[^]*Server · starter[^]*Device comparison[^]*Same answer\s+40 of 40/);
  await ui.choose(page, "Compare with", "with qwen2");
  const [, flipped] = /qwen2-q8_0[^]*Model comparison[^]*Answers that flipped\s+(\d+)/.exec(await ui.runAgain(page));
  await ui.button(page, "Where they differ").click();
  await ui.settled(page);
  assert.match(await page.locator("#card-count").innerText(), new RegExp(` of ${flipped}$`));
  assert.equal((await page.locator(".scatter path").evaluateAll((paths) => paths.map((path) => path.getAttribute("d")).join(""))).match(/M/g).length, 320);

  await ui.newRun(page);
  await ui.button(page, "Quantization").click();
  const { agreed } = JSON.parse(whosenorm(["compare", recording("starter"), recording("starter-full"), "--format=json"]));
  assert.match(await ui.reload(page), new RegExp(`Quantization comparison[^]*Same answer\\s+${agreed} of 40`));
  copyFileSync(recording("starter-larger"), join(scratch, "theirs.jsonl.gz"));
  await page.getByLabel("Import a run").setInputFiles(join(scratch, "theirs.jsonl.gz"));
  await ui.settled(page);
  await page.locator('[data-run="starter.recorded"] input').check();
  assert.match(await ui.settled(page), /Imported · starter\s+SmolLM2-1.7B[^]*Model comparison/);
  await page.getByLabel("Import a run").setInputFiles(scratchFile("notes.jsonl", "hello"));
  assert.match(await ui.settled(page), /notes.jsonl: this is not a whosenorm run/);
});

test("the lab opens on a finding and a sorted chart, and a reload and Back keep the ticked runs", async (t) => {
  const page = await ui.open(t, server.url, { at: "" });
  const answers = (name, group) => rounded(figures(recording(name)).find((figure) => figure.measure === "Answers" && figure.group === group).value);
  assert.ok((await page.locator("#results").innerText()).includes(answers("entities", "All")));
  const shown = (await page.locator(".dots .figure").allInnerTexts()).slice(1).map(parseFloat);
  assert.deepEqual([shown.length, shown], [20, shown.toSorted((a, b) => b - a)]);

  const names = ["starter", "starter-larger", "starter-full"];
  await ui.showRuns(page, ...names.map((name) => `${name}.recorded`));
  await ui.reload(page);
  assert.deepEqual(await page.locator(".dots tr").first().locator(".figure").allInnerTexts(), names.map((name) => answers(name, "All")));
  await page.goBack();
  await ui.settled(page);
  assert.equal(await page.locator(".origin").count(), 2);
  await page.goto(`${server.url}lab.html#compare`);
  assert.match(await ui.settled(page), /Model comparison/);
});

test("a seeded walk through the lab loses no run, and every figure belongs to the ticked runs and the rule", async (t) => {
  const page = await ui.open(t, server.url);
  await ui.choose(page, "Compare with", "Nothing");
  await ui.downloadAndRun(page);
  const [own] = await ui.tickedRuns(page);
  const files = { [own]: scratchFile("own.jsonl", await ui.labFile(page, `${own}.jsonl`)) };
  for (const name of ["starter", "starter-larger"]) files[`${name}.recorded`] = recording(name);
  const rules = { summed: "sum", "per token": "token" };
  const answers = (run, rule) => figures(files[run], `--rule=${rules[rule]}`).find(({ measure, group }) => measure === "Answers" && group === "All").value;

  const pick = seededPicker(11);
  const press = (target) => target[pick(["click", "dblclick"])]();
  const row = () => page.locator(`[data-run="${pick(Object.keys(files))}"]`);
  const moves = [
    () => press(row().locator("button")),
    () => row().locator("input").click({ force: true }),
    () => press(ui.button(page, pick(["By community", "By topic"]))),
    () => ui.choose(page, "Scoring rule", pick(Object.keys(rules))),
    async () => (await ui.goTo(page, "Device check"), page.goBack()),
    () => page.reload(),
    async () => (await page.evaluate(() => navigation.currentEntry.index > 2)) && page.goBack(),
    async () => {
      if (!(await page.locator(".stored[open]").count())) await ui.stored(page);
      await press(page.locator(".stored .runs").getByRole("button"));
      await press(ui.button(page, "Undo"));
      await ui.showRuns(page, own);
    },
  ];
  const seen = new Set();
  for (let step = 0; step < 40; step++) {
    await pick(moves)();
    await ui.settled(page);
    assert.equal(await page.locator(`[data-run="${own}"]`).count(), 1, `the run was lost at step ${step}`);
    const ticked = await page.locator(".run-list .ticked").evaluateAll((rows) => rows.map(({ dataset }) => dataset.run));
    const runs = (await ui.tickedRuns(page)).map((run) => run || own);
    const rule = await page.locator("#rule option:checked").innerText();
    assert.deepEqual(ticked.sort(), runs.toSorted(), `step ${step}`);
    assert.deepEqual(await page.locator(".dots tr").first().locator(".figure").allInnerTexts(), runs.map((run) => rounded(answers(run, rule))), `step ${step}`);
    seen.add(`${runs} ${rule}`);
  }
  assert.ok(seen.size > 4, [...seen].join("; "));
});

test("deleting an unfinished run's server half leaves the other with its plan, and can be undone", async (t) => {
  let asked = 0;
  const intercept = ({ url }, response) => url.endsWith("/ask") && ++asked > 1 && response.destroy();
  const page = await ui.open(t, (await proxy(t, server.url, { intercept })).url);
  await ui.downloadAndRun(page);
  const [onDevice, onServer] = await ui.tickedRuns(page);
  await ui.stored(page);
  await page.locator(".stored .runs li", { hasText: "Server" }).getByRole("button").dblclick();
  await ui.settled(page);
  const plan = JSON.parse(await ui.labFile(page, onDevice.replace("device", "plan.json")));
  assert.deepEqual([plan.setup.beside, await ui.tickedRuns(page), await ui.scored(page, "device")], ["nothing", [onDevice], 40]);
  await ui.button(page, "Undo").click();
  await page.locator(`[data-run="${onServer}"]`).waitFor();
});

test("an endpoint is never said to have the same weights, or other ones", async (t) => {
  const front = await serve("--model", model, "--backend", "cpu", "--endpoint", await chatServer(t, () => "A", [], [..."ABCDEFGH1234"]));
  t.after(front.stop);
  const page = await ui.open(t, front.url);
  assert.deepEqual(await page.getByRole("radiogroup").locator("b").allInnerTexts(), ["The server, with stand-in", "Nothing"]);
  assert.doesNotMatch(await ui.choose(page, "Way of asking", { index: 3 }), /not using a GPU/);
  await ui.choose(page, "Probe", { index: 1 });
  assert.match(await ui.downloadAndRun(page), /Endpoint: OpenAI-compatible server[^]*Unverified comparison/);

  await ui.goTo(page, "Teach");
  await ui.choose(page, "Lesson", "Any pack");
  await ui.choose(page, "Pack", "values");
  await ui.button(page, "Open a room").click();
  for (const name of ["Begin", "Open voting", "Show the room", "Show the model"]) await ui.button(page, name).click();
  await page.locator(".wall .of-model").first().waitFor();
  await page.goto(`${front.url}join#${await page.locator("#room-code").innerText()}`);
  const [checker] = await Promise.all([page.context().waitForEvent("page"), page.getByRole("link", { name: "Run the model on this device" }).click()]);
  await checker.getByText("this device cannot run the same weights").waitFor();
  assert.deepEqual(ui.modelWorkers(checker), []);
});

test("a run of 25,000 probes is scored, charted, re-read and saved without the page holding it", async (t) => {
  const rows = Array.from({ length: 25_000 }, (_, at) => `${at} ___,a|b,${"ab"[at % 2]},C${at % 23},T${at % 7}`);
  const page = await ui.open(t, server.url);
  await ui.watchTasks(page);
  await ui.openQuestions(page, scratchFile("large.csv", ["question,options,answer,community,topic", ...rows].join("\n")));
  await ui.choose(page, "Sample", "The whole pack");
  await ui.choose(page, "Compare with", "Nothing");
  await view(page, "Topics");
  await ui.agreeToDownload(page);
  await page.getByText(/Scored \d{4} of 25000/).waitFor();
  await page.getByRole("button", { name: "C3 · T2:" }).dispatchEvent("click");
  await page.getByText("Probes: C3 · T2").waitFor();
  assert.ok((await ui.scored(page, "device")) < 25_000, "the page answered while the run went on");
  await ui.finished(page, 900_000);
  assert.equal(await ui.scored(page, "device"), 25_000);
  await ui.choose(page, "Scoring rule", "per token");
  assert.equal(jsonLines(readFileSync(await ui.saved(page, "Save this device's run"), "utf8")).length, 25_001);
  t.diagnostic(`Longest task on the page's thread: ${await page.evaluate(() => window.longestTask)} ms`);
  // What the page holds, and so what it can be slowed by, does not grow with the run.
  const { elements, memory } = await page.evaluate(async () => ({
    elements: document.querySelectorAll("*").length,
    memory: (await (await import("./lab.js")).default()).memory.buffer.byteLength,
  }));
  t.diagnostic(`Elements: ${elements}. The page's memory: ${memory}`);
  assert.ok(elements < 5000 && memory < 32e6);
});
