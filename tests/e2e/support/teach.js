// The Teach page and a room's pages, as people use them.

import { readFileSync } from "node:fs";
import * as ui from "./browser.js";

export const PHONE = { viewport: { width: 360, height: 700 } };

export const says = (page, text) => page.locator("main").getByText(text).first().waitFor();

export async function press(page, ...names) {
  for (const name of names) await ui.button(page, name).click();
}

export const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();

export async function savedText(page, label) {
  return readFileSync(await ui.saved(page, label), "utf8");
}

export async function openInTab(page, link) {
  const [tab] = await Promise.all([page.context().waitForEvent("page"), follow(page, link)]);
  // A tab behind another draws once a second, and each click waits for two frames.
  await page.bringToFront();
  return tab;
}

/** Gives the room's code. */
export async function openRoom(host) {
  await press(host, "Open a room");
  await host.locator(".qr").waitFor();
  return host.locator("#room-code").innerText();
}

/** Each row of the results, as its cells' texts. */
export function results(page) {
  return page.locator(".results tbody tr").evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
}
