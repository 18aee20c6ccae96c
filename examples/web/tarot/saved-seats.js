// The seats that this browser can take back. A table waits for weeks, so a game played meanwhile
// must not cost the way back to it.

import { lasting, perTab } from "../common/store.js";

/**
 * @typedef {object} Seat
 * @property {string} id its table's
 * @property {string} request the words of the `SAY_game` that lead back to it
 * @property {number} time when it was last taken, in milliseconds since 1970; 0 if unknown
 * @property {string[]} nicks who sat at the table; none for a game against bots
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

/**
 * @param {string} request
 * @param {string[]} nicks
 */
export function keepSeat(request, nicks) {
  perTab.set("seat", request);
  // Two tables may have one id, so only the token tells seats apart.
  const others = savedSeats().filter((seat) => seat.request !== request);
  save([{ ...parseSeat(request), time: Date.now(), nicks }, ...others].slice(0, MAX_SEATS));
}

export function leaveTabSeat() {
  perTab.set("seat", null);
}

/** @param {string | null} request */
export function forgetSeat(request) {
  save(savedSeats().filter((seat) => seat.request !== request));
}

/**
 * @param {string} line
 * @returns {Seat}
 */
function parseSeat(line) {
  const [request, time = 0, ...nicks] = line.split("\t");
  return { id: request.split(" ")[1], request, time: Number(time), nicks };
}

/** @param {Seat[]} seats */
function save(seats) {
  const lines = seats.map(({ request, time, nicks }) => [request, time, ...nicks].join("\t"));
  lasting.set("seat", lines.join("\n") || null);
}
