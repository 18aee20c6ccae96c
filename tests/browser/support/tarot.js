// Playing tarot: through the page as a person would, and over TCP.

import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { PATIENCE_MS } from "./browser.js";

/** @import { Page } from "playwright-core" */

export const LEGAL = '#hand [aria-disabled="false"]';
/** A card's corner, which its neighbours never cover. */
export const CORNER = { position: { x: 12, y: 25 } };

/**
 * Waits until the page asks something, and returns the topic.
 * @param {Page} page
 */
export async function question(page) {
  const prompt = page.locator('#prompt[data-topic]:not([data-topic=""])');
  return /** @type {string} */ (await prompt.getAttribute("data-topic"));
}

/**
 * Answers by the keyboard until a question has the topic `last`, and returns the cards played.
 * @param {Page} page
 * @param {string} last
 * @param {{bid?: string, cards?: number}} plan the bid to make if it is free; a most of cards
 */
export async function playUntil(page, last, { bid = "Pass", cards = Infinity } = {}) {
  const played = [];
  for (let topic; (topic = await question(page)) !== last && played.length < cards;) {
    if (topic === "bid") {
      const wanted = page.getByRole("button", { name: bid, exact: true });
      await ((await wanted.isEnabled()) ? wanted : page.locator("#actions button").first()).press(
        "Enter",
      );
    } else if (topic === "card") {
      const card = page.locator(LEGAL).first();
      played.push(Number(await card.getAttribute("data-card")));
      await card.press("Enter");
    } else if (topic === "call") {
      await page.locator("#centre button").first().press("Enter");
    } else {
      if (topic === "chien") await page.locator("#hint").press("Enter");
      await page.locator("#actions .primary:enabled").press("Enter");
    }
  }
  return played;
}

/**
 * The cards that `selector` holds, in the order shown.
 * @param {Page} page
 * @param {string} selector
 */
export function cardsIn(page, selector) {
  const cards = page.locator(`${selector} .card`);
  return cards.evaluateAll((all) => all.map((card) => Number(card.dataset.card)));
}

/**
 * A client that knows no rules: it passes, and takes the first choice of everything else.
 * @param {number} port
 * @param {string} nick
 * @param {string} request the words after `SAY_game`
 */
export function tcpPlayer(port, nick, request) {
  const socket = connect(port, "127.0.0.1").setNoDelay();
  const send = (/** @type {string} */ line) => void socket.write(`${line}\n`);
  const lines = createInterface(socket);
  /** The words of the latest line of each name. @type {Map<string, string[]>} */
  const latest = new Map();
  lines.on("line", (line) => {
    const [name, ...args] = line.split(" ");
    latest.set(name, args);
    if (name === "ASK_bid") send("SAY_bid PASSE");
    if (name === "ASK_announce") send("SAY_announce NONE");
    if (name === "ASK_card") send(`SAY_card ${latest.get("INFO_choices")?.[0]}`);
  });
  send(`SAY_nick ${nick}\nSAY_game ${request}`);

  /** The words of the latest line of that name, once there is one. @param {string} name */
  async function heard(name) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (!latest.has(name)) await once(lines, "line", { signal });
    return /** @type {string[]} */ (latest.get(name));
  }
  return { send, heard, close: () => void socket.destroy() };
}
