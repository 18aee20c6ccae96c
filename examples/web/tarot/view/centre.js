// What takes the middle of the felt besides a trick: the invitation, cards shown, and the result.

import { button, byId, html, redraw } from "../../common/dom.js";
import { words } from "../words/index.js";
import { cardBack, cardButton, cardImage, cardRow } from "./card.js";
import { sorted } from "./hand.js";
import { resultPanel } from "./result.js";

/** @import { Scene } from "../main.js" */
/** @import { Spread } from "../deal.js" */
/** @import { Table } from "../table.js" */

const centre = byId("centre");

/** @param {Scene} scene */
export function drawCentre(scene) {
  const { table, choice } = scene;
  const { deal } = table;
  byId("felt").classList.toggle("over", !!deal?.result && !deal.result.isVoid);
  if (!deal) {
    redraw(centre, [table.id, table.me], () => [invitation(scene)]);
  } else if (deal.result) {
    redraw(centre, [deal.number, deal.result, table.nicks], () => [resultPanel(table)]);
  } else if (choice.question?.topic === "call") {
    redraw(centre, [choice.offered, [...choice.picked]], () => [callableCards(scene)]);
  } else if (["", "bid", "call"].includes(deal.topic) && !deal.spread) {
    redraw(centre, table.chienSize, () => [faceDown(table.chienSize)]);
  } else {
    // One's own poignée must not hide the trick that one is to play to.
    const isInTheWay = choice.question && deal.trick.some((card) => card !== null);
    const shown = isInTheWay ? null : deal.spread;
    redraw(centre, shown, () => [shown && spread(table, shown)]);
  }
}

/**
 * A link to this table, and a button that copies it.
 * @param {Table} table
 * @param {"join" | "watch"} purpose
 */
export function shareLink(table, purpose) {
  const value = new URL(`#${new URLSearchParams({ [purpose]: table.id })}`, location.href).href;
  const field = html("input", { type: "text", readonly: true, value, "aria-label": words().link });
  const copy = button(words().copy, async () => {
    field.select();
    // Plain HTTP has no clipboard; the link is then left selected.
    if (!isSecureContext) return;
    await navigator.clipboard.writeText(value);
    copy.textContent = words().copied;
  });
  return html("div", { class: "row" }, field, copy);
}

/** @param {Scene} scene */
function invitation({ table, session }) {
  const canStart = table.kind === "casual" && table.me !== null;
  return html(
    "section",
    { class: "panel invitation" },
    html("h2", {}, words().waitingForPlayers),
    html("p", { class: "quiet" }, words().sendLink),
    shareLink(table, "join"),
    canStart && button(words().startWithBots, () => session.send("SAY_bots"), { class: "primary" }),
  );
}

/** @param {Scene} scene */
function callableCards({ choice }) {
  const cards = sorted(choice.offered).map((card) => {
    const element = cardButton(card, { onclick: () => choice.submit([card]) });
    element.classList.toggle("picked", choice.picked.has(card));
    return element;
  });
  return html("div", { class: "spread" }, cardRow(cards));
}

/** @param {number} length */
function faceDown(length) {
  return html(
    "div",
    { class: "face-down", "aria-hidden": "true" },
    cardRow(Array.from({ length }, cardBack)),
  );
}

/**
 * @param {Table} table
 * @param {Spread} shown
 */
function spread({ nicks }, { kind, seat, cards }) {
  return html(
    "figure",
    { class: "spread" },
    html("figcaption", {}, words().spreads[kind](nicks[seat ?? 0] ?? "")),
    cardRow(sorted(cards).map((card) => cardImage(card))),
  );
}
