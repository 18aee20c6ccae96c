// What is known of one deal, built from the server's lines.

import { cardList, numberSlot, scores, seatSlot, slot } from "./wire.js";

/** @import { Card, Seat } from "./wire.js" */
/** @typedef {ReturnType<typeof parseWorking>} Working */
/** @typedef {ReturnType<typeof parseResult>} Result */

/**
 * Cards that lie face up for everyone.
 * @typedef {object} Spread
 * @property {"chien" | "trumps" | "poignee"} kind
 * @property {Seat | null} seat
 * @property {Card[]} cards
 */

export class Deal {
  /** @type {Card[]} */ hand = [];
  /** @type {(string | null)[]} */ bids = [];
  /** @type {Seat | null} */ turn = null;
  /** @type {Seat | null} */ taker = null;
  /** @type {Seat | null} */ partner = null;
  /** @type {Seat | null} */ petitSec = null;
  /** @type {Card | null} */ called = null;
  /** @type {Card[]} */ chien = [];
  /** @type {Spread | null} */ spread = null;
  /** The keywords of what each seat has announced. @type {string[][]} */
  announced = [[], [], [], [], []];
  /** By seat. @type {(Card | null)[]} */ trick = [];
  /** Who has won the trick that still lies on the table. @type {Seat | null} */ winner = null;
  /** @type {{cards: (Card | null)[], leader: Seat, winner: Seat} | null} */ lastTrick = null;
  /** @type {Working | null} */ working = null;
  /** @type {Result | null} */ result = null;
  tricksWon = [0, 0, 0, 0, 0];
  topic = "";
  contract = "";
  #leader = 0;

  /**
   * @param {number} number
   * @param {Seat} dealer
   */
  constructor(number, dealer) {
    this.number = number;
    this.dealer = dealer;
  }

  /**
   * @param {string} name
   * @param {string[]} args
   * @param {Seat | null} me
   */
  apply(name, args, me) {
    const seat = Number(args[0]) - 1;
    switch (name) {
      case "INFO_order":
        [this.topic, this.turn] = [args[0], seatSlot(args[1])];
        if (this.trick.every((card) => card === null)) this.#leader = this.turn ?? 0;
        break;
      case "INFO_cards_in_hand":
        this.hand = cardList(args);
        if (this.spread?.kind === "chien") this.spread = null;
        break;
      case "INFO_petit_sec":
        this.petitSec = seat;
        break;
      case "INFO_bids":
        this.bids = args.map(slot);
        break;
      case "INFO_taker":
        [this.taker, this.contract] = [seat, args[1]];
        break;
      case "INFO_chien":
        this.chien = cardList(args);
        this.spread = { kind: "chien", seat: this.taker, cards: this.chien };
        break;
      case "INFO_trumps_in_chien":
        this.spread = { kind: "trumps", seat: this.taker, cards: cardList(args) };
        break;
      case "INFO_announce":
        this.#announce(seat, args[1], args.slice(2));
        break;
      case "INFO_partner":
        this.partner = seat;
        break;
      case "INFO_card_is_valid":
        this.hand = this.hand.filter((card) => card !== Number(args[0]));
        if (me !== null) this.trick[me] = Number(args[0]);
        this.spread = null;
        break;
      case "INFO_cards_on_board":
      case "INFO_end_of_turn":
        this.trick = args.map(numberSlot);
        this.spread = this.winner = this.turn = null;
        break;
      case "INFO_trick_winner":
        this.winner = seat;
        this.tricksWon[seat] += 1;
        this.lastTrick = { cards: this.trick, leader: this.#leader, winner: seat };
        break;
      case "INFO_tricks":
        this.tricksWon = scores(args);
        break;
      case "INFO_score":
        this.working = parseWorking(args);
        this.trick = [];
        break;
      case "INFO_end_of_game":
        this.result = parseResult(args);
        this.turn = null;
        break;
    }
  }

  /**
   * @param {Seat} seat
   * @param {string} keyword
   * @param {string[]} rest
   */
  #announce(seat, keyword, rest) {
    if (keyword === "CALL") this.called = Number(rest[0]);
    else this.announced[seat].push(keyword);
    if (keyword === "POIGNEE") this.spread = { kind: "poignee", seat, cards: cardList(rest) };
  }
}

/** @param {string[]} args */
function parseWorking([taker, partner, ...rest]) {
  const [target, margin, multiplier, contract, poignees, petitAuBout, chelem, unit] =
    rest.map(Number);
  const sides = { taker: Number(taker) - 1, partner: seatSlot(partner) };
  const bonuses = { poignees, petitAuBout, chelem, miseres: scores(rest.slice(8)) };
  return { ...sides, target, margin, multiplier, contract, ...bonuses, unit };
}

/** @param {string[]} args */
function parseResult([contract, made, points, oudlers, ...rest]) {
  return {
    contract,
    isVoid: contract === "PASSE",
    made: made === "YES",
    points: Number(points),
    oudlers: Number(oudlers),
    scores: scores(rest),
    aside: cardList(rest.slice(5)),
  };
}
