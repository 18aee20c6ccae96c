// The tarot page: joins the session to the views.

import { byId, isTyping } from "../common/dom.js";
import { translatePage } from "../common/language.js";
import { Choice } from "./choice.js";
import { tabSeat } from "./saved-seats.js";
import { Session } from "./session.js";
import { createRequest, settings } from "./settings.js";
import { loadDeck } from "./view/card.js";
import { drawCentre } from "./view/centre.js";
import { drawHand } from "./view/hand.js";
import { Journal } from "./view/journal.js";
import { Lobby } from "./view/lobby.js";
import { drawLastTrick, drawRules, drawSheet, drawStatus, drawSummary } from "./view/panels.js";
import { drawPrompt } from "./view/prompt.js";
import { drawClock, drawSeats } from "./view/seats.js";
import { drawTrick } from "./view/trick.js";
import { dictionaries, words } from "./words/index.js";

/** @import { Table } from "./table.js" */
/** @import { Line } from "./wire.js" */

/**
 * What a view of the table needs.
 * @typedef {object} Scene
 * @property {Session} session
 * @property {Table} table
 * @property {Choice} choice
 * @property {() => void} changed
 */

/** The control that each key presses. @type {Record<string, string>} */
const SHORTCUTS = { h: "hint", l: "show-last-trick", s: "show-sheet", r: "show-rules" };

await loadDeck();

let drawing = false;
const session = new Session({ heard, changed });
const choice = new Choice(session);
const journal = new Journal(session);
const lobby = new Lobby(session);

translatePage(dictionaries, changed);
followAddress();
changed();

addEventListener("hashchange", () => location.reload());
addEventListener("resize", changed);
addEventListener("input", changed);
addEventListener("keydown", pressShortcut);
addEventListener("beforeunload", (event) => leavingStopsGame() && event.preventDefault());
setInterval(() => session.table && drawClock(session.table), 1000);
byId("leave").onclick = () => {
  if (leavingStopsGame() && !confirm(words().confirmLeave)) return;
  byId("menu").hidePopover();
  session.leave();
};

/** Does what the address asks: `#solo`, `#join=ID` or `#watch=ID`. */
function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const [join, watch, seat] = [address.get("join"), address.get("watch"), tabSeat()];
  if (seat && seat.id === join) session.enter(settings.nick, seat.request);
  else if (join) lobby.invite(join);
  else if (watch) lobby.go("watch", watch);
  else if (address.has("solo")) session.enter(settings.nick, createRequest("solo"));
}

/** @param {Line} line */
function heard(line) {
  journal.hear(line);
  lobby.hear(line);
}

/** Draws once for all that changes in one task. */
function changed() {
  if (drawing) return;
  drawing = true;
  queueMicrotask(() => {
    drawing = false;
    draw();
  });
}

function draw() {
  const { table } = session;
  session.pacer.scale = settings.pace;
  document.body.classList.toggle("seated", table !== null);
  byId("lobby").hidden = table !== null;
  byId("table").hidden = table === null;
  drawStatus(session);
  drawRules();
  drawSummary(table);
  if (table) choice.follow(table);
  document.title = (table?.question ? `● ${words().yourTurn} · ` : "") + words().title;
  if (!table) lobby.draw();
  // A catch-up is drawn once, when it is complete.
  if (table && (table.live || session.status !== "open"))
    drawTable({ session, table, choice, changed });
}

/** @param {Scene} scene */
function drawTable(scene) {
  drawSeats(scene.table);
  drawTrick(scene.table);
  drawCentre(scene);
  drawHand(scene);
  drawPrompt(scene);
  drawSheet(scene.table);
  drawLastTrick(scene.table);
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  if (!session.table || isTyping(event)) return;
  const key = event.key.toLowerCase();
  if (key === "c") journal.focusChat();
  else if (key === "t") journal.speakTrick();
  else if (key in SHORTCUTS) document.getElementById(SHORTCUTS[key])?.click();
  else return;
  event.preventDefault();
}

/** A table of the original kind keeps no seat. */
function leavingStopsGame() {
  const { table } = session;
  return table?.kind === "tarot" && table.me !== null && table.deal !== null;
}
