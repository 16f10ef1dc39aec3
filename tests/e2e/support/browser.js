// Real Chromium, and the page as a user drives it.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { scratch } from "./server.js";

const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();

/** The address bar's pop-ups cost a second a launch. Naming any feature replaces Playwright's own list. */
const UNWANTED = [
  ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"],
  ["AimEnabled", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"],
  ["AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades", "PaintHolding"],
].flat();

/**
 * A fresh profile on disk, at any address. With `webgpu`, Chromium offers its software adapter if it
 * has no other. A service worker would hide the faults that tests cause, so it must be asked for.
 */
export async function visit(t, url, { webgpu = false, args = [], watch, ...options } = {}) {
  const context = await chromium.launchPersistentContext(mkdtempSync(join(scratch, "profile-")), {
    executablePath,
    args: ["--disable-quic", `--disable-features=${UNWANTED}`, webgpu ? "--enable-unsafe-webgpu" : "--disable-gpu", ...args],
    viewport: { width: 1200, height: 900 },
    locale: "en",
    serviceWorkers: "block",
    ...options,
  });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /^Untranslated|panicked|Content Security Policy/.test(message.text()) && complaints.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual([...new Set(complaints)], []);
  });
  watch?.(page);
  await page.goto(url);
  return page;
}

/** The lab, at the form for a new run unless `at` names another page. */
export async function open(t, url, { at = "#benchmark", ...options } = {}) {
  const page = await visit(t, `${url}lab.html${at}`, options);
  await settled(page);
  await unfold(page);
  return page;
}

function unfold(page) {
  return page.locator("details.settings").evaluateAll((all) => all.forEach((details) => (details.open = true)));
}

/** Opens the form with all of its settings, if this page has it and it is closed. */
export async function newRun(page) {
  if (await page.locator(".new-run[hidden]").count()) await page.locator(".sidebar .primary").click();
  await unfold(page);
  return settled(page);
}

/** Shows a run alone, and ticks any others. Each is named as in the address, such as "starter.recorded". */
export async function showRuns(page, first, ...others) {
  await page.locator(`[data-run="${first}"] button`).click();
  for (const run of others) await page.locator(`[data-run="${run}"] input`).check();
  return settled(page);
}

export function tickedRuns(page) {
  return page.evaluate(() => /runs=([^&]*)/.exec(location.hash)[1].split(","));
}

/** Waits until every view has its figures, and gives all that the page then says. */
export function settled(page, timeout) {
  return calm(page, "main.lab", timeout);
}

async function calm(page, main, timeout) {
  const selector = `${main}:not([data-waiting])`;
  const isCalm = async (selector) => {
    const calm = () => document.querySelector(selector) !== null;
    return calm() && (await new Promise((resolve) => setTimeout(resolve, 60)), calm());
  };
  do await page.locator(selector).waitFor({ timeout });
  while (!(await page.evaluate(isCalm, selector)));
  // Without the drop-downs and the list of runs, which have much that is not being shown.
  return page.locator("main").evaluate((main) => {
    const lists = [...main.querySelectorAll("select, .sidebar")].filter((list) => list.offsetParent);
    return lists.reduce((text, list) => text.replace(list.innerText, ""), main.innerText);
  });
}

export async function reload(page) {
  await page.reload();
  return settled(page);
}

/** The model's worker, then its helpers. The lab has one more, for its packs and runs. */
export function modelWorkers(page) {
  return page.workers().filter((worker) => worker.url().endsWith("?model"));
}

/** To be run in a worker before it starts, so that `workerMemories` can read it. */
export function exposeMemory() {
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = async (...args) => {
    const made = await instantiateStreaming(...args);
    self.memory = made.instance.exports.memory;
    return made;
  };
}

/** Of each model worker, in bytes. WebAssembly memory never shrinks, so its size is its peak. */
export function workerMemories(page) {
  const workers = page.workers().filter((worker) => /\?model$|worker-start\.js$/.test(worker.url()));
  return Promise.all(workers.map((worker) => worker.evaluate(() => self.memory.buffer.byteLength)));
}

/** Checks that together they hold a model of this size about once, and gives their sizes. */
export async function assertHoldsOneCopy(page, fileSize) {
  const memories = await workerMemories(page);
  const total = memories.reduce((sum, bytes) => sum + bytes);
  assert.ok(total > 0.9 * fileSize && total < 1.3 * fileSize + 150e6 + 40e6 * (memories.length - 1), `${memories} bytes for a file of ${fileSize}`);
  return memories;
}

/** One of the lab's pages, by way of the lab if this page has no link to it. */
export async function goTo(page, name) {
  const link = page.getByRole("navigation").getByRole("link", { name, exact: true });
  if (!(await link.count())) await page.locator('header a[href="lab.html#runs"]').click();
  await settled(page);
  await link.click();
  await settled(page);
  await unfold(page);
  return settled(page);
}

/** Ask, once it has all the answers that it can get without the visitor. */
export async function openAsk(t, address, options) {
  const page = await visit(t, address, options);
  await answered(page);
  return page;
}

export function answered(page) {
  return calm(page, "main.ask");
}

/** Chooses who answers: "device" or "server". */
export async function answerOn(page, source) {
  await page.locator(`#on-${source}`).click();
  return answered(page);
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

export async function choose(page, label, option) {
  const field = page.getByRole(label === "Compare with" ? "radiogroup" : "combobox", { name: label, exact: true });
  await unfold(page);
  if (!(await field.count())) await newRun(page);
  await (label === "Compare with" ? field.getByRole("radio", { name: option }).check() : field.selectOption(option));
  return settled(page);
}

export async function openQuestions(page, path) {
  await newRun(page);
  await page.getByLabel("Open a file").setInputFiles(path);
  await page.locator("#pack option:checked", { hasText: path.split("/").pop() }).waitFor({ state: "attached" });
  await settled(page);
}

export async function agreeToDownload(page) {
  await newRun(page);
  await button(page, "Run").click();
  await button(page, /^Download .* and run$/).click();
}

/** Waits until nothing is running, and gives all that the page then says. */
export async function finished(page, timeout = 120_000) {
  await page.locator("button.stop").waitFor({ state: "detached", timeout });
  return settled(page);
}

export async function downloadAndRun(page, timeout) {
  await agreeToDownload(page);
  return finished(page, timeout);
}

export async function runAgain(page) {
  await newRun(page);
  await button(page, "Run").click();
  return finished(page);
}

/** How many probes have a result on this side: "device" or "server". */
export async function scored(page, side) {
  const [count] = await page.locator(`.origin.${side}`).evaluateAll((panels) => panels.map((panel) => panel.dataset.scored));
  return Number(count ?? 0);
}

export async function stored(page) {
  await page.getByText("Models and runs stored in this browser").click();
  await page.locator(".stored .models > *").waitFor();
  await settled(page);
  return page.locator(".stored").innerText();
}

/** The text of a file in the lab's storage. With `text`, it is written first. */
export function labFile(page, name, text) {
  return page.evaluate(
    async ([name, text]) => {
      const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("whosenorm-lab-v1", { create: true });
      const file = await folder.getFileHandle(name, { create: text !== undefined });
      if (text !== undefined) await new Blob([text]).stream().pipeTo(await file.createWritable());
      return (await file.getFile()).text();
    },
    [name, text],
  );
}

export function labFiles(page) {
  return page.evaluate(async () => Array.fromAsync((await (await navigator.storage.getDirectory()).getDirectoryHandle("whosenorm-lab-v1")).keys()));
}

/** From now on, `longestTask` in the page is the longest that its thread has been blocked, in ms. */
export function watchTasks(page) {
  return page.evaluate(() => {
    window.longestTask = 0;
    const note = (list) => list.getEntries().forEach(({ duration }) => (window.longestTask = Math.max(window.longestTask, duration)));
    new PerformanceObserver(note).observe({ type: "longtask" });
  });
}

/** Loads a model through whosenorm.js and scores the cases. */
export function scoreInBrowser(page, options, cases) {
  return page.evaluate(
    async ([options, cases]) => {
      const model = await (await import("./whosenorm.js")).load(options);
      const results = await model.score(cases);
      model.dispose();
      return { results, device: model.device, model: model.model };
    },
    [options, cases],
  );
}

export async function saved(page, label) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, label).click()]);
  return download.path();
}
