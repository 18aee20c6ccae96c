// The player's answer while it is being made: which cards are picked, and what then goes out.

import { EXCUSE } from "./wire.js";

/** @import { Session } from "./session.js" */
/** @import { Question, Table } from "./table.js" */
/** @import { Card } from "./wire.js" */

/** The protocol's sizes of a poignée, by the number of players. @type {Record<number, number[]>} */
const POIGNEE_SIZES = { 3: [13, 15, 18], 4: [10, 13, 15], 5: [8, 10, 13] };

export class Choice {
  /** @type {Question | null} */ question = null;
  /** The cards that may be picked. @type {Card[]} */ offered = [];
  /** @type {Set<Card>} */ picked = new Set();
  /** How many picked cards make an answer. @type {number[]} */ sizes = [];
  /** Ticked beside the discard, so that the question of the chelem need not be put. */
  chelem = false;
  #chelemSettled = false;
  /** @type {string[] | null} */ #hint = null;
  #session;

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
  }

  get isComplete() {
    return this.sizes.includes(this.picked.size);
  }

  /**
   * Follows the table's question, and answers those that need no thought.
   * @param {Table} table
   */
  follow(table) {
    if (table.question !== this.question) this.#begin(table);
    const hint = this.question?.hint ?? null;
    if (hint !== this.#hint && hint) {
      this.picked = new Set(hint.map(Number).filter((card) => this.offered.includes(card)));
    }
    this.#hint = hint;
  }

  /** @param {Card} card */
  toggle(card) {
    if (this.picked.delete(card)) return;
    if (this.sizes[0] === 1) this.picked.clear();
    if (this.picked.size < Math.max(...this.sizes)) this.picked.add(card);
  }

  /** @param {Card[]} cards */
  submit(cards = [...this.picked]) {
    const topic = this.question?.topic ?? "";
    const command = {
      card: "SAY_card",
      call: "SAY_announce CALL",
      chien: "SAY_chien",
      poignee: "SAY_announce POIGNEE",
    }[topic];
    this.#chelemSettled = topic === "chien";
    if (command) this.#session.answer(`${command} ${cards.join(" ")}`);
  }

  /** @param {Table} table */
  #begin(table) {
    const { question, deal, players } = table;
    const topic = question?.topic;
    if (topic === "chelem" && this.#chelemSettled) {
      this.#answerUnasked(`SAY_announce ${this.chelem ? "CHELEM" : "NONE"}`);
    } else if (topic === "play_again" && deal?.result?.isVoid) {
      this.#answerUnasked("SAY_play_again YES");
    } else {
      this.question = question;
    }
    if (topic && topic !== "chien") this.#chelemSettled = this.chelem = false;
    if (topic && !this.question) table.question = null;

    this.offered = topic === "bid" ? [] : (question?.choices.map(Number) ?? []);
    this.sizes = [topic === "chien" ? table.chienSize : 1];
    this.picked = new Set();
    if (topic === "poignee") this.#proposePoignee(POIGNEE_SIZES[players]);
  }

  /**
   * Unlike the player's own answers, this cuts no pause short.
   * @param {string} line
   */
  #answerUnasked(line) {
    this.question = null;
    this.#session.send(line);
  }

  /**
   * Picks the largest poignée, and keeps the lowest trumps hidden if any can be.
   * @param {number[]} sizes
   */
  #proposePoignee(sizes) {
    this.sizes = sizes.filter((size) => size <= this.offered.length);
    const size = Math.max(...this.sizes);
    const showable = this.offered.filter((card) => card !== EXCUSE || size === this.offered.length);
    this.picked = new Set(showable.slice(-size));
  }
}
