// What surrounds the felt: the state of the link, the deal in brief, the sheet, the last trick, the rules.

import { button, byId, html, redraw, typed } from "../../common/dom.js";
import { language } from "../../common/language.js";
import { signed, words } from "../words/index.js";
import { RULES } from "../words/rules.js";
import { cardImage } from "./card.js";
import { shareLink } from "./centre.js";
import { tone } from "./result.js";

/** @import { Session } from "../session.js" */
/** @import { Row, Table } from "../table.js" */

/** @param {Session} session */
export function drawStatus(session) {
  const { status } = session;
  redraw(byId("status"), status, () => {
    if (status === "lost") return [words().reconnecting];
    return status === "replaced"
      ? [words().replaced, button(words().playHere, () => session.reclaim())]
      : [];
  });
}

/** @param {Table | null} table */
export function drawSummary(table) {
  const { deal } = table ?? {};
  const say = words();
  const parts = [
    table?.me === null && say.watching,
    deal && say.deal(deal.number),
    deal && deal.taker !== null && `${say.bids[deal.contract]} · ${table?.nicks[deal.taker]}`,
  ];
  redraw(byId("summary"), parts, () => parts.map((part) => part && html("span", {}, part)));
  redraw(byId("share"), table?.id, () => (table ? [say.watchLink, shareLink(table, "watch")] : []));
}

/** @param {Table} table */
export function drawSheet(table) {
  const { seats, nicks, totals, sheet } = table;
  const body = byId("sheet-body");
  const isRedrawn = redraw(body, [table.id, nicks, totals, sheet.length], () => [
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          html("td"),
          ...seats.map((seat) =>
            html("th", { scope: "col", title: nicks[seat] }, nicks[seat] ?? "–"),
          ),
        ),
      ),
      html("tbody", {}, ...sheet.map((row) => sheetRow(table, row))),
      html(
        "tfoot",
        {},
        html(
          "tr",
          {},
          html("th", { scope: "row" }, words().total),
          ...seats.map((seat) => html("td", { class: tone(totals[seat]) }, signed(totals[seat]))),
        ),
      ),
    ),
  ]);
  if (isRedrawn) body.scrollTop = body.scrollHeight;
}

/** @param {Table} table */
export function drawLastTrick({ deal, seats, nicks, players }) {
  const last = deal?.lastTrick;
  typed("show-last-trick", HTMLButtonElement).disabled = !last;
  redraw(byId("last-trick-body"), last, () => {
    if (!last) return [];
    return seats.map((step) => {
      const seat = (last.leader + step) % players;
      const isWinner = seat === last.winner;
      return html(
        "figure",
        { class: isWinner && "winning" },
        cardImage(last.cards[seat] ?? 0),
        html(
          "figcaption",
          {},
          nicks[seat],
          isWinner && html("span", { class: "spoken" }, ` (${words().winner})`),
        ),
      );
    });
  });
}

export function drawRules() {
  redraw(byId("rules-body"), null, () =>
    RULES[language].flatMap(([title, ...paragraphs]) => [
      html("h3", {}, title),
      ...paragraphs.map((paragraph) => html("p", {}, paragraph)),
    ]),
  );
}

/**
 * @param {Table} table
 * @param {Row} row
 */
function sheetRow({ seats }, row) {
  const say = words();
  const contract = html("abbr", { title: say.bids[row.contract] }, say.shortBids[row.contract]);
  const side = (/** @type {number} */ seat) =>
    seat === row.taker ? "taker" : seat === row.partner && "partner";
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, `${row.deal} `, contract),
    ...seats.map((seat) =>
      html(
        "td",
        { "data-side": side(seat), class: tone(row.scores[seat]) },
        signed(row.scores[seat]),
      ),
    ),
  );
}
