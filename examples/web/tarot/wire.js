// The words of the protocol in docs/tarot-wire.md. A seat is a place less one, so an array index.

/** @typedef {number} Card */
/** @typedef {number} Seat */

/**
 * @typedef {object} Line
 * @property {string} name
 * @property {string[]} args
 * @property {number} at when it arrived, by `performance.now()`
 */

/**
 * @typedef {object} Listing
 * @property {string} id
 * @property {string} kind
 * @property {number} seated
 * @property {number} players
 */

export const EXCUSE = 77;
export const SUITS = /** @type {const} */ (["clubs", "spades", "hearts", "diamonds"]);

/**
 * @param {string} text
 * @returns {Line}
 */
export function parseLine(text) {
  const [name, ...args] = text.trimEnd().split(" ");
  return { name, args, at: performance.now() };
}

/**
 * @param {string} word
 * @returns {Listing}
 */
export function parseListing(word) {
  const [id, kind, seats] = word.split(":");
  const [seated, players] = seats.split("/").map(Number);
  return { id, kind, seated, players };
}

/** @param {string} word */
export function slot(word) {
  return word === "-" ? null : word;
}

/** @param {string} word */
export function numberSlot(word) {
  return word === "-" ? null : Number(word);
}

/** @param {string} word */
export function seatSlot(word) {
  return word === "-" ? null : Number(word) - 1;
}

/** @param {string[]} args */
export function cardList(args) {
  return args.filter(slot).map(Number);
}

/**
 * The next five words, as a number for each seat.
 * @param {string[]} args
 */
export function scores(args) {
  return args.slice(0, 5).map((word) => numberSlot(word) ?? 0);
}

/**
 * A card's suit, and its rank from 1: up to 14 for a king, or 21 in trumps.
 * @param {Card} card
 * @returns {{suit: typeof SUITS[number] | "trumps" | "excuse", rank: number}}
 */
export function describe(card) {
  if (card === EXCUSE) return { suit: "excuse", rank: 0 };
  if (card >= 56) return { suit: "trumps", rank: card - 55 };
  return { suit: SUITS[Math.floor(card / 14)], rank: (card % 14) + 1 };
}

/**
 * What someone typed, as a nick or a table's id: one word of at most 32 characters, or nothing.
 * It drops the invisible characters that pasting brings along, which the server would refuse.
 * @param {string} text
 */
export function asName(text) {
  const word = text
    .replace(/[\u200b\u200e\u200f\u2060\ufeff]/g, "")
    .normalize()
    .trim()
    .replace(/[\s:\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, "_");
  return [...(slot(word) ?? "")].slice(0, 32).join("");
}
