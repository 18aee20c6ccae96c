// The line above the hand: what is awaited, and the buttons that answer it.

import { button, byId, html, isTextField, redraw } from "../../common/dom.js";
import { cardName, words } from "../words/index.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Scene } from "../main.js" */
/** @import { Question, Table } from "../table.js" */

const BIDS = ["PASSE", "PRISE", "GARDE", "SANS", "CONTRE"];

const [text, actions] = [byId("prompt-text"), byId("actions")];
/** @type {Question | null} */
let focusedFor = null;

/** @param {Scene} scene */
export function drawPrompt(scene) {
  const { table, choice } = scene;
  const { question } = choice;
  const sentence = question ? ask(scene, question) : waiting(table);
  byId("prompt").dataset.topic = question?.topic ?? "";
  redraw(text, sentence, () => [sentence]);

  const hadFocus = actions.contains(document.activeElement);
  const facts = [question, [...choice.picked]];
  const isRedrawn = redraw(actions, facts, () => (question ? controls(scene, question) : []));
  if (question && (question !== focusedFor || (hadFocus && isRedrawn))) focusAnswer(question);
  focusedFor = question;
}

/**
 * @param {Scene} scene
 * @param {Question} question
 */
function ask({ choice }, { topic, hint }) {
  const say = words();
  if (hint) {
    const cards = hint.filter((word) => /^\d/.test(word)).map((word) => cardName(Number(word)));
    return say.advice(cards.join(", ") || (say.bids[hint[0]] ?? say.tags[hint[0]]));
  }
  if (topic === "chien") return say.askDiscard(choice.sizes[0]);
  return topic === "poignee" ? say.askPoignee(choice.sizes.join(" / ")) : say.asks[topic];
}

/** @param {Table} table */
function waiting({ deal, nicks, me }) {
  const say = words();
  if (!deal || deal.result?.isVoid) return "";
  if (deal.result) return say.waitingForOthers;
  if (deal.winner !== null)
    return deal.winner === me ? say.youWinTrick : say.winsTrick(nicks[deal.winner] ?? "");
  return deal.turn === null || deal.turn === me
    ? ""
    : (say.doing[deal.topic]?.(nicks[deal.turn] ?? "") ?? "");
}

/**
 * @param {Scene} scene
 * @param {Question} question
 * @returns {Child[]}
 */
function controls({ session, choice }, { topic, choices, hint }) {
  const say = words();
  const answer = (/** @type {string} */ label, /** @type {string} */ line, properties = {}) =>
    button(label, () => session.answer(line), properties);
  const submit = (/** @type {string} */ label) =>
    button(label, () => choice.submit(), { class: "primary", disabled: !choice.isComplete });
  const advise = button(say.hint, () => session.send("ASK_hint"), { id: "hint", class: "plain" });

  switch (topic) {
    case "bid": {
      const bids = BIDS.map((bid) => {
        const properties = {
          disabled: !choices.includes(bid),
          class: hint?.[0] === bid && "primary",
        };
        return answer(say.bids[bid], `SAY_bid ${bid}`, properties);
      });
      return [...bids, advise];
    }
    case "chien": {
      const box = html("input", { type: "checkbox", checked: choice.chelem });
      box.onchange = () => (choice.chelem = box.checked);
      const count = `${choice.picked.size}/${choice.sizes[0]}`;
      return [submit(`${say.discard} ${count}`), html("label", {}, box, say.tags.CHELEM), advise];
    }
    case "chelem":
      return [
        answer(say.playOn, "SAY_announce NONE", { class: "primary" }),
        answer(say.announceChelem, "SAY_announce CHELEM"),
        advise,
      ];
    case "poignee":
      return [
        submit(say.show(choice.picked.size)),
        answer(say.keepHidden, "SAY_announce NONE"),
        advise,
      ];
    case "play_again":
      return [answer(say.nextDeal, "SAY_play_again YES", { class: "primary" })];
    default:
      return [choice.isComplete ? submit(topic === "call" ? say.call : say.play) : advise];
  }
}

/**
 * Takes the keyboard to the answer, unless the player is busy elsewhere.
 * @param {Question} question
 */
function focusAnswer({ topic, hint }) {
  if (isTextField(document.activeElement) || document.querySelector(":popover-open")) return;
  const cards = topic === "call" ? "#centre button" : '#hand [aria-disabled="false"]';
  const wantsCards = !hint && ["call", "card", "chien"].includes(topic);
  const wanted = wantsCards ? [cards] : ["#actions .primary:enabled", "#actions :enabled"];
  const target = wanted.map((selector) => document.querySelector(selector)).find(Boolean);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}
