import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PATIENCE_MS, PHONE, assertAccessible } from "./support/browser.js";
import { relay } from "./support/relay.js";
import { MARKUP, site } from "./support/suite.js";

/** @import { Page } from "playwright-core" */

const SMALL = { viewport: { width: 640, height: 480 } };

/**
 * Waits until the page's replica has the named player `distance` or more from `from` along an axis.
 * Returns where they are.
 * @param {Page} page
 * @param {string} name
 * @param {{axis?: "x" | "y", from?: number, distance?: number}} journey
 */
async function sighting(page, name, { axis = "x", from = 0, distance = 0 } = {}) {
  const modules = await page.evaluateHandle(
    'Promise.all([import("./tag/main.js"), import("./tag/game.js")])',
  );
  const found = await page.waitForFunction(
    (/** @type {any} */ [[{ game }, { nameOf }], wanted]) => {
      const player = game.players.find((/** @type {unknown} */ it) => nameOf(it) === wanted.name);
      const pose = player && game.poseOf(player);
      return (
        pose &&
        Math.abs(pose[wanted.axis] - wanted.from) >= wanted.distance && { ...pose, id: player.id }
      );
    },
    [modules, { name, axis, from, distance }],
  );
  return /** @type {{id: number, x: number, y: number}} */ (await found.jsonValue());
}

/**
 * What the canvas shows.
 * @param {Page} page
 */
function picture(page) {
  return page
    .locator("canvas")
    .evaluate((/** @type {HTMLCanvasElement} */ canvas) => canvas.toDataURL());
}

test("two browsers see each other move, by keys and by touch, and markup stays text", async (t) => {
  const { open } = await site(t, "--entities", "0");
  const ann = await open("/feed", { nick: "Ann" }, SMALL);
  const bob = await open("/feed", { nick: MARKUP }, PHONE);

  const start = await sighting(bob, "Ann");
  const key = start.x > 0 ? "ArrowLeft" : "ArrowRight";
  await ann.keyboard.down(key);
  const end = await sighting(bob, "Ann", { from: start.x, distance: 5 });
  await ann.keyboard.up(key);
  assert.equal(Math.sign(end.x - start.x), start.x > 0 ? -1 : 1);

  const { y } = await sighting(ann, MARKUP);
  const touch = await bob.context().newCDPSession(bob);
  const touchPoints = [{ x: 195, y: y > 0 ? 200 : 660 }];
  await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  await sighting(ann, MARKUP, { axis: "y", from: y, distance: 5 });
  await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });

  const before = await picture(bob);
  await bob.keyboard.type(`\n${MARKUP} was\n`);
  await ann.locator("#news").getByText(`${MARKUP} ${MARKUP} was`).waitFor();
  await ann.locator("#players").getByText(MARKUP).waitFor();
  assert.equal(await ann.locator("main img").count(), 0);
  assert.notEqual(await picture(bob), before);
  await ann.locator("#round-trip", { hasText: /\d ms/ }).waitFor();
  await ann.locator("#traffic", { hasText: /^[1-9].* B\/s/ }).waitFor();
  await assertAccessible(ann);

  await bob.goto("about:blank");
  await ann.locator("#players").getByText(MARKUP).waitFor({ state: "detached" });
});

test("after a lost network the player is the same avatar, in the whole world", async (t) => {
  const { open, ports } = await site(t, "--entities", "300");
  const network = await relay(t, ports.web);
  const page = await open(`${network.url}feed`, { nick: "Ann" }, SMALL);
  const before = await sighting(page, "Ann");
  network.cut();
  await page.getByText("Connecting…").waitFor();
  network.mend();
  await page.getByText("Connecting…").waitFor({ state: "detached" });
  assert.deepEqual(await sighting(page, "Ann"), before);
  await page.locator("#entities", { hasText: "301" }).waitFor();

  await page.keyboard.press("b");
  await page.getByText("You are on the bench.").waitFor();
});

test("a player who goes to the bench leaves the others' field", async (t) => {
  const { open } = await site(t, "--entities", "0");
  const ann = await open("/feed", { nick: "Ann" }, SMALL);
  const bob = await open("/feed", { nick: "Bob" }, SMALL);
  await bob.locator("#entities", { hasText: /^2$/ }).waitFor();
  await ann.keyboard.press("b");
  await bob.locator("#entities", { hasText: /^1$/ }).waitFor();
});

test("the example of the module's manual runs as it is written", async (t) => {
  const manual = readFileSync(new URL("../../docs/feed-js.md", import.meta.url), "utf8");
  const page = await (await site(t)).open("/", {}, SMALL);
  const body = manual.split(/```(?:js)?/)[1];
  await page.route("**/example.js", (route) =>
    route.fulfill({ contentType: "text/javascript", body }),
  );
  const echo = page.waitForEvent("console", (message) => message.text() === "hello");
  await page.evaluate(
    'document.body.append(document.createElement("canvas")), import("./example.js").then(() => {})',
  );
  await echo;
  await page.waitForFunction(() =>
    document
      .querySelector("canvas")
      ?.getContext("2d")
      ?.getImageData(0, 0, 300, 150)
      .data.some(Boolean),
  );
});

test("a player adopts a wanderer, is caught, tags another, and cloaks", async (t) => {
  const { open } = await site(t, "--entities", "400");
  const page = await open("/feed", { nick: "Ann" }, SMALL);
  /**
   * The world moves on between two looks, so a key is pressed until it has its effect.
   * @param {string} key
   * @param {string | RegExp} effect
   */
  async function insist(key, effect) {
    const seen = page.getByText(effect).first();
    for (const limit = Date.now() + PATIENCE_MS; !(await seen.isVisible());) {
      assert.ok(Date.now() < limit, `${key} never led to ${effect}`);
      await page.keyboard.press(key, { delay: 300 });
    }
  }
  await insist("e", "Release");
  await page.getByText("You are it").waitFor();
  await insist(" ", "a wanderer, by Ann");
  await insist("c", /^Cloak [012]$/);
});
