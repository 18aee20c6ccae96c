// The page's words, in the current language.

import { language } from "../../common/language.js";
import { describe } from "../wire.js";
import { en } from "./en.js";
import { fr } from "./fr.js";

export const dictionaries = { en, fr };

export function words() {
  return dictionaries[language];
}

/** @param {import("../wire.js").Card} card */
export function cardName(card) {
  const { suit, rank } = describe(card);
  const say = words();
  if (suit === "excuse") return say.excuse;
  if (suit === "trumps") return say.trump(rank);
  return say.suitCard(rank === 1 ? say.ace : (say.courts[rank - 11] ?? `${rank}`), say.suits[suit]);
}

/** @param {number} score */
export function signed(score) {
  return score < 0 ? `−${-score}` : `${score > 0 ? "+" : ""}${score}`;
}

/** @param {number} points */
export function decimal(points) {
  return points.toLocaleString(language);
}
