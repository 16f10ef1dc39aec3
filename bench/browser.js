// Real Chromium, without a GPU, and whosenorm.js in it.

/** @import { Page } from "playwright-core" */
/** @import { Bench, Case, Timed } from "./types.js" */
/** @import { LoadOptions, Model } from "../www/whosenorm.js" */
import { execFileSync, execSync } from "node:child_process";
import { join } from "node:path";
import { chromium } from "playwright-core";

function executable() {
  return process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();
}

export function browserVersion() {
  return execFileSync(executable(), ["--version"], { encoding: "utf8", stdio: "pipe" }).split(" ", 2).join(" ");
}

/**
 * A fresh browser. The profile stays, and with it the model that whosenorm stored.
 * @param {Bench} bench
 * @param {string} url
 */
export async function openPage({ scratch }, url) {
  const options = { executablePath: executable(), args: ["--disable-quic", "--disable-gpu"] };
  const context = await chromium.launchPersistentContext(join(scratch, "profile"), options);
  const page = await context.newPage();
  await page.goto(url, { waitUntil: "networkidle" });
  return { page, close: () => context.close() };
}

/**
 * Loads the model on the server's page.
 * @param {Page} page
 * @param {LoadOptions} options
 */
export async function loadWhosenorm(page, options) {
  const loaded = await page.evaluateHandle(async (/** @type {object} */ options) => {
    const start = performance.now();
    /** @type {Model} */
    const model = await (await import(new URL("whosenorm.js", location.href).href)).load(options);
    return { model, seconds: (performance.now() - start) / 1000 };
  }, { weights: "q8_0", backend: "cpu", cache: false, ...options });
  return {
    loaded,
    seconds: await loaded.evaluate(({ seconds }) => seconds),
    /** @type {(cases: Case[]) => Promise<Timed>} */
    score: (cases) =>
      loaded.evaluate(async ({ model }, cases) => {
        const start = performance.now();
        const scored = await model.score(cases);
        const seconds = (performance.now() - start) / 1000;
        return { seconds, sums: scored.map(({ results }) => results.map((result) => result.sum)) };
      }, cases),
  };
}
