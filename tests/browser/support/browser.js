// Headless Chromium: the one that CHROMIUM names, or else the one on the PATH.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Page } from "playwright-core" */

/** How long anything may take before its test fails as hung. */
export const PATIENCE_MS = 40_000;
export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

export function launch() {
  const executablePath = process.env.CHROMIUM ?? `${execSync("command -v chromium")}`.trim();
  return chromium.launch({ executablePath });
}

/**
 * A page in a profile of its own. Its `faults` are its uncaught errors, whatever the security
 * policy blocked, and its requests to other hosts.
 * @param {Browser} browser
 * @param {BrowserContextOptions} options
 * @param {Record<string, string>} remembered the settings that an earlier visit left
 */
export async function visitor(browser, options = DESKTOP, remembered = {}) {
  const context = await browser.newContext({ locale: "en-GB", ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  await context.addInitScript((entries) => {
    if (!location.host) return;
    for (const [key, value] of entries) localStorage[`oudler.${key}`] ??= value;
  }, Object.entries(remembered));
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (note) => /Security Policy/.test(note.text()) && faults.push(note.text()));
  page.on(
    "request",
    (sent) => new URL(sent.url()).hostname !== "127.0.0.1" && faults.push(sent.url()),
  );
  return { page, faults };
}

/**
 * Checks the page as it stands against axe's rules of accessibility.
 * @param {Page} page
 */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  // A card's corners are a picture of its name, not a label that the name must repeat.
  const rules = { "label-content-name-mismatch": { enabled: false } };
  /** @type {axe.AxeResults} */
  const { violations } = await page.evaluate(
    `axe.run(${JSON.stringify({ rules, preload: false })})`,
  );
  assert.deepEqual(
    violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`),
    [],
  );
}
