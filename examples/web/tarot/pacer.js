// The server never waits for show, so the page lets its lines through at a pace that eyes can follow.

import { numberSlot } from "./wire.js";

/** @import { Table } from "./table.js" */
/** @import { Line } from "./wire.js" */

/** How long each sight stays before the next, in milliseconds at the normal pace. */
const HOLD = {
  deal: 900,
  bid: 650,
  card: 550,
  trick: 1200,
  sweep: 400,
  announcement: 1400,
  ownChien: 1800,
  spread: 4000,
  voidDeal: 2500,
  result: 8000,
};
/** With more lines than this waiting, about three tricks, the pace quickens to catch up. */
const EASY_BACKLOG = 40;

export class Pacer {
  /** Stretches every wait: 1 is normal, 0 is none. */
  scale = 1;
  /** @type {Line[]} */
  #queue = [];
  #heldUntil = 0;
  #timer = 0;
  #stage;

  /**
   * @param {object} stage
   * @param {() => Table | null} stage.table
   * @param {(line: Line) => void} stage.apply
   * @param {() => void} stage.draw
   */
  constructor(stage) {
    this.#stage = stage;
  }

  /** @param {Line} line */
  push(line) {
    this.#queue.push(line);
    this.#run();
  }

  /** Ends the current wait: a player who acts has seen enough. */
  skip() {
    this.#heldUntil = 0;
    this.#run();
  }

  #run() {
    clearTimeout(this.#timer);
    while (this.#queue.length > 0) {
      const table = this.#stage.table();
      // A hidden tab has no audience, and its timers are too slow to keep up.
      const hold = table?.live && !document.hidden ? holdOf(this.#queue[0], table) : 0;
      const now = performance.now();
      if (hold > 0 && now < this.#heldUntil) {
        this.#timer = setTimeout(() => this.#run(), this.#heldUntil - now);
        break;
      }
      const haste = Math.max(1, this.#queue.length / EASY_BACKLOG) ** 2;
      if (hold > 0) this.#heldUntil = now + (hold * this.scale) / haste;
      this.#stage.apply(/** @type {Line} */ (this.#queue.shift()));
    }
    this.#stage.draw();
  }
}

/**
 * For how long a line's effect should be seen. With 0 it shows nothing new, and waits for nothing.
 * @param {Line} line
 * @param {Table} table
 */
function holdOf({ name, args }, { deal, me }) {
  switch (name) {
    case "INFO_deal":
      return HOLD.deal;
    case "INFO_bids":
      return args.some((bid) => bid !== "-") ? HOLD.bid : 0;
    case "INFO_taker":
      return HOLD.bid;
    case "INFO_chien":
      return deal?.taker === me ? HOLD.ownChien : HOLD.spread;
    case "INFO_cards_in_hand":
      return deal?.spread ? HOLD.sweep : 0;
    case "INFO_trumps_in_chien":
      return HOLD.spread;
    case "INFO_announce":
      return args[1] === "POIGNEE" ? HOLD.spread : HOLD.announcement;
    case "INFO_card_is_valid":
      return HOLD.card;
    case "INFO_cards_on_board":
    case "INFO_end_of_turn": {
      const cards = args.map(numberSlot);
      const isNew = cards.some((card, seat) => card !== (deal?.trick[seat] ?? null));
      if (!isNew && !deal?.spread) return 0;
      return cards.some((card) => card !== null) ? HOLD.card : HOLD.sweep;
    }
    case "INFO_trick_winner":
      return HOLD.trick;
    case "INFO_score":
      return HOLD.sweep;
    case "INFO_end_of_game":
      return args[0] === "PASSE" ? HOLD.voidDeal : HOLD.result;
    default:
      return 0;
  }
}
