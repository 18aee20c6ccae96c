// What is known of a table, built from the server's lines. No rule of the game is here.

import { Deal } from "./deal.js";
import { scores, seatSlot, slot } from "./wire.js";

/** @import { Line, Seat } from "./wire.js" */
/** @typedef {ReturnType<typeof parseRow>} Row */

/**
 * @typedef {object} Question
 * @property {string} topic the word of `INFO_order`
 * @property {string[]} choices
 * @property {string[] | null} hint the words of the best bot's answer, once asked for
 */

export class Table {
  /** @type {Seat | null} */ me = null;
  /** @type {(string | null)[]} */ nicks = [];
  /** @type {(string | null)[]} */ holders = [];
  /** @type {number[]} */ totals = [];
  /** @type {Row[]} */ sheet = [];
  /** @type {Deal | null} */ deal = null;
  /** @type {Question | null} */ question = null;
  /** The time for a turn in milliseconds, while the clock runs. @type {number | null} */
  turnTime = null;
  turnStart = 0;
  /** False while the server tells what happened before we came. */
  live = false;
  /** @type {string[]} */ #choices = [];
  #topic = "";
  /** A refusal of, say, a chat line is followed by the open question, which we may have answered. */
  #isRepeating = false;

  /** @param {string[]} args those of `INFO_table` */
  constructor([id, kind, players]) {
    this.id = id;
    this.kind = kind;
    this.players = Number(players);
  }

  get seats() {
    return Array.from({ length: this.players }, (_, seat) => seat);
  }

  get chienSize() {
    return this.players === 5 ? 3 : 6;
  }

  /** @param {Line} line */
  apply({ name, args, at }) {
    switch (name) {
      case "INFO_seats":
        this.holders = args.map(slot);
        break;
      case "INFO_resume":
        this.me = seatSlot(args[0]);
        this.nicks = args.slice(2, 7).map(slot);
        this.totals = scores(args.slice(7));
        break;
      case "INFO_sheet": {
        const row = parseRow(args);
        this.sheet.push(row);
        this.totals = row.totals;
        break;
      }
      case "INFO_live":
        this.live = true;
        break;
      case "INFO_clock":
        this.turnTime = slot(args[0]) ? 1000 * Number(args[0]) : null;
        this.turnStart = at - 1000 * (Number(args[0]) - Number(args[1]));
        break;
      case "INFO_deal":
        this.deal = new Deal(Number(args[0]), Number(args[1]) - 1);
        break;
      case "INFO_choices":
        this.#choices = args;
        break;
      case "INFO_order":
        // A question that is put again, or follows a poignée, belongs to the same turn.
        if (!this.#isSameTurn(args[0], seatSlot(args[1]))) this.turnStart = at;
        this.#topic = args[0];
        break;
      case "ASK_bid":
      case "ASK_announce":
      case "ASK_chien":
      case "ASK_card":
      case "ASK_play_again":
        if (!this.#isRepeating)
          this.question = { topic: this.#topic, choices: this.#choices, hint: null };
        this.#choices = [];
        break;
      case "INFO_hint":
        if (this.question) this.question.hint = args.slice(1);
        break;
      case "INFO_timeout":
        if (seatSlot(args[0]) === this.me) this.question = null;
        break;
    }
    this.deal?.apply(name, args, this.me);
    if (name !== "INFO_choices" && name !== "INFO_order") {
      this.#isRepeating = name === "ERROR" && args[0] !== "illegal";
    }
  }

  /**
   * @param {string} topic
   * @param {Seat | null} seat
   */
  #isSameTurn(topic, seat) {
    const kind = (/** @type {string} */ word) => (word === "poignee" ? "card" : word);
    return kind(topic) === kind(this.#topic) && seat === this.deal?.turn;
  }
}

/** @param {string[]} args */
function parseRow([deal, taker, partner, contract, made, ...rest]) {
  return {
    deal: Number(deal),
    taker: Number(taker) - 1,
    partner: seatSlot(partner),
    contract,
    made: made === "YES",
    scores: scores(rest),
    totals: scores(rest.slice(5)),
  };
}
