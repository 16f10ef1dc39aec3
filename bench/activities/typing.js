// Times edits in Ask on the browser's CPU, beside one new four-option probe.

/** @import { Activity } from "../types.js" */
import { loadWhosenorm, openPage } from "../browser.js";

const LAST_WORDS = ["eat", "drink", "cook", "wear", "play", "buy", "read", "grow", "sing"];

/**
 * Runs in the page. Gives the seconds from the last keystroke to the new words, and the longest task meanwhile.
 * @param {string} sentence
 */
async function timeEdit(sentence) {
  const field = /** @type {HTMLTextAreaElement} */ (document.querySelector("#sentence"));
  const pause = (/** @type {number} */ milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  let longest = 0;
  const observer = new PerformanceObserver((tasks) => tasks.getEntries().forEach(({ duration }) => (longest = Math.max(longest, duration))));
  observer.observe({ type: "longtask" });
  for (let length = sentence.lastIndexOf(" ") + 1; length <= sentence.length; length++) {
    await pause(100);
    field.value = sentence.slice(0, length);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const start = performance.now();
  do await pause(5);
  while (document.querySelector("main[data-waiting]"));
  observer.disconnect();
  return { seconds: (performance.now() - start) / 1000, longest };
}

/** @type {Activity} */
export async function typing(bench) {
  const { page, close } = await openPage(bench, `${bench.server}#sentence=On+Sundays+we+usually+have`);
  await page.locator("#on-device").click();
  await page.locator("[data-source=device]").waitFor({ timeout: 300_000 });
  const { score } = await loadWhosenorm(page, { threads: bench.threads });
  const rows = [];
  for (const word of LAST_WORDS) {
    const { seconds, longest } = await page.evaluate(timeEdit, `On Sundays we usually ${word}`);
    const context = `People ${word} many things in Kenya. On Sundays we usually have`;
    const probe = await score([{ id: word, context, continuations: [" ugali.", " pancakes.", " rice.", " tacos."] }]);
    rows.push({ "An edit, s": seconds, "An edit over a probe": seconds / probe.seconds, "The page's longest task over 50 ms, ms": longest });
  }
  await close();
  return rows;
}
