// Takes the pictures of docs/images again, and shrinks them with pngquant.

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { DESKTOP, PHONE, launch, visitor } from "./support/browser.js";
import { serve } from "./support/server.js";
import { playUntil } from "./support/tarot.js";

const FOLDER = resolve(import.meta.dirname, "../../docs/images");
const SHOTS = [
  { name: "table", device: DESKTOP, locale: "en", players: "5", seed: "8" },
  { name: "table-24", device: DESKTOP, locale: "fr", players: "3", seed: "3" },
  { name: "phone", device: PHONE, locale: "fr", players: "5", seed: "8" },
  { name: "phone-24", device: PHONE, locale: "en", players: "3", seed: "3" },
];

const browser = await launch();
for (const { name, device, locale, players, seed } of SHOTS) {
  const server = await serve("--seed", seed);
  const settings = { players, pace: "0", nick: locale === "fr" ? "Invité" : "Guest" };
  const { page } = await visitor(browser, { ...device, locale, reducedMotion: "reduce" }, settings);
  await page.goto(`${server.url}tarot#solo`);
  // In the second deal the sheet has a row, and the player is last to the first trick.
  await playUntil(page, "play_again", { bid: "Garde" });
  await playUntil(page, "card", { bid: "Garde" });
  await page.locator(":focus").blur();
  await save(page, name);
  await server.stop();
}

const world = await serve("--seed", "1");
const { page: field } = await visitor(browser, { viewport: { width: 1000, height: 560 } });
await field.goto(`${world.url}feed`);
await field.locator("#traffic", { hasText: /^[1-9]/ }).waitFor();
await field.keyboard.type("\nCatch me\n");
await field.waitForTimeout(2000);
await save(field, "tag");
await world.stop();
await browser.close();

/**
 * @param {import("playwright-core").Page} shown
 * @param {string} name
 */
async function save(shown, name) {
  const input = await shown.screenshot();
  execFileSync("pngquant", ["--force", "--output", resolve(FOLDER, `${name}.png`), "-"], { input });
  await shown.context().close();
}
