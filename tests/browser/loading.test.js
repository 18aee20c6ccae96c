// A page of which one file does not come.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DESKTOP, assertAccessible } from "./support/browser.js";
import { site } from "./support/suite.js";
import { question } from "./support/tarot.js";

/** @import { Page } from "playwright-core" */

/** What shows that each page works. @type {Record<string, (page: Page) => Promise<unknown>>} */
const WORKS = {
  "/": (page) => page.locator("#showcase .card").first().waitFor(),
  "/tarot#solo": question,
  "/feed": (page) => page.locator("#players li").first().waitFor(),
};

/**
 * Has requests for `file` fail, until `failures` of them have.
 * @param {Page} page
 * @param {string} file
 * @param {number | null} status null for a connection that breaks
 * @param {number} failures
 */
function fail(page, file, status, failures) {
  return page.route(`**/${file}`, (route) => {
    if (failures-- <= 0) return route.continue();
    return status ? route.fulfill({ status, body: "refused" }) : route.abort("connectionreset");
  });
}

for (const [path, file, status] of /** @type {const} */ ([
  ["/", "home/games.js", 429],
  ["/", "tarot/deck.svg", 503],
  ["/tarot#solo", "tarot/view/hand.js", null],
  ["/tarot#solo", "tarot/style/hand.css", 503],
  ["/tarot#solo", "tarot/deck.svg", null],
  ["/tarot#solo", "tarot/deck.svg", 200],
  ["/feed", "tag/main.js", 503],
  ["/feed", "common/base.css", null],
])) {
  test(`${path} says so when ${file} fails (${status ?? "reset"}), and asks again`, async (t) => {
    const { open, url, expectFaults } = await site(t);
    const page = await open("about:blank");
    await fail(page, file, status, Infinity);
    await page.goto(new URL(path, url).href, { waitUntil: "commit" });
    await page.locator("#loading.failed").waitFor();
    const again = page.waitForResponse((it) => it.url().endsWith(file) && it.ok());
    await page.unrouteAll();
    await again;
    await WORKS[path](page);
    await page.locator("#loading").waitFor({ state: "detached" });
    expectFaults(/the deck did not load|Failed to fetch/);
  });
}

test("a picture that fails is asked for again, with no reload", async (t) => {
  const { open, url } = await site(t);
  const page = await open("about:blank");
  await fail(page, "home/field.svg", 503, 2);
  await page.goto(url);
  const first = await page.evaluateHandle("document");
  await page.waitForFunction(() => [...document.images].every((image) => image.naturalWidth > 0));
  assert.ok(await page.evaluate((kept) => kept === document, first));
});

test("with no script at all, each page says so in both languages", async (t) => {
  const { open, url } = await site(t);
  const page = await open("about:blank", {}, { ...DESKTOP, locale: "fr-FR" });
  await fail(page, "*.js", 503, Infinity);
  for (const path of Object.keys(WORKS)) {
    await page.goto(new URL(path, url).href);
    await page.getByText("This page has not finished loading").waitFor();
    await page.getByText("Cette page n’a pas fini de se charger").waitFor();
  }
});

test("a page that cannot be mended stops reloading, and goes on saying so", async (t) => {
  const { open, url } = await site(t);
  const page = await open("about:blank");
  await page.addInitScript(
    "{ const later = setTimeout; window.setTimeout = (act, ms) => later(act, ms / 50); }",
  );
  await fail(page, "tarot/style/hand.css", 503, Infinity);
  let failures = 0;
  page.on("console", (note) => (failures += Number(note.text().includes("did not load"))));
  await page.goto(`${url}tarot`, { waitUntil: "commit" });
  while (failures < 6) await page.waitForEvent("console");
  await page.waitForTimeout(1000);
  assert.equal(failures, 6);
  await assertAccessible(page);
  // The lobby rewrites the address, at any moment, and must leave the count alone.
  await page.locator("#solo").click();
  await page.waitForURL(/#join=/);
  assert.deepEqual(await page.evaluate(() => history.state), { reloads: 5 });
  assert.ok(await page.locator("#loading.failed").isVisible());
});
