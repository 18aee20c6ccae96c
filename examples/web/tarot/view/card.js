// The faces of the cards, put together from the drawings in deck.svg.

import { html, redraw, svg } from "../../common/dom.js";
import { describe } from "../wire.js";
import { cardName, words } from "../words/index.js";

/** @import { Properties } from "../../common/dom.js" */
/** @import { Card } from "../wire.js" */

const UPSIDE_DOWN = "rotate(180 50 88)";
const COURTS = ["jack", "knight", "queen", "king"];
/** The king of spades, the queen of hearts, the petit, the 21 and the Excuse. */
const SHOWCASE = [27, 40, 56, 76, 77];
/** For each rank, the heights of its pairs of pips, then those of its pips in the middle. */
const PIPS = [
  [[], [88]],
  [[], [56, 120]],
  [[], [44, 88, 132]],
  [[58, 118], []],
  [[52, 124], [88]],
  [[44, 88, 132], []],
  [[36, 88, 140], [62]],
  [
    [36, 88, 140],
    [62, 114],
  ],
  [[32, 66, 110, 144], [88]],
  [
    [30, 72, 104, 146],
    [51, 125],
  ],
];

/** Puts the drawings into the page: the security policy lets no `use` reach into another file. */
export async function loadDeck() {
  const response = await fetch(new URL("../deck.svg", import.meta.url));
  // A proxy may send a page of its own, with any status.
  if (!response.headers.get("Content-Type")?.startsWith("image/svg+xml"))
    throw new Error(`the deck did not load: status ${response.status}`);
  const deck = new DOMParser().parseFromString(await response.text(), "image/svg+xml");
  document.body.append(deck.documentElement);
}

/**
 * A card to look at.
 * @param {Card} card
 * @param {Properties} properties
 */
export function cardImage(card, properties = {}) {
  return html("span", { role: "img", ...identity(card), ...properties }, face(card));
}

/**
 * A card to press.
 * @param {Card} card
 * @param {Properties} properties
 */
export function cardButton(card, properties = {}) {
  return html("button", { type: "button", ...identity(card), ...properties }, face(card));
}

export function cardBack() {
  return html("span", { class: "card" }, svg("svg", { viewBox: "0 0 100 176" }, use("back")));
}

/**
 * Cards side by side, overlapping as far as they must.
 * @param {HTMLElement[]} cards
 */
export function cardRow(cards) {
  return html("div", { class: "cards", "--count": cards.length }, ...cards);
}

/**
 * Fans a few fine cards out in an element.
 * @param {HTMLElement} element
 */
export function drawShowcase(element) {
  redraw(element, null, () => SHOWCASE.map((card, at) => cardImage(card, { "--at": at - 2 })));
}

/**
 * A suit card's letter and sign, to stand in a line of text.
 * @param {Card} card
 */
export function cardChip(card) {
  const { suit, rank } = describe(card);
  const sign = svg("svg", { viewBox: "-11 -11 22 22" }, use(suit));
  const properties = { class: `chip ${suit}`, role: "img", "aria-label": cardName(card) };
  return html("span", properties, letter(rank), sign);
}

/** @param {Card} card */
function identity(card) {
  return { class: "card", "data-card": card, "aria-label": cardName(card) };
}

/** @param {Card} card */
function face(card) {
  const { suit, rank } = describe(card);
  const isTrump = suit === "trumps" || suit === "excuse";
  const parts = isTrump ? trumpFace(rank) : suitFace(suit, rank);
  const isGilded = isTrump && [0, 1, 21].includes(rank);
  const look = isTrump ? `trumps hour-${Math.ceil(rank / 3)} ${isGilded ? "oudler" : ""}` : suit;
  return svg("svg", { viewBox: "0 0 100 176", class: look, "aria-hidden": "true" }, ...parts);
}

/**
 * @param {string} suit
 * @param {number} rank
 */
function suitFace(suit, rank) {
  const corner = () => [index(letter(rank)), use(suit, "translate(16.5 47) scale(1.05)")];
  if (rank > 10)
    return [...bothWays(() => [use(COURTS[rank - 11])]), use("sash"), ...bothWays(corner)];

  const [pairs, singles] = PIPS[rank - 1];
  const size = rank === 1 ? 1.8 : rank < 4 ? 1.25 : 0.8;
  const pip = (/** @type {number} */ x, /** @type {number} */ y) =>
    use(suit, `translate(${x} ${y}) scale(${y > 88 ? -size : size})`);
  const pips = [
    ...pairs.flatMap((y) => [pip(41, y), pip(59, y)]),
    ...singles.map((y) => pip(50, y)),
  ];
  return [use("frame"), ...pips, ...bothWays(corner)];
}

/** @param {number} rank 0 for the Excuse */
function trumpFace(rank) {
  const band = () => [
    use("band"),
    rank ? index(`${rank}`) : use("star", "translate(18 21) scale(1.3)"),
  ];
  return [
    use(rank ? "landscape" : "stage"),
    use(`trump-${rank}`, "translate(50 122)"),
    ...bothWays(band),
    use("edge"),
  ];
}

/** @param {() => SVGElement[]} half */
function bothWays(half) {
  return [...half(), svg("g", { transform: UPSIDE_DOWN }, ...half())];
}

/** @param {string} text */
function index(text) {
  const squeeze = text.length > 1 && { textLength: 27, lengthAdjust: "spacingAndGlyphs" };
  return svg("text", { x: 18, y: 30, ...squeeze }, text);
}

/** @param {number} rank */
function letter(rank) {
  return rank > 10 ? words().courtLetters[rank - 11] : `${rank}`;
}

/**
 * @param {string} id
 * @param {string} [transform]
 */
function use(id, transform) {
  return svg("use", { href: `#art-${id}`, transform });
}
