// The table in words: the chat with the table's news, and a commentary for screen readers.

import { byId, html, typed } from "../../common/dom.js";
import { cardList, seatSlot } from "../wire.js";
import { cardName, words } from "../words/index.js";
import { headline } from "./result.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Session } from "../session.js" */
/** @import { Table } from "../table.js" */
/** @import { Card, Line } from "../wire.js" */

const MAX_ENTRIES = 200;
const TOAST_MS = 5000;

const [log, commentary, chat, opener] = ["log", "commentary", "chat", "show-chat"].map(byId);
const field = typed("say", HTMLInputElement);

export class Journal {
  #session;
  #tableId = "";
  /** @type {Set<Card>} */ #spokenCards = new Set();
  /** @type {(string | null)[]} */ #holders = [];
  /** @type {(string | null)[]} */ #nicks = [];

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    byId("chat-form").onsubmit = (event) => {
      event.preventDefault();
      const text = field.value.replace(/[\s\p{Cc}]+/gu, " ").trim();
      if (!text || session.status !== "open") return;
      session.send(`SAY_chat ${text}`);
      field.value = "";
    };
    field.addEventListener("keydown", ({ key }) => key === "Escape" && field.blur());
    chat.ontoggle = () => {
      opener.classList.remove("unread");
      log.scrollTop = log.scrollHeight;
    };
  }

  /** @param {Line} line */
  hear(line) {
    const { table } = this.#session;
    const { name, args } = line;
    if (name === "ERROR") toast(refusal(args, table));
    if (name === "INFO") toast(args.join(" "));
    if (!table) return;
    if (table.id !== this.#tableId) log.replaceChildren();
    this.#tableId = table.id;

    if (name === "INFO_chat") this.#chat(args);
    if (name === "INFO_resume") this.#noteComings(table);
    if (name === "INFO_deal") this.#spokenCards.clear();
    if (name === "INFO_game_stopped")
      toast(words().stopped(table.nicks[Number(args[0]) - 1] ?? ""));
    const waits = table.kind !== "tarot" && table.me !== null;
    if (name === "INFO_table_closed") toast(waits ? words().tableWaits : words().closed[args[0]]);
    const played = this.#newCards(table);
    if (!table.live) return;
    played.forEach(speak);
    const bidder = table.deal?.turn ?? 0;
    const bid = name === "INFO_bids" && table.deal?.bids[bidder];
    if (bid) speak(`${table.nicks[bidder]}: ${words().bids[bid]}`);
    if (name === "INFO_trick_winner")
      speak(words().winsTrick(table.nicks[Number(args[0]) - 1] ?? ""));
    if (name.startsWith("ASK_") && table.question) speak(words().yourTurn);
    const news = newsOf(line, table);
    if (news) write({ class: name === "INFO_deal" ? "news heading" : "news" }, news);
    // Where the log is folded away, it is silent too.
    if (!news || chat.checkVisibility()) return;
    if (name === "INFO_timeout") toast(news);
    else speak(news);
  }

  focusChat() {
    if (!chat.checkVisibility()) chat.showPopover();
    field.focus();
  }

  speakTrick() {
    const cards = [...byId("trick").children].map((card) => card.ariaLabel);
    speak(cards.join(". ") || words().emptyTrick);
  }

  /** @param {string[]} args */
  #chat([place, nick, ...text]) {
    const entry = () => [
      html("bdi", { class: "nick" }, nick),
      // A watcher can have a player's nick.
      seatSlot(place) === null ? ` (${words().watching.toLowerCase()}) ` : " ",
      html("bdi", {}, text.join(" ")),
    ];
    write({ class: "said" }, ...entry());
    if (chat.checkVisibility()) return;
    opener.classList.add("unread");
    toast(...entry());
  }

  /** @param {Table} table */
  #noteComings({ seats, holders, nicks, live, me }) {
    for (const seat of seats) {
      const [was, is] = [this.#holders[seat], holders[seat]];
      if (!live || seat === me || was === is) continue;
      if (is === "PERSON") write({ class: "news" }, words().arrives(nicks[seat] ?? ""));
      else if (was === "PERSON") write({ class: "news" }, words().leaves(this.#nicks[seat] ?? ""));
    }
    [this.#holders, this.#nicks] = [holders, nicks];
  }

  /** @param {Table} table */
  #newCards({ deal, nicks }) {
    return (deal?.trick ?? []).flatMap((card, seat) => {
      if (card === null || this.#spokenCards.has(card)) return [];
      this.#spokenCards.add(card);
      return `${nicks[seat]}: ${cardName(card)}`;
    });
  }
}

/**
 * @param {Line} line
 * @param {Table} table
 */
function newsOf({ name, args }, table) {
  const say = words();
  const nick = table.nicks[seatSlot(args[0]) ?? 0] ?? "";
  const names = (/** @type {string[]} */ cards) => cardList(cards).map(cardName).join(", ");
  switch (name) {
    case "INFO_deal":
      return say.deal(Number(args[0]));
    case "INFO_petit_sec":
      return say.petitSec(nick);
    case "INFO_taker":
      return say.takes(nick, say.bids[args[1]]);
    case "INFO_chien":
      return say.listed(say.spreads.chien(nick), names(args));
    case "INFO_trumps_in_chien":
      return say.listed(say.spreads.trumps(nick), names(args));
    case "INFO_announce":
      if (args[1] === "CALL") return say.calls(nick, names(args.slice(2)));
      if (args[1] === "POIGNEE") return say.listed(say.spreads.poignee(nick), names(args.slice(2)));
      return say.announces(nick, say.tags[args[1]]);
    case "INFO_partner":
      return say.isPartner(nick);
    case "INFO_timeout":
      return say.timedOut(nick);
    case "INFO_end_of_game":
      return headline(table);
    default:
      return null;
  }
}

/**
 * The server explains itself in English only, so the refusals that this page can meet are put again.
 * @param {string[]} args
 * @param {Table | null} table
 */
function refusal([code, ...text], table) {
  const { refusals } = words();
  const cause = text.join(" ");
  return refusals[code === "illegal" ? `${code} ${table?.deal?.topic}` : code]?.(cause) ?? cause;
}

/**
 * @param {{class: string}} properties
 * @param {Child[]} children
 */
function write(properties, ...children) {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  append(log, html("p", properties, ...children), MAX_ENTRIES);
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

/** @param {string} text */
function speak(text) {
  append(commentary, html("p", {}, text), 10);
}

/** @param {Child[]} children */
function toast(...children) {
  const element = html("p", {}, ...children);
  append(byId("toasts"), element, 3);
  setTimeout(() => element.remove(), TOAST_MS);
}

/**
 * @param {HTMLElement} list
 * @param {HTMLElement} entry
 * @param {number} most
 */
function append(list, entry, most) {
  list.append(entry);
  if (list.childElementCount > most) list.firstElementChild?.remove();
}
