// The seats that this browser can take back. A table waits for weeks, so a game played meanwhile
// must not cost the way back to it.

import { lasting, perTab } from "../common/store.js";

/**
 * A table, and the words of the `SAY_game` that lead back to it.
 * @typedef {{id: string, request: string}} Seat
 */

const MAX_SEATS = 200;

/** The latest first. */
export function savedSeats() {
  return (lasting.get("seat")?.split("\n") ?? []).map(parseSeat);
}

/** The seat that a reload of this tab returns to. */
export function tabSeat() {
  const request = perTab.get("seat");
  return request === null ? null : parseSeat(request);
}

/** @param {string} request */
export function keepSeat(request) {
  perTab.set("seat", request);
  // Two tables may have one id, so only the token tells seats apart.
  const others = savedSeats().filter((seat) => seat.request !== request);
  save([parseSeat(request), ...others].slice(0, MAX_SEATS));
}

export function leaveTabSeat() {
  perTab.set("seat", null);
}

/** @param {string | null} request */
export function forgetSeat(request) {
  save(savedSeats().filter((seat) => seat.request !== request));
}

/**
 * @param {string} request
 * @returns {Seat}
 */
function parseSeat(request) {
  return { id: request.split(" ")[1], request };
}

/** @param {Seat[]} seats */
function save(seats) {
  lasting.set("seat", seats.map(({ request }) => request).join("\n") || null);
}
