// The demo world's page: the frame loop, and what is written around the canvas.

import { byId, html, isTyping, redraw, set, typed } from "../common/dom.js";
import { language, translatePage } from "../common/language.js";
import { lasting } from "../common/store.js";
import { Game, nameOf, scoreOf } from "./game.js";
import { Painter } from "./painter.js";
import { Steering } from "./steering.js";
import { dictionaries } from "./words.js";

/** @import { Entity } from "../feed/client.js" */
/** @import { News } from "./game.js" */

const MAX_NAME = 24;
const LEADERS = 6;
const NEWS_LINES = 5;
/** A longer frame is a pause, not a journey. */
const LONGEST_FRAME_MS = 200;
/** The server takes one change of room a second. */
const REST_MS = 1200;
/** The button that each key presses. @type {Record<string, string>} */
const SHORTCUTS = { " ": "tag", c: "cloak", e: "pet", b: "rest" };

const canvas = typed("world", HTMLCanvasElement);
const [nameField, sayField] = [typed("name", HTMLInputElement), typed("say", HTMLInputElement)];
const [painter, steering] = [new Painter(canvas), new Steering(canvas)];
const words = () => dictionaries[language];

nameField.value = lasting.get("nick") ?? "";
/** Exported for whoever looks into the page from a console or a test. */
export let game = join();
let lastFrame = performance.now();
let meter = { since: lastFrame, frames: 0, bytes: 0 };
let restsAt = 0;

translatePage(dictionaries, drawPanels);
requestAnimationFrame(frame);
setInterval(drawPanels, 100);
setInterval(drawMeters, 1000);

byId("tag").onclick = () => game.tag();
byId("cloak").onclick = () => game.cloak();
byId("pet").onclick = () => game.togglePet();
byId("rest").onclick = () => {
  if (performance.now() < restsAt) return;
  restsAt = performance.now() + REST_MS;
  game.toggleRest();
};
byId("chat").onsubmit = (event) => {
  event.preventDefault();
  if (sayField.value.trim()) game.say(sayField.value.trim());
  sayField.value = "";
  sayField.blur();
};
nameField.onchange = () => {
  lasting.set("nick", nameField.value);
  nameField.blur();
  rejoin();
};
addEventListener("keydown", pressShortcut);
addEventListener("pagehide", () => game.feed.leave());
addEventListener("pageshow", (event) => event.persisted && rejoin());

function join() {
  const name = nameField.value
    .normalize()
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return new Game([...name].slice(0, MAX_NAME).join(""), tell);
}

function rejoin() {
  game.feed.leave();
  game = join();
  meter.bytes = 0;
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  const elapsed = Math.max(0, Math.min(now - lastFrame, LONGEST_FRAME_MS));
  game.advance(now, elapsed, steering.heading(painter.focus));
  painter.paint(game);
  lastFrame = now;
  meter.frames++;
}

/** @param {KeyboardEvent} event */
function pressShortcut(event) {
  if (isTyping(event) || event.repeat) return;
  const key = event.key.toLowerCase();
  const isOnControl = event.target instanceof Element && event.target.matches("button, a");
  if (isOnControl && (key === " " || key === "enter")) return;
  if (key === "enter") sayField.focus();
  else if (key in SHORTCUTS) byId(SHORTCUTS[key]).click();
  else return;
  event.preventDefault();
}

/** @param {News} news */
function tell(news) {
  const log = byId("news");
  if (news.type === "said") {
    painter.showSpeech(news.by, news.text);
    log.append(
      html(
        "p",
        {},
        html("bdi", { class: "name" }, label(news.by)),
        " ",
        html("bdi", {}, news.text),
      ),
    );
  } else if (news.type === "tagged") {
    log.append(html("p", { class: "quiet" }, words().tagged(label(news.by), label(news.target))));
  } else {
    log.append(html("p", { class: "loss" }, news.type === "missed" ? words().missed : news.text));
  }
  if (log.childElementCount > NEWS_LINES) log.firstElementChild?.remove();
}

function drawPanels() {
  const say = words();
  const { avatar, it, pet, resting, cloaks } = game;
  const isIt = avatar !== undefined && it === avatar;
  const situation = resting ? say.resting : isIt ? say.youAreIt : say.run;
  write("situation", game.feed.state === "live" ? situation : say[game.feed.state]);
  byId("situation").classList.toggle("it", isIt);

  set(byId("tag"), { disabled: !isIt, class: game.prey && "primary" });
  set(write("cloak", `${say.cloak} ${cloaks}`), { disabled: cloaks === 0 || isIt || resting });
  set(write("pet", pet ? say.release : say.adopt), { disabled: !pet && !game.adoptable });
  write("rest", resting ? say.play : say.rest);

  const leaders = game.players.toSorted((a, b) => scoreOf(b) - scoreOf(a));
  const rows = leaders
    .filter((player, rank) => rank < LEADERS || player === avatar)
    .map((player) => ({
      name: label(player),
      score: scoreOf(player),
      own: player === avatar,
      isIt: player === it,
    }));
  redraw(byId("players"), rows, () =>
    rows.map((row) =>
      html(
        "li",
        { class: row.isIt ? "loss" : row.own && "name" },
        html("bdi", {}, row.name),
        html("span", {}, row.score),
      ),
    ),
  );
}

function drawMeters() {
  const { feed, avatar } = game;
  const now = performance.now();
  const perSecond = (/** @type {number} */ count) => (1000 * count) / (now - meter.since);
  const figure = (/** @type {number} */ value, digits = 0) =>
    value.toLocaleString(language, { maximumFractionDigits: digits });
  write("round-trip", feed.roundTrip === null ? "–" : `${figure(feed.roundTrip, 1)} ms`);
  write(
    "traffic",
    `${figure(perSecond(feed.bytes.received - meter.bytes))} ${words().bytesPerSecond}`,
  );
  write("entities", figure(feed.entities.size));
  write("frames", figure(perSecond(meter.frames)));
  meter = { since: now, frames: 0, bytes: feed.bytes.received };
  nameField.placeholder = (avatar && nameOf(avatar)) ?? "";
}

/** @param {Entity} entity */
function label(entity) {
  return nameOf(entity) ?? (game.players.includes(entity) ? `#${entity.id}` : words().wanderer);
}

/**
 * @param {string} id
 * @param {string} text
 */
function write(id, text) {
  const element = byId(id);
  redraw(element, text, () => [text]);
  return element;
}
