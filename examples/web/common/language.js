// French or English: the visitor's choice, or else the browser's.

import { lasting } from "./store.js";

/** @typedef {"en" | "fr"} Language */

const preferred = [lasting.get("language") ?? "", ...navigator.languages];

/** @type {Language} */
export let language = preferred.find((tag) => /^(en|fr)/.test(tag))?.startsWith("fr") ? "fr" : "en";

/**
 * Fills the page's `data-text`, `data-label` and `data-placeholder` elements with the words that
 * they name, now and whenever a `.language` button is pressed. `changed` then redraws the rest.
 * @template {Record<string, unknown>} Words
 * @param {Record<Language, Words>} dictionaries
 * @param {() => void} changed
 */
export function translatePage(dictionaries, changed) {
  const buttons = document.querySelectorAll("button.language");
  const translate = () => {
    const word = (/** @type {string} */ key) => String(dictionaries[language][key]);
    document.documentElement.lang = language;
    for (const element of document.querySelectorAll(
      "[data-text], [data-label], [data-placeholder]",
    )) {
      if (!(element instanceof HTMLElement)) continue;
      const { text, label, placeholder } = element.dataset;
      if (text) element.textContent = word(text);
      if (label) element.ariaLabel = word(label);
      if (label && element instanceof HTMLButtonElement) element.title = word(label);
      if (placeholder) element.setAttribute("placeholder", word(placeholder));
    }
    for (const button of buttons) {
      button.textContent = language === "fr" ? "English" : "Français";
      button.setAttribute("lang", other());
    }
  };
  for (const button of buttons) {
    button.addEventListener("click", () => {
      language = other();
      lasting.set("language", language);
      translate();
      changed();
    });
  }
  translate();
}

/** @returns {Language} */
function other() {
  return language === "fr" ? "en" : "fr";
}
