// What is known of a table, built from the server's lines. No rule of the game is here.

import { cardList, numberSlot, seatSlot, slot } from "./wire.js";

/** @import { Card, Line, Seat } from "./wire.js" */
/** @typedef {ReturnType<typeof parseRow>} Row */
/** @typedef {ReturnType<typeof parseWorking>} Working */
/** @typedef {ReturnType<typeof parseResult>} Result */

/**
 * @typedef {object} Question
 * @property {string} topic the word of `INFO_order`
 * @property {string[]} choices
 * @property {string[] | null} hint the words of the best bot's answer, once asked for
 */

/**
 * Cards that lie face up for everyone.
 * @typedef {object} Spread
 * @property {"chien" | "trumps" | "poignee"} kind
 * @property {Seat | null} seat
 * @property {Card[]} cards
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
function scores(args) {
  return args.slice(0, 5).map((word) => numberSlot(word) ?? 0);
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
