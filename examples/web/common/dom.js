// Building the page. Strings only ever become text nodes, so users' words cannot become markup.

import { language } from "./language.js";

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: any) => void)} Property */
/** @typedef {Record<string, Property>} Properties */

/**
 * An HTML element, with `properties` as {@link set} takes them.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Properties} properties
 * @param {Child[]} children
 */
export function html(tag, properties = {}, ...children) {
  return fill(set(document.createElement(tag), properties), children);
}

/**
 * An SVG element.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Properties} properties
 * @param {Child[]} children
 */
export function svg(tag, properties = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(set(element, properties), children);
}

/**
 * Sets attributes, `--custom` properties and `onevent` handlers. False and null remove an attribute.
 * @template {HTMLElement | SVGElement} Target
 * @param {Target} element
 * @param {Properties} properties
 */
export function set(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if ((value ?? false) === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * The page's element with that id, which must be of that type.
 * @template {HTMLElement} Found
 * @param {string} id
 * @param {new () => Found} type
 */
export function typed(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return typed(id, HTMLElement);
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Rebuilds an element's content only if `facts` or the language changed, which keeps focus,
 * scrolling and animations undisturbed. Returns whether it did.
 * @param {Element} element
 * @param {unknown} facts
 * @param {() => Child[]} build
 */
export function redraw(element, facts, build) {
  const key = JSON.stringify([language, facts]);
  if (drawn.get(element) === key) return false;
  drawn.set(element, key);
  fill(element, build());
  return true;
}

/**
 * @param {string} label
 * @param {() => void} onclick
 * @param {Properties} properties
 */
export function button(label, onclick, properties = {}) {
  return html("button", { type: "button", onclick, ...properties }, label);
}

/**
 * Whether a key press is meant for a text field or the browser, and so is no shortcut of the page.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  return event.ctrlKey || event.metaKey || event.altKey || isTextField(event.target);
}

/** @param {EventTarget | null} target */
export function isTextField(target) {
  return target instanceof HTMLInputElement && target.type === "text";
}

/**
 * @template {Element} Parent
 * @param {Parent} element
 * @param {Child[]} children
 */
function fill(element, children) {
  const present = children.filter((child) => (child ?? false) !== false);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : `${child}`)));
  return element;
}
