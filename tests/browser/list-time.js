// Measures what the home page's list costs the browser, among 400, 4,000 and 40,000 games.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { launch, visitor } from "./support/browser.js";
import { serve } from "./support/server.js";

/** @import { Page } from "playwright-core" */

/**
 * Lists a game from a loopback address of its own.
 * @param {number} port
 * @param {number} number
 */
async function announce(port, number) {
  const socket = createSocket("udp4").bind(0, `127.1.${number >> 8}.${number & 255}`);
  await once(socket, "listening");
  const name =
    number % 400 === 399 ? "Needle" : `Match ${(number * 7919) % 100_000} of the evening`;
  const message = `GAME:Game ${number % 20}\t1.0\t${name}\tUDP4\t${number % 16}\t16\topen`;
  await new Promise((done) => socket.send(message, port, "127.0.0.1", done));
  socket.close();
}

/**
 * The main thread's CPU time for `action`, up to the frame that shows it, and the requests made.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
async function measure(page, action) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  let requests = 0;
  page.on("request", (sent) => (requests += Number(sent.url().includes("games.json"))));
  await action();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const { metrics } = await session.send("Performance.getMetrics");
  const ms = (/** @type {string} */ name) =>
    Math.round(1000 * (metrics.find((metric) => metric.name === name)?.value ?? NaN));
  return {
    "main thread, ms": ms("TaskDuration"),
    "script, ms": ms("ScriptDuration"),
    "layout, ms": ms("LayoutDuration"),
    requests,
  };
}

/**
 * Waits for the page's count to read so. A locator would spend the time that is measured.
 * @param {Page} page
 * @param {string} start
 */
function counted(page, start) {
  const reads = (/** @type {string} */ it) =>
    document.getElementById("count")?.textContent.startsWith(it);
  return page.waitForFunction(reads, start, { polling: 100 });
}

const browser = await launch();
/** @type {Record<string, object>} */
const rows = {};
for (const games of [400, 4000, 40_000]) {
  const [server, { page }] = [await serve("ogc", "web"), await visitor(browser)];
  for (let number = 0; number < games; number++) await announce(server.ports.ogc, number);
  await page.goto(`${server.url}icon.svg`);
  /** @type {Record<string, () => Promise<unknown>>} */
  const actions = {
    load: () => page.goto(server.url).then(() => counted(page, "200 ")),
    sort: () => page.evaluate(() => document.querySelectorAll("th")[1].click()),
    refresh: async () => {
      await announce(server.ports.ogc, 65_000);
      await page.waitForEvent("request");
      await page.waitForTimeout(1000);
    },
    search: async () => {
      await page.evaluate(() => document.querySelector("input")?.focus());
      await page.keyboard.type("needle", { delay: 100 });
      await counted(page, `${games / 400} game`);
    },
  };
  for (const [name, action] of Object.entries(actions)) {
    rows[`${games} games, ${name}`] = await measure(page, action);
  }
  await page.context().close();
  await server.stop();
}
console.table(rows);
await browser.close();
