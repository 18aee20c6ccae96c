import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { PHONE, assertAccessible } from "./support/browser.js";
import { relay } from "./support/relay.js";
import { MARKUP, site } from "./support/suite.js";
import { CORNER, LEGAL, cardsIn, playUntil, question, tcpPlayer } from "./support/tarot.js";

/** @import { Page } from "playwright-core" */

const SEED = ["--seed", "3"];
const SET_DEALS = ["--deals", resolve(import.meta.dirname, "support/deals.txt")];

/**
 * The numbers in the elements that `selector` finds.
 * @param {Page} page
 * @param {string} selector
 */
async function scores(page, selector) {
  const texts = await page.locator(selector).allTextContents();
  return texts.map((text) => Number(text.replace("−", "-")));
}

/**
 * All that a player sees of a deal under way.
 * @param {Page} page
 */
async function view(page) {
  return {
    topic: await question(page),
    hand: await cardsIn(page, "#hand"),
    legal: await page.locator(LEGAL).count(),
    trick: (await cardsIn(page, "#trick")).sort(),
    lastTrick: await cardsIn(page, "#last-trick"),
    seats: await page.locator("#seats").textContent(),
  };
}

/**
 * @param {Page} page
 * @param {string} name
 */
function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

test("one click starts a solo game, and a whole deal is played by the keyboard", async (t) => {
  const { open } = await site(t, ...SEED);
  const page = await open("/", { players: "5" });
  await page.getByRole("link", { name: "Play against bots" }).click();
  assert.equal(await question(page), "bid");
  assert.equal((await cardsIn(page, "#hand")).length, 15);

  await playUntil(page, "card", { bid: "Garde" });
  await assertAccessible(page);
  const hand = await cardsIn(page, "#hand");
  const second = Number(await page.locator(LEGAL).nth(1).getAttribute("data-card"));
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.match(await page.locator("#commentary").innerText(), /Your turn/);
  const played = await playUntil(page, "play_again");
  assert.deepEqual([second, ...played].sort(), hand.sort());

  assert.match(await page.locator(".result h2").innerText(), /^Garde.* (made|lost) /);
  const shares = await scores(page, ".shares strong");
  assert.ok(shares.length === 5 && shares[0] !== 0 && shares.reduce((a, b) => a + b) === 0);
  assert.deepEqual(await scores(page, "#sheet tbody td"), shares);
  await assertAccessible(page);
  await press(page, "Next deal");
  await page.locator("#summary", { hasText: "Deal 2" }).waitFor();
});

test("two browsers and a TCP client share a table, a fourth watches, and markup stays text", async (t) => {
  const { open, ports } = await site(t, ...SEED);
  const host = await open("/tarot", { nick: "Ann", players: "3" });
  await assertAccessible(host);
  await press(host, "Invite friends");
  const link = await host.locator(".invitation input").inputValue();

  const guest = await open(link, {}, PHONE);
  await guest.getByLabel("Your name").fill(" ann ");
  await press(guest, "Join");
  await guest.getByText("Choose another name").waitFor();
  await guest.getByLabel("Your name").fill(MARKUP);
  await press(guest, "Join");
  await host.locator("#seats").getByText(MARKUP).waitFor();
  const terminal = tcpPlayer(ports.tarot, "Telnet", `join ${link.split("=")[1]}`);
  t.after(terminal.close);
  await terminal.heard("INFO_deal");
  const watcher = await open(link.replace("join", "watch"));

  await host.keyboard.type(`c${MARKUP}  hello\n`);
  assert.deepEqual(await terminal.heard("INFO_chat"), ["1", "Ann", MARKUP, "hello"]);
  await guest.locator("#toasts").getByText(`Ann ${MARKUP} hello`).waitFor();
  await host.locator("#log").getByText(`Ann ${MARKUP} hello`).waitFor();

  await Promise.all([
    playUntil(host, "play_again"),
    playUntil(guest, "play_again", { bid: "Garde" }),
  ]);
  const shares = (await terminal.heard("INFO_end_of_game")).slice(4, 7).map(Number);
  for (const page of [host, guest, watcher]) {
    await page.locator(".shares").getByText(MARKUP).waitFor();
    assert.deepEqual(await scores(page, ".shares strong"), shares);
    assert.equal(await page.locator("main img, #notices img").count(), 0);
  }
  assert.deepEqual(await cardsIn(watcher, "#hand"), []);
});

test("a reload, a lost network and a second window all lead back to the seat", async (t) => {
  const { open, ports } = await site(t, ...SEED);
  const network = await relay(t, ports.web);
  const page = await open(`${network.url}tarot#solo`);
  await playUntil(page, "play_again", { bid: "Garde", cards: 4 });
  const before = await view(page);
  assert.equal(before.hand.length, 14);

  await page.reload();
  assert.deepEqual(await view(page), before);

  network.cut();
  await page.getByText("Reconnecting").waitFor();
  assert.equal(await page.locator(LEGAL).count(), 0);
  network.mend();
  assert.deepEqual(await view(page), before);

  const second = await page.context().newPage();
  await second.goto(page.url());
  await press(second, "Return to your seat");
  assert.deepEqual(await view(second), before);
  await press(page, "Play here");
  assert.equal((await playUntil(page, "play_again", { cards: 2 })).length, 2);
});

test("a game played meanwhile does not cost the way back to an earlier table", async (t) => {
  const { open } = await site(t, ...SEED);
  const page = await open("tarot#solo");
  await question(page);
  const [link, hand] = [page.url(), await cardsIn(page, "#hand")];
  const context = page.context();
  await page.close();

  const other = await context.newPage();
  await other.goto(new URL("#solo", link).href);
  await question(other);
  await other.close();

  const later = await context.newPage();
  await later.goto(link.split("#")[0]);
  await later.getByText("Your earlier tables").click();
  await assertAccessible(later);
  await later.locator("#offers details button").click();
  await question(later);
  assert.deepEqual([later.url(), await cardsIn(later, "#hand")], [link, hand]);
});

test("earlier tables say when and with whom, and a link to one's own leads back first", async (t) => {
  const { open, ports } = await site(t, ...SEED);
  const page = await open("tarot", { nick: "Ann", seat: "resume kept-by-0.1.0 token" });
  await press(page, "Invite friends");
  await page.waitForURL(/#join=/);
  const link = page.url();
  const friend = tcpPlayer(ports.tarot, "Bob", `join ${link.split("=")[1]}`);
  t.after(friend.close);
  await page.locator("#table").getByText("Bob").first().waitFor();
  const context = page.context();
  await page.close();
  for (let count = 0; count < 2; count++) {
    const other = await context.newPage();
    await other.goto(new URL("#solo", link).href);
    await question(other);
    await other.close();
  }

  const later = await context.newPage();
  await later.goto(link.split("#")[0]);
  await later.getByText("Your earlier tables").click();
  const labels = await later.locator("#offers details button").allInnerTexts();
  assert.deepEqual(
    labels.map((label) => label.replace(/^.*\d:\d\d.* · /, "WHEN · ")),
    ["WHEN · Against bots", "WHEN · Ann, Bob", "kept-by-0.1.0"],
  );

  const invited = await context.newPage();
  await invited.goto(link);
  await invited.getByText("You are invited").waitFor();
  assert.deepEqual(await invited.locator("#offers .primary").allInnerTexts(), [
    "Return to your seat",
  ]);
});

test("a table where nobody moves says that it waits, and is offered again", async (t) => {
  const { open } = await site(t, ...SEED, "--set", "tarot.idle_table=3s");
  const page = await open("tarot#solo");
  await question(page);
  const hand = await cardsIn(page, "#hand");
  await page.getByText("Your seat and the scores are kept").waitFor();
  await press(page, "Return to your seat");
  await question(page);
  assert.deepEqual(await cardsIn(page, "#hand"), hand);
});

test("a pasted name and a double click keep the way back, and a watcher cannot pose as a player", async (t) => {
  const { open, ports } = await site(t, ...SEED);
  const network = await relay(t, ports.web);
  const page = await open(`${network.url}tarot`, { nick: "Ann\u200e" });
  // The second click lands while the first one's request is on its way.
  await page.evaluate(() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (line) {
      send.call(this, line);
      if (!`${line}`.startsWith("SAY_game")) return;
      WebSocket.prototype.send = send;
      document.getElementById("solo")?.click();
    };
  });
  await press(page, "Play against bots");
  const [before, address] = [await view(page), page.url()];
  assert.equal(await page.locator(".near .nick").textContent(), "Ann");

  network.cut();
  await page.getByText("Reconnecting").waitFor();
  network.mend();
  assert.deepEqual([await view(page), page.url()], [before, address]);

  const watcher = tcpPlayer(ports.tarot, "Ann", `watch ${address.split("=")[1]}`);
  t.after(watcher.close);
  watcher.send("SAY_chat I give up");
  await page.locator("#log").getByText("Ann (watching) I give up").waitFor();
});

test("on a phone, in French: a listed table, the discard, a chelem and a poignée", async (t) => {
  const { open, ports } = await site(t, ...SET_DEALS, "--set", "tarot.chat=[1,1]");
  const page = await open("/tarot", {}, { ...PHONE, locale: "fr-FR" });
  const tap = (/** @type {number} */ card) =>
    page.locator(`#hand [data-card="${card}"]`).tap(CORNER);
  await page.getByText("Autres options").tap();
  await page.getByLabel("donnez-lui un nom").fill("Le  club");
  await press(page, "Inviter des amis");
  await page.getByText("En attente de joueurs").waitFor();
  const visitor = tcpPlayer(ports.tarot, "Telnet", "watch le_club");
  t.after(visitor.close);
  assert.deepEqual(await visitor.heard("INFO_game_list"), ["Le_club:casual:1/4"]);
  await press(page, "Compléter avec des robots");

  await press(page, "Garde");
  assert.equal(await question(page), "chien");
  for (const card of [12, 26, 40, 53, 54, 63]) await tap(card);
  await page.getByLabel("Chelem").check();
  // A refusal brings the question again, which must not undo the picks.
  await page.keyboard.type(`c${"!\n".repeat(5)}`);
  await page.getByText("Une limite du serveur").first().waitFor();
  await press(page, "Fermer");
  await press(page, "Écarter 6/6");
  assert.equal(await question(page), "poignee");
  assert.deepEqual(await visitor.heard("INFO_announce"), ["1", "CHELEM"]);
  await press(page, "Montrer 15 atouts");
  await page.getByText("présente une poignée", { exact: false }).first().waitFor();
  assert.equal((await cardsIn(page, "#centre")).length, 15);

  assert.equal(await question(page), "card");
  await tap(76);
  assert.equal((await cardsIn(page, "#hand")).length, 18, "a first touch only picks");
  await tap(76);
  await press(page, "Dernier pli");
  assert.deepEqual(await cardsIn(page, "#last-trick .winning"), [76]);
  assert.equal(
    await page.locator('#hand [data-card="13"]').getAttribute("aria-label"),
    "roi de trèfle",
  );
});

test("a trick stays to be seen, though the server has long moved on", async (t) => {
  const { open } = await site(t, ...SEED);
  const page = await open("/tarot#solo");
  await playUntil(page, "card", { bid: "Garde" });
  await press(page, "Menu");
  await page.getByLabel("Pace").selectOption("Normal");
  await page.keyboard.press("Escape");

  const counts = page.locator("#trick").evaluate((trick) => {
    /** @type {number[]} */
    const seen = [];
    const observer = new MutationObserver(() => seen.push(trick.childElementCount));
    observer.observe(trick, { childList: true });
    return new Promise((done) => setInterval(() => seen.includes(0) && done(seen), 50));
  });
  await page.locator(LEGAL).first().click(CORNER);
  assert.deepEqual((await counts).slice(0, 4), [1, 2, 3, 4]);
});

test("a void deal is dealt again unasked, the clock takes a turn, and a leaver stops the game", async (t) => {
  const { open, ports } = await site(t, ...SEED, "--turn-clock", "8");
  const page = await open("/tarot", { nick: "Ann" });
  const others = [];
  for (const request of ["create tarot 3 old", "join old"]) {
    const other = tcpPlayer(ports.tarot, `Telnet${others.length}`, request);
    t.after(other.close);
    await other.heard("INFO_live");
    others.push(other);
  }
  await press(page, "Join old");
  await press(page, "Pass");
  await page.locator("#centre").getByText("The cards are dealt again").waitFor();
  for (const other of others)
    await other.heard("ASK_play_again").then(() => other.send("SAY_play_again YES"));
  await page.locator("#summary", { hasText: "Deal 2" }).waitFor();

  await page.locator(".near .clock", { hasText: /\d/ }).waitFor();
  await page.locator("#log").getByText("Ann ran out of time").waitFor();
  others[0].close();
  await page.getByText("Telnet0 left, which stops the game").waitFor();
  await page.getByRole("button", { name: "Play against bots" }).waitFor();
});
