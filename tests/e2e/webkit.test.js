// One short pass in Safari's engine. Every other test runs in Chromium.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { connect, openRoom } from "./support/rooms.js";
import { largestDifference, serve, tinyModel } from "./support/server.js";
import { eventually, webkit } from "./support/webkit.js";

const skip = process.platform !== "linux" && "WebKitGTK's driver is only for Linux";

test("WebKit draws Ask and the story, votes, and scores on the CPU as the server does", { skip }, async (t) => {
  const server = await serve("--model", tinyModel(), "--backend", "cpu");
  t.after(server.stop);
  const page = await webkit(t);
  t.diagnostic(`WebKitGTK ${page.version}`);

  await page.goto(server.url);
  const paintedBar = () => {
    const bar = document.querySelector(".winner .fill");
    return bar?.offsetWidth > 20 && getComputedStyle(bar).backgroundColor !== "rgba(0, 0, 0, 0)";
  };
  await eventually(() => page.evaluate(paintedBar));
  assert.equal(await page.evaluate(() => performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".wasm")).length), 1);
  mkdirSync("tests/output", { recursive: true });
  writeFileSync("tests/output/webkit-ask.png", await page.screenshot());
  await page.goto(`${server.url}story.html`);
  await page.press("haggis");
  await eventually(() => page.evaluate(paintedBar));

  const cases = [{ id: "tea", context: "In the morning we drink", continuations: [" tea", " warm milk"] }];
  const score = async (cases) => (await (await import("./whosenorm.js")).load({ backend: "cpu" })).score(cases);
  const native = (await (await server.post("score", { cases })).json()).cases;
  assert.ok(largestDifference(await page.evaluate(score, cases), native) <= 0.01);

  const { code, host: key } = await (await openRoom(server)).json();
  const host = await connect(t, server, code, { host: key });
  await page.goto(`${server.url}join#${code}`);
  await host.send("open_voting");
  await page.press("tea");
  await host.until(() => host.last("tally").voted === 1);
});
