// Measures the demo's frame rate with ENTITIES wanderers, beside that of a page that draws nothing.

import { DESKTOP, PHONE, launch, visitor } from "./support/browser.js";
import { serve } from "./support/server.js";

const ENTITIES = Number(process.env.ENTITIES ?? 1000);
const SECONDS = 10;

/** @param {import("playwright-core").Page} page */
async function measure(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  /** @type {number[]} */
  const times = await page.evaluate((seconds) => {
    /** @type {number[]} */
    const frames = [];
    return new Promise((done) => {
      requestAnimationFrame(function count(now) {
        if (frames.push(now) && now - frames[0] < 1000 * seconds) requestAnimationFrame(count);
        else done(frames);
      });
    });
  }, SECONDS);
  const { metrics } = await session.send("Performance.getMetrics");
  const perFrame = (/** @type {string} */ name) =>
    round((1000 * (metrics.find((metric) => metric.name === name)?.value ?? NaN)) / times.length);
  const gaps = times
    .slice(1)
    .map((time, at) => time - times[at])
    .sort((a, b) => a - b);
  return {
    "frames/s": round(gaps.length / SECONDS),
    "p99 gap, ms": round(gaps[Math.floor(0.99 * gaps.length)]),
    "script, ms a frame": perFrame("ScriptDuration"),
    "main thread, ms a frame": perFrame("TaskDuration"),
  };
}

/** @param {number} value */
function round(value) {
  return Number(value.toFixed(2));
}

const [server, browser] = [await serve("--entities", `${ENTITIES}`), await launch()];
/** @type {Record<string, object>} */
const rows = {};
for (const [name, device] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
  const { page } = await visitor(browser, device);
  rows[`${name}, blank`] = await measure(page);
  await page.goto(`${server.url}feed`);
  await page.locator("#entities", { hasText: (ENTITIES + 1).toLocaleString("en") }).waitFor();
  rows[`${name}, ${ENTITIES} entities`] = await measure(page);
  await page.goto("about:blank");
}
console.table(rows);
await browser.close();
await server.stop();
