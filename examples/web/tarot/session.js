// The visit to the server: the lobby, the way to a table, and the way back to it after a loss.

import { socketUrl } from "../common/dial.js";
import { Link } from "./link.js";
import { Pacer } from "./pacer.js";
import { forgetSeat, keepSeat, leaveTabSeat } from "./saved-seats.js";
import { Table } from "./table.js";
import { parseLine, parseListing } from "./wire.js";

/** @import { Line, Listing } from "./wire.js" */

/** Lines that are no part of the show, and so never wait behind it. */
const URGENT = new Set(["INFO_chat", "INFO_replaced", "INFO_game_list"]);

export class Session {
  /** @type {"dialling" | "lost" | "open" | "replaced"} */
  status = "dialling";
  /** @type {Table | null} */ table = null;
  /** @type {Listing[]} */ listings = [];
  /** Whether the server has us in its lobby, with no request of ours under way. */
  inLobby = false;
  pacer;
  #link;
  #listener;
  #nick = "guest";
  /** The words of the `SAY_game` to send at the next chance. @type {string | null} */
  #wanted = null;
  /** Those that lead back to the current table. @type {string | null} */
  #wayBack = null;
  /** Those last sent, until they are answered. @type {string | null} */
  #asked = null;

  /**
   * @param {object} listener
   * @param {(line: Line) => void} listener.heard called once a line has had its effect
   * @param {() => void} listener.changed
   */
  constructor(listener) {
    this.#listener = listener;
    const apply = (/** @type {Line} */ line) => this.#apply(line);
    this.pacer = new Pacer({ table: () => this.table, apply, draw: listener.changed });
    this.#link = new Link(socketUrl("tarot"), {
      line: (text) => this.#receive(parseLine(text)),
      lost: () => this.#interrupt("lost"),
    });
  }

  /**
   * Goes to a table, as soon as the server is there.
   * @param {string} nick
   * @param {string} request the words after `SAY_game`
   */
  enter(nick, request) {
    [this.#nick, this.#wanted] = [nick, request];
    // The server answers a new nick with its question, which is when the request goes.
    if (this.inLobby) this.send(`SAY_nick ${nick}`);
    this.inLobby = false;
    this.#listener.changed();
  }

  /** @param {string} line the answer to the open question */
  answer(line) {
    if (!this.table?.question) return;
    this.table.question = null;
    this.send(line);
    this.pacer.skip();
  }

  leave() {
    this.send("SAY_leave");
    this.#wanted = null;
    this.#forgetTable();
    this.pacer.skip();
  }

  /** Takes the seat back from the tab that took it. */
  reclaim() {
    this.#link.dial();
    this.#interrupt("dialling");
  }

  /** @param {string} line */
  send(line) {
    this.#link.send(line);
  }

  /** @param {Line} line */
  #receive(line) {
    if (!URGENT.has(line.name)) return this.pacer.push(line);
    this.#apply(line);
    this.#listener.changed();
  }

  /** @param {Line} line */
  #apply(line) {
    const { name, args } = line;
    if (name === "ASK_nick") this.send(`SAY_nick ${this.#nick}`);
    else if (name === "ASK_game") this.#reachLobby();
    else if (name === "INFO_game_list") this.listings = args.map(parseListing);
    else if (name === "INFO_table") this.#reachTable(args);
    else if (name === "INFO_token") this.#wayBack = `resume ${args.join(" ")}`;
    else if (name === "INFO_replaced") this.#yieldSeat();
    else if (name === "ERROR" && args[0] === "no_table") forgetSeat(this.#asked);
    else this.table?.apply(line);

    if (name === "INFO_token" || name === "INFO_resume") this.#keepSeat();
    if (name === "INFO_live" && this.table?.me === null) this.#wayBack = `watch ${this.table.id}`;
    this.#listener.heard(line);
  }

  #reachLobby() {
    this.status = "open";
    this.#link.admitted();
    [this.#asked, this.#wanted] = [this.#wanted, null];
    this.inLobby = this.#asked === null;
    if (this.inLobby) this.#forgetTable();
    else this.send(`SAY_game ${this.#asked}`);
  }

  /** @param {string[]} args */
  #reachTable(args) {
    this.table = new Table(args);
    // A double click asks twice, and its second request must not replace the way back.
    this.#asked = this.#wanted = null;
  }

  #keepSeat() {
    if (!this.table || !this.#wayBack?.startsWith("resume ")) return;
    const { kind, nicks } = this.table;
    keepSeat(this.#wayBack, kind === "solo" ? [] : nicks.filter((nick) => nick !== null));
  }

  #yieldSeat() {
    this.#link.stop();
    this.#interrupt("replaced");
  }

  #forgetTable() {
    this.table = this.#wayBack = null;
    leaveTabSeat();
  }

  /** @param {"dialling" | "lost" | "replaced"} status */
  #interrupt(status) {
    if (this.table) this.table.live = false;
    this.pacer.skip();
    if (this.table) this.table.question = null;
    this.#wanted ??= this.#asked ?? this.#wayBack;
    [this.status, this.inLobby] = [status, false];
    this.#listener.changed();
  }
}
