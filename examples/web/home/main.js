// The home page: the way to the two games, and the registry's list, kept up to date.

import { byId, html, redraw, set, typed } from "../common/dom.js";
import { language, translatePage } from "../common/language.js";
import { drawShowcase, loadDeck } from "../tarot/view/card.js";
import { watchGames } from "./games.js";
import { dictionaries } from "./words.js";

/** @import { Game, List } from "./games.js" */

const MAX_ROWS = 200;
/** A search waits so long for the next letter, as it may read the whole registry. */
const TYPING_MS = 200;
/** The page of each game that this server hosts itself. @type {Map<string, string>} */
const PAGES = new Map([
  ["oudler-tarot", "tarot"],
  ["oudler-feed", "feed"],
]);

const form = typed("filter", HTMLFormElement);
const headings = [...document.querySelectorAll("th")].filter((heading) => heading.dataset.sort);
let order = { key: "game", sign: 1 };
/** Null when the server gives none, and undefined until it has been asked. @type {List | null | undefined} */
let list;
let stopWatching = () => {};
/** The rows on show, by their game as JSON. @type {Map<string, Element>} */
let rows = new Map();

translatePage(dictionaries, draw);
watch();
form.oninput = (event) => {
  stopWatching();
  const timer = setTimeout(watch, event instanceof InputEvent ? TYPING_MS : 0);
  stopWatching = () => clearTimeout(timer);
};
form.onsubmit = (event) => event.preventDefault();
for (const heading of headings) heading.onclick = () => sortBy(heading);
await loadDeck();
draw();

function watch() {
  const fields = [...new FormData(form)].map(([name, value]) => [name, `${value}`.trim()]);
  const filter = new URLSearchParams(fields.filter(([, value]) => value));
  set(byId("json"), { href: filter.size > 0 ? `games.json?${filter}` : "games.json" });
  stopWatching = watchGames(filter, (latest) => {
    list = latest;
    draw();
  });
}

/** @param {HTMLElement} heading */
function sortBy(heading) {
  const key = heading.dataset.sort ?? "";
  order = { key, sign: key === order.key ? -order.sign : key === "players" ? -1 : 1 };
  for (const other of headings) {
    set(other, { "aria-sort": other === heading && (order.sign > 0 ? "ascending" : "descending") });
  }
  draw();
}

function draw() {
  const say = dictionaries[language];
  drawShowcase(byId("showcase"));
  if (list === undefined) return;
  const games = list?.games.toSorted(comparison()).slice(0, MAX_ROWS) ?? [];
  const isCut = list && (!list.isWhole || list.games.length > MAX_ROWS);
  const count = !list ? say.unavailable : isCut ? say.some(games.length) : say.count(games.length);
  redraw(byId("count"), count, () => [count]);
  drawRows(games);
}

/**
 * Leaves alone each row that is as it was, with its layout and any selection in it.
 * @param {Game[]} games
 */
function drawRows(games) {
  const [body, before] = [byId("games"), rows];
  rows = new Map(
    games.map((game) => {
      const key = JSON.stringify(game);
      return [key, before.get(key) ?? row(game)];
    }),
  );
  for (const [key, element] of before) if (!rows.has(key)) element.remove();
  let next = body.firstElementChild;
  for (const element of rows.values()) {
    if (element === next) next = next.nextElementSibling;
    else body.insertBefore(element, next);
  }
}

/** @returns {(a: Game, b: Game) => number} */
function comparison() {
  const { compare } = new Intl.Collator(language, { numeric: true });
  const { key, sign } = order;
  return (a, b) => {
    const first =
      key === "game" || key === "name" ? compare(a[key], b[key]) : a.players - b.players;
    return sign * first || b.players - a.players || a.id - b.id;
  };
}

/** @param {Game} game */
function row(game) {
  const page = game.origin === "registry" && PAGES.get(game.game);
  const addresses = (game.also ? [game, game.also] : [game]).map(addressOf);
  const tags = Object.entries(game.tags).map(([key, value]) => (value ? `${key}=${value}` : key));
  const note = (/** @type {string} */ text, properties = {}) => html("small", properties, text);
  return html(
    "tr",
    {},
    html("td", {}, page ? html("a", { href: page }, game.game) : game.game, note(game.version)),
    html(
      "td",
      {},
      game.name,
      note(tags.join(" · ")),
      ...addresses.map((address) => note(address, { class: "narrow" })),
    ),
    html(
      "td",
      {},
      game.players,
      game.max_players > 0 && `/${game.max_players}`,
      note(game.status, { class: "narrow" }),
    ),
    html("td", { class: "wide" }, game.status),
    html(
      "td",
      { class: "wide" },
      ...addresses.map((address) => html("div", {}, address)),
      note(game.net_type),
    ),
  );
}

/** @param {{host: string, port: number}} place */
function addressOf({ host, port }) {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
