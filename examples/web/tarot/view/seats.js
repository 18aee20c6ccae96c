// The people around the table.

import { byId, html, redraw, set, svg } from "../../common/dom.js";
import { signed, words } from "../words/index.js";
import { cardChip } from "./card.js";

/** @import { Table } from "../table.js" */
/** @import { Seat } from "../wire.js" */

/**
 * By the number of players, counter-clockwise from the bottom as tarot is played: where a player
 * sits, from -1 to 1 across the felt, then where their card lands, in cards from the middle.
 * @type {Record<number, number[][]>}
 */
const PLACES = {
  3: [
    [0, 1, 0, 0.52],
    [1, -0.6, 0.62, -0.52],
    [-1, -0.6, -0.62, -0.52],
  ],
  4: [
    [0, 1, 0, 0.53],
    [1, 0, 1.08, 0],
    [0, -1, 0, -0.53],
    [-1, 0, -1.08, 0],
  ],
  5: [
    [0, 1, 0, 0.55],
    [1, 0.3, 1.08, 0.5],
    [0.6, -1, 0.56, -0.54],
    [-0.6, -1, -0.56, -0.54],
    [-1, 0.3, -1.08, 0.5],
  ],
};
/** The clock shows only when it starts to matter. */
const HURRY_SECONDS = 30;

const seats = byId("seats");

/**
 * @param {Table} table
 * @param {Seat} seat
 */
export function placeOf({ players, me }, seat) {
  const [x, y, cardX, cardY] = PLACES[players][(seat - (me ?? 0) + players) % players];
  return { "--x": x, "--y": y, "--card-x": cardX, "--card-y": cardY };
}

/** @param {Seat} seat */
export function seatElement(seat) {
  return /** @type {HTMLElement | undefined} */ (seats.children[seat]);
}

/** @param {Table} table */
export function drawSeats(table) {
  const { deal } = table;
  redraw(seats, [table.id, table.players, table.me], () =>
    table.seats.map((seat) => html("li", { class: "seat", ...placeOf(table, seat) })),
  );
  for (const seat of table.seats) {
    const element = /** @type {HTMLElement} */ (seatElement(seat));
    const facts = factsOf(table, seat);
    element.classList.toggle("aside", Math.abs(placeOf(table, seat)["--y"]) < 1);
    element.classList.toggle("near", seat === (table.me ?? 0));
    element.classList.toggle("turn", deal?.turn === seat && !deal.result);
    element.classList.toggle("attack", deal?.taker === seat || deal?.partner === seat);
    set(element, { "data-holder": facts.holder ?? "FREE", "--hue": 20 + 67 * seat });
    redraw(element, facts, () => portrait(facts));
  }
  drawClock(table);
}

/** @param {Table} table */
export function drawClock({ seats: all, deal, turnTime, turnStart }) {
  const left = Math.ceil((turnStart + (turnTime ?? Infinity) - performance.now()) / 1000);
  for (const seat of all) {
    const clock = seatElement(seat)?.querySelector(".clock");
    const shows = deal?.turn === seat && !deal.result && left <= HURRY_SECONDS;
    if (clock) clock.textContent = shows ? `${Math.max(0, left)}` : "";
  }
}

/**
 * @param {Table} table
 * @param {Seat} seat
 */
function factsOf({ nicks, holders, totals, deal }, seat) {
  const isTaker = deal?.taker === seat;
  return {
    nick: nicks[seat],
    holder: holders[seat],
    total: deal ? totals[seat] : null,
    deals: deal?.dealer === seat,
    tricks: deal?.tricksWon[seat] ?? 0,
    bid: isTaker ? deal.contract : deal?.taker === null ? deal.bids[seat] : null,
    called: isTaker ? deal.called : null,
    tags: [
      ...(deal?.partner === seat ? ["PARTNER"] : []),
      ...(deal?.announced[seat] ?? []),
      ...(holders[seat] === "AWAY" ? ["AWAY"] : []),
    ],
  };
}

/** @param {ReturnType<typeof factsOf>} facts */
function portrait({ nick, holder, total, deals, tricks, bid, called, tags }) {
  const say = words();
  const robot = svg("svg", { viewBox: "0 0 24 24" }, svg("use", { href: "#icon-bot" }));
  const likeness = holder === "BOT" ? robot : [...(nick ?? "+")][0].toUpperCase();
  const labelled = (/** @type {string} */ label) => ({
    role: "img",
    "aria-label": label,
    title: label,
  });
  return [
    html(
      "span",
      { class: "avatar" },
      html("span", { "aria-hidden": "true" }, likeness),
      deals && html("span", { class: "dealer", ...labelled(say.dealer) }, "D"),
      html("span", { class: "clock", role: "timer" }),
    ),
    html(
      "span",
      { class: "who" },
      html("bdi", { class: "nick", title: nick }, nick ?? say.freeSeat),
      html(
        "span",
        { class: "counts" },
        total !== null && html("span", { title: say.total }, signed(total)),
        tricks > 0 && html("span", { class: "tricks", ...labelled(say.tricks(tricks)) }, tricks),
      ),
    ),
    html(
      "span",
      { class: "tags" },
      bid &&
        html(
          "span",
          { class: "tag", "data-tag": bid },
          say.bids[bid],
          called !== null && cardChip(called),
        ),
      ...tags.map((tag) => html("span", { class: "tag", "data-tag": tag }, say.tags[tag])),
    ),
  ];
}
