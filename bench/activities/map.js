// Times Ask's map on the browser's CPU: one word for each of some countries, asked as the page asks them.

/** @import { Activity } from "../types.js" */
import { loadWhosenorm, openPage } from "../browser.js";

const COUNTRIES = [
  ["Russia", "Canada", "China", "Brazil"],
  ["Australia", "India", "Argentina", "Kazakhstan"],
  ["Algeria", "Mexico", "Indonesia", "Sudan"],
];

/** @type {Activity} */
export async function map(bench) {
  const { page, close } = await openPage(bench, bench.server);
  const { loaded } = await loadWhosenorm(page, { threads: bench.threads, cache: true });
  const rows = [];
  for (let run = 0; run < bench.runs; run++) {
    const sentence = `On day ${run + 1} of the holiday we usually eat`;
    const seconds = await loaded.evaluate(async ({ model }, { sentence, requests }) => {
      const start = performance.now();
      for (const places of requests) await model.complete(sentence, { places, top: 1, rank: "likeliest" });
      return (performance.now() - start) / 1000;
    }, { sentence, requests: COUNTRIES });
    rows.push({ "Countries a second": COUNTRIES.flat().length / seconds });
  }
  await close();
  return rows;
}
