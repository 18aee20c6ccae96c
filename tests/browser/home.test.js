import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { test } from "node:test";
import { DESKTOP, PHONE, assertAccessible } from "./support/browser.js";
import { MARKUP, site } from "./support/suite.js";

/** @import { TestContext } from "node:test" */

/**
 * A host of the plain dialect, as the function that sends its messages.
 * @param {TestContext} context
 * @param {number} port
 */
function host(context, port) {
  const socket = createSocket("udp4");
  context.after(() => void socket.close());
  return (/** @type {string} */ message) => socket.send(message, port, "127.0.0.1");
}

test("a game appears in the list, changes and leaves, and its markup stays text", async (t) => {
  const { open, ports } = await site(t);
  const page = await open("/");
  await page.getByRole("link", { name: "oudler-tarot" }).waitFor();

  const send = host(t, ports.ogc);
  const row = page.getByRole("row").filter({ hasText: `${MARKUP}name` });
  send(`GAME:${MARKUP}game\t<b>1\t${MARKUP}name\t<i>\t1\t4\t<u>`);
  await row.getByText("1/4").waitFor();
  assert.ok((await row.innerText()).includes(`${MARKUP}game`));
  assert.equal(await row.locator("img, b, i, u").count(), 0);
  await assertAccessible(page);

  send(`GAME:Chess\t1\t${MARKUP}name\tTCP4\t2\t4\topen`);
  await row.getByText("2/4").waitFor();
  send("QUIT:");
  await row.waitFor({ state: "detached" });
});

test("a game at two addresses shows both, on a desktop and on a phone", async (t) => {
  const { open, url, ports } = await site(t, "ogc", "web", "feed");
  for (const device of [DESKTOP, PHONE]) {
    const page = await open("about:blank", {}, device);
    // A registry on one loopback address cannot be reached by both families.
    await page.route("**/games.json?*", async (route) => {
      const json = await (await route.fetch()).json();
      json.games[0].also = { host: "2001:db8::7", port: 5000 };
      await route.fulfill({ json });
    });
    await page.goto(url);
    const shown = await page.locator("#games tr").innerText();
    assert.deepEqual(shown.match(/\S+:\d+/g), [`127.0.0.1:${ports.feed}`, "[2001:db8::7]:5000"]);
    await page.unrouteAll({ behavior: "ignoreErrors" });
  }
});

test("the list is filtered and sorted, in French on a phone", async (t) => {
  const { open, ports } = await site(t, "ogc", "web");
  for (const game of [
    "Go\t1\tÉté\tTCP4\t2\t2",
    "Chess\t1\tZulu\tTCP4\t1\t2",
    "Dames\t1\tBistro\tTCP4\t0\t2",
  ]) {
    host(t, ports.ogc)(`GAME:${game}\topen`);
  }
  const page = await open("/", {}, { ...PHONE, locale: "fr-FR" });
  const games = async () =>
    (await page.locator("#games td:first-child").allInnerTexts()).map(
      (text) => text.split("\n")[0],
    );
  await page.getByText("3 parties").waitFor();
  assert.deepEqual(await games(), ["Chess", "Dames", "Go"]);
  await page.getByRole("button", { name: "Nom" }).tap();
  assert.deepEqual(await games(), ["Dames", "Go", "Chess"]);
  await page.getByRole("button", { name: "Joueurs" }).tap();
  assert.deepEqual(await games(), ["Go", "Chess", "Dames"]);

  await page.getByLabel("Avec des joueurs").check();
  await page.getByText("2 parties").waitFor();
  await page.getByRole("textbox").fill("ETE");
  await page.getByText("1 partie").waitFor();
  assert.deepEqual(await games(), ["Go"]);
  assert.equal(
    await page.evaluate(() => document.documentElement.scrollWidth),
    PHONE.viewport.width,
  );
});
