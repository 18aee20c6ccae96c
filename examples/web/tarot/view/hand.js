// The player's hand: sorted, fanned in one row or two, with the cards that may be picked raised.

import { byId, redraw, set } from "../../common/dom.js";
import { settings } from "../settings.js";
import { describe } from "../wire.js";
import { cardButton } from "./card.js";

/** @import { Scene } from "../main.js" */
/** @import { Card } from "../wire.js" */

/** Black and red alternate. */
const SUIT_ORDER = ["excuse", "trumps", "spades", "hearts", "clubs", "diamonds"];

const hand = byId("hand");
hand.onkeydown = moveFocus;

/** @param {Scene} scene */
export function drawHand(scene) {
  const { table, choice } = scene;
  const topic = choice.question?.topic ?? "";
  const offered = topic === "call" ? [] : choice.offered;
  // A poignée may show trumps that were discarded.
  const cards = sorted([...new Set([...(table.deal?.hand ?? []), ...offered])]);
  hand.hidden = table.me === null || !table.deal || table.deal.working !== null;
  hand.dataset.topic = offered.length > 0 ? topic : "";

  redraw(hand, [table.id, table.deal?.number], () => []);
  const elements = reconcile(cards);
  const current = elements.find((element) => element === document.activeElement);
  const stop =
    current ??
    elements[
      Math.max(
        0,
        cards.findIndex((card) => offered.includes(card)),
      )
    ];
  cards.forEach((card, at) => {
    const isOffered = offered.includes(card);
    elements[at].classList.toggle("picked", isOffered && choice.picked.has(card));
    elements[at].classList.toggle("fresh", topic === "chien" && !!table.deal?.chien.includes(card));
    set(elements[at], {
      "aria-disabled": `${!isOffered}`,
      "aria-pressed": isOffered && topic !== "card" && `${choice.picked.has(card)}`,
      tabindex: elements[at] === stop ? 0 : -1,
      onclick: (/** @type {PointerEvent} */ event) => isOffered && press(scene, card, event),
    });
  });
  arrange(cards, elements);
}

/**
 * Highest first, suit by suit.
 * @param {Card[]} cards
 */
export function sorted(cards) {
  const suit = (/** @type {Card} */ card) => SUIT_ORDER.indexOf(describe(card).suit);
  return cards.toSorted((a, b) => suit(a) - suit(b) || b - a);
}

/**
 * @param {Scene} scene
 * @param {Card} card
 * @param {PointerEvent} event
 */
function press({ choice, changed }, card, event) {
  // A finger is wider than the edge of a card, so its first touch only picks.
  const isUnsure = event.pointerType === "touch" && !settings.oneTap && choice.offered.length > 1;
  if (choice.question?.topic === "card" && (!isUnsure || choice.picked.has(card)))
    choice.submit([card]);
  else choice.toggle(card);
  changed();
}

/**
 * The element of each card. Those that stay are kept, so that they slide and hold their focus.
 * @param {Card[]} cards
 */
function reconcile(cards) {
  const kept = new Map(buttons().map((element) => [Number(element.dataset.card), element]));
  for (const [card, element] of kept) if (!cards.includes(card)) element.remove();
  return cards.map((card, at) => {
    const element = kept.get(card) ?? cardButton(card);
    if (hand.children[at] !== element) hand.insertBefore(element, hand.children[at] ?? null);
    return element;
  });
}

/**
 * @param {Card[]} cards
 * @param {HTMLElement[]} elements
 */
function arrange(cards, elements) {
  if (hand.hidden || elements.length === 0) return;
  const edge = Number(getComputedStyle(hand).getPropertyValue("--least-edge"));
  const fits = 1 + (hand.clientWidth / elements[0].offsetWidth - 1) / edge;
  const behind = cards.length > fits ? rowBreak(cards, fits) : 0;
  elements.forEach((element, at) => {
    const [first, last] = at < behind ? [0, behind - 1] : [behind, cards.length - 1];
    set(element, {
      "--at": at,
      "--from-middle": at - (first + last) / 2,
      "--gaps": Math.max(1, last - first),
      "--behind": Number(at < behind),
    });
  });
}

/**
 * Where the second row starts: between two suits if both rows then fit, or else in the middle.
 * @param {Card[]} cards
 * @param {number} fits
 */
function rowBreak(cards, fits) {
  const longerRow = (/** @type {number} */ at) => Math.max(at, cards.length - at);
  const breaks = [...cards.keys()].filter(
    (at) => longerRow(at) <= fits && describe(cards[at]).suit !== describe(cards[at - 1]).suit,
  );
  return breaks.sort((a, b) => longerRow(a) - longerRow(b))[0] ?? Math.ceil(cards.length / 2);
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const all = buttons();
  // Left and right keep to the cards on offer; up and down read through the whole hand.
  const offered = all.filter((card) => card.ariaDisabled === "false" || card === event.target);
  const ring = /Up|Down/.test(event.key) || !hand.dataset.topic ? all : offered;
  const at = ring.findIndex((card) => card === event.target);
  const steps = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1 };
  const to = { ...steps, Home: 0, End: -1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  const next = ring.at(to % ring.length);
  for (const card of all) card.tabIndex = card === next ? 0 : -1;
  next?.focus();
}

function buttons() {
  return [...hand.querySelectorAll("button")];
}
