// The trick in the middle: cards fly in from whoever plays them, and away to whoever wins them.

import { byId, redraw } from "../../common/dom.js";
import { settings } from "../settings.js";
import { cardName } from "../words/index.js";
import { cardImage } from "./card.js";
import { placeOf, seatElement } from "./seats.js";

/** @import { Table } from "../table.js" */
/** @import { Card } from "../wire.js" */

const FLIGHT_MS = 320;

const trick = byId("trick");
const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");
/** @type {Map<Card, HTMLElement>} */
const lying = new Map();
/** @type {Table | null} */
let drawnTable = null;

/**
 * Call it before the hand is drawn, so that a card can leave from its place there.
 * @param {Table} table
 */
export function drawTrick(table) {
  const { deal } = table;
  const isArrival = table !== drawnTable;
  drawnTable = table;
  if (redraw(trick, [table.id, table.me], () => [])) lying.clear();

  for (const [card, element] of lying) {
    if (deal?.trick.includes(card)) continue;
    lying.delete(card);
    element.ariaHidden = "true";
    const winner = deal?.lastTrick && !isArrival ? seatElement(deal.lastTrick.winner) : null;
    fly(element, winner, "away").then(() => element.remove());
  }
  deal?.trick.forEach((card, seat) => {
    if (card === null) return;
    if (!lying.has(card)) {
      const label = `${table.nicks[seat]}: ${cardName(card)}`;
      const tilt = ((card * 7) % 9) - 4;
      const element = cardImage(card, {
        ...placeOf(table, seat),
        "--tilt": tilt,
        "aria-label": label,
      });
      lying.set(card, trick.appendChild(element));
      const from = byId("hand").querySelector(`[data-card="${card}"]`) ?? seatElement(seat);
      fly(element, isArrival ? null : from, "in");
    }
    lying.get(card)?.classList.toggle("winning", deal.winner === seat);
  });
}

/**
 * @param {HTMLElement} card
 * @param {Element | null | undefined} place with none, there is no flight
 * @param {"in" | "away"} way
 */
async function fly(card, place, way) {
  if (!place || prefersStillness.matches || settings.pace === 0) return;
  const [here, there] = [card.getBoundingClientRect(), place.getBoundingClientRect()];
  const x = there.x + there.width / 2 - (here.x + here.width / 2);
  const y = there.y + there.height / 2 - (here.y + here.height / 2);
  const isCard = place.matches(".card");
  const far = { translate: `${x}px ${y}px`, scale: isCard ? 1.1 : 0.4, opacity: isCard ? 1 : 0 };
  const timing = { duration: FLIGHT_MS, easing: way === "in" ? "ease-out" : "ease-in" };
  await card.animate([{ ...far, offset: way === "in" ? 0 : 1 }], timing).finished;
}
