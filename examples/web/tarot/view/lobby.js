// The lobby: a game with bots, a table for friends, an invitation, and the open tables.

import { button, byId, html, redraw, typed } from "../../common/dom.js";
import { language } from "../../common/language.js";
import { savedSeats } from "../saved-seats.js";
import { createRequest, settings } from "../settings.js";
import { asName } from "../wire.js";
import { words } from "../words/index.js";
import { drawShowcase } from "./card.js";

/** @import { Seat } from "../saved-seats.js" */
/** @import { Session } from "../session.js" */
/** @import { Line, Listing } from "../wire.js" */

const REFRESH_MS = 3000;

export class Lobby {
  #session;
  /** The table of the link that was followed, until we sit at it. @type {string | null} */
  #invitation = null;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    byId("solo").onclick = () => this.#enter(createRequest("solo"));
    byId("host").onclick = () => this.#enter(createRequest("casual"));
    byId("setup").onsubmit = (event) => event.preventDefault();
    byId("nick").onkeydown = ({ key }) => {
      if (key === "Enter") byId("lobby").querySelector("button")?.click();
    };
    setInterval(
      () => session.inLobby && !document.hidden && session.send("ASK_game_list"),
      REFRESH_MS,
    );
  }

  /**
   * Joins at once, unless the guest has yet to give a name or already has a seat there.
   * @param {string} id
   */
  invite(id) {
    this.#invitation = id;
    if (settings.ownNick && !savedSeats().some((seat) => seat.id === id)) this.go("join", id);
  }

  /**
   * @param {"join" | "watch"} verb
   * @param {string} id
   */
  go(verb, id) {
    this.#enter(`${verb} ${asName(id)}`);
  }

  /**
   * Keeps the address such that a reload returns here.
   * @param {Line} line
   */
  hear({ name, args }) {
    const { table, inLobby } = this.#session;
    if (name === "INFO_live" || (name === "ERROR" && args[0] === "no_table"))
      this.#invitation = null;
    if (name === "INFO_live" && table) {
      const place = new URLSearchParams({ [table.me === null ? "watch" : "join"]: table.id });
      history.replaceState(history.state, "", `#${place}`);
    } else if (name === "ASK_game" && inLobby && !this.#invitation) {
      history.replaceState(history.state, "", location.pathname);
    }
  }

  draw() {
    const { listings } = this.#session;
    const [say, invitation] = [words(), this.#invitation];
    const seats = savedSeats().filter(({ id }) => !invitation || id === invitation);
    const [latest, ...earlier] = seats;
    const offer = (/** @type {string} */ label, /** @type {Seat} */ seat, properties = {}) =>
      button(label, () => this.#enter(seat.request), properties);
    typed("nick", HTMLInputElement).placeholder = settings.nick;
    byId("solo").classList.toggle("primary", !invitation);
    drawShowcase(byId("showcase"));
    redraw(byId("offers"), [invitation, seats], () => [
      invitation && html("p", {}, say.invited(invitation)),
      latest && offer(say.returnToSeat, latest, { class: invitation && "primary" }),
      earlier.length > 0 &&
        html(
          "details",
          {},
          html("summary", {}, say.earlierSeats),
          html("div", { class: "row" }, ...earlier.map((seat) => offer(describe(seat), seat))),
        ),
      invitation &&
        button(say.join, () => this.go("join", invitation), { class: !latest && "primary" }),
      invitation && button(say.watch, () => this.go("watch", invitation)),
    ]);
    redraw(byId("tables"), listings, () =>
      listings.length > 0
        ? listings.map((listing) => this.#row(listing))
        : [html("li", { class: "quiet" }, say.noTables)],
    );
  }

  /** @param {string} request */
  #enter(request) {
    this.#session.enter(settings.nick, request);
  }

  /** @param {Listing} listing */
  #row({ id, seated, players }) {
    const action = (/** @type {"join" | "watch"} */ verb) =>
      button(words()[verb], () => this.go(verb, id), { "aria-label": `${words()[verb]} ${id}` });
    return html(
      "li",
      {},
      html("bdi", {}, id),
      html("span", { class: "quiet" }, `${seated}/${players}`),
      seated < players && action("join"),
      action("watch"),
    );
  }
}

/**
 * Most ids are random codes, so a table is known by when it was played, and with whom.
 * @param {Seat} seat
 */
function describe({ id, time, nicks }) {
  if (!time) return id;
  const when = new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  return `${when} · ${nicks.join(", ") || words().againstBots}`;
}
