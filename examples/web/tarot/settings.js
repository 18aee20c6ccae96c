// The player's preferences: each is a form field that remembers its value.

import { typed } from "../common/dom.js";
import { lasting } from "../common/store.js";
import { asName } from "./wire.js";
import { words } from "./words/index.js";

for (const field of document.querySelectorAll("[data-remember]")) {
  if (!(field instanceof HTMLInputElement || field instanceof HTMLSelectElement)) continue;
  const key = field.name || field.id;
  const saved = lasting.get(key);
  const isBox = field instanceof HTMLInputElement && field.type === "checkbox";
  if (saved !== null) {
    if (isBox) field.checked = saved === "true";
    else if (field instanceof HTMLInputElement && field.type === "radio")
      field.checked = field.value === saved;
    else field.value = saved;
  }
  field.addEventListener("input", () => lasting.set(key, isBox ? `${field.checked}` : field.value));
}

const guestNumber = 10 + Math.floor(Math.random() * 90);

export const settings = {
  /** The name that was typed, if any. */
  get ownNick() {
    return asName(typed("nick", HTMLInputElement).value);
  },
  get nick() {
    return this.ownNick || words().guest + guestNumber;
  },
  /** The factor on every pause. */
  get pace() {
    return Number(typed("pace", HTMLSelectElement).value);
  },
  get oneTap() {
    return isTicked("one-tap");
  },
};

/**
 * The request that opens a table as the lobby's form describes it.
 * @param {"solo" | "casual"} kind
 */
export function createRequest(kind) {
  const form = new FormData(typed("setup", HTMLFormElement));
  const id = kind === "casual" ? asName(typed("table-name", HTMLInputElement).value) : "";
  const options = [
    `level=${form.get("level")}`,
    ...["misere", "petit_imprenable"].filter(isTicked),
  ];
  return ["create", kind, form.get("players"), id || "table private", ...options].join(" ");
}

/** @param {string} id */
function isTicked(id) {
  return typed(id, HTMLInputElement).checked;
}
