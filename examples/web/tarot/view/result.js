// The end of a deal: who won, by how much, and how the score comes about.

import { html } from "../../common/dom.js";
import { decimal, signed, words } from "../words/index.js";
import { cardImage, cardRow } from "./card.js";
import { sorted } from "./hand.js";

/** @import { Result, Working } from "../deal.js" */
/** @import { Table } from "../table.js" */

/** All the card points of a deck. */
const DECK_POINTS = 91;

/** @param {Table} table */
export function resultPanel(table) {
  const { result, working } = table.deal ?? {};
  if (!result || !working) return html("p", { class: "panel void" }, headline(table));
  const say = words();
  const attack = [working.taker, working.partner].flatMap((seat) =>
    seat === null ? [] : table.nicks[seat],
  );
  return html(
    "section",
    { class: "panel result", tabindex: 0, "aria-label": say.result },
    html(
      "header",
      {},
      html("h2", { class: result.made ? "gain" : "loss" }, headline(table)),
      html("p", { class: "quiet" }, attack.join(" & ")),
    ),
    gauge(result, working),
    workingTable(result, working),
    html(
      "ul",
      { class: "shares" },
      ...table.seats.map((seat) =>
        html(
          "li",
          { class: seat === table.me && "own" },
          html("bdi", {}, table.nicks[seat]),
          html("strong", { class: tone(result.scores[seat]) }, signed(result.scores[seat])),
          working.miseres[seat] !== 0 &&
            html("small", {}, `${say.tags.MISERE} ${signed(working.miseres[seat])}`),
        ),
      ),
    ),
    html(
      "figure",
      {},
      html("figcaption", { class: "quiet" }, say.aside),
      cardRow(sorted(result.aside).map((card) => cardImage(card))),
    ),
  );
}

/**
 * The outcome in one line.
 * @param {Table} table
 */
export function headline({ deal, nicks }) {
  const say = words();
  if (deal?.result && deal.working) {
    return say.outcome(say.bids[deal.result.contract], deal.result.made, deal.working.margin);
  }
  const isBid = deal?.bids.some(Boolean);
  return !deal || deal.petitSec === null || isBid
    ? say.allPassed
    : say.voidPetitSec(nicks[deal.petitSec] ?? "");
}

/** @param {number} score */
export function tone(score) {
  return score !== 0 && (score > 0 ? "gain" : "loss");
}

/**
 * @param {Result} result
 * @param {Working} working
 */
function gauge({ points, oudlers, made }, { target }) {
  const shares = { "--made": points / DECK_POINTS, "--target": target / DECK_POINTS };
  return html(
    "div",
    {},
    html("div", { class: `gauge ${made ? "gain" : "loss"}`, ...shares }),
    html("p", {}, words().pointsMade(decimal(points), target, oudlers)),
  );
}

/**
 * @param {Result} result
 * @param {Working} working
 */
function workingTable(result, working) {
  const say = words();
  const row = (/** @type {string} */ label, /** @type {number} */ value) =>
    html("tr", {}, html("th", { scope: "row" }, label), html("td", {}, signed(value)));
  const bonus = (/** @type {string} */ label, /** @type {number} */ value) =>
    value !== 0 && row(label, value);
  const base = Math.abs(working.contract) / working.multiplier - working.margin;
  return html(
    "table",
    { class: "working" },
    row(
      `${say.bids[result.contract]} (${base} + ${working.margin}) × ${working.multiplier}`,
      working.contract,
    ),
    bonus(say.tags.POIGNEE, working.poignees),
    bonus(say.petitAuBout, working.petitAuBout),
    bonus(say.tags.CHELEM, working.chelem),
    row(say.unit, working.unit),
  );
}
