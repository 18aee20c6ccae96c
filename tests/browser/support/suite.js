// What the test files share: one browser for the file, and a server and visitors for each test.

import assert from "node:assert/strict";
import { after } from "node:test";
import { DESKTOP, launch, visitor } from "./browser.js";
import { serve } from "./server.js";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions } from "playwright-core" */

/** Markup that would show as an element, and be blocked by the policy, if it were ever parsed. */
export const MARKUP = "<img/src/onerror=a()>";

const browser = await launch();
after(() => browser.close());

/**
 * Starts a server for one test. The test fails if any page that it opens has a fault.
 * @param {TestContext} test
 * @param {string[]} flags
 */
export async function site(test, ...flags) {
  const server = await serve(...flags);
  /** @type {Awaited<ReturnType<typeof visitor>>[]} */
  const visitors = [];
  test.after(async () => {
    await Promise.all(visitors.map(({ page }) => page.context().close()));
    await server.stop();
    assert.deepEqual(
      visitors.flatMap(({ faults }) => faults),
      [],
    );
  });

  /**
   * @param {string} path
   * @param {Record<string, string>} remembered
   * @param {BrowserContextOptions} device
   */
  async function open(path, remembered = {}, device = DESKTOP) {
    const settings = { pace: "0", ...remembered };
    const opened = await visitor(browser, { reducedMotion: "reduce", ...device }, settings);
    visitors.push(opened);
    await opened.page.goto(new URL(path, server.url).href);
    return opened.page;
  }

  /** Forgives the faults so far that the test has caused. @param {RegExp} pattern */
  function expectFaults(pattern) {
    for (const { faults } of visitors) {
      faults.splice(0, Infinity, ...faults.filter((fault) => !pattern.test(fault)));
    }
  }
  return { ...server, open, expectFaults };
}
