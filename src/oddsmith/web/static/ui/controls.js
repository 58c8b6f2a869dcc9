// Buttons, boxes to type in, and other controls.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { reporting } from "./notices.js";

/** @import { Attributes } from "./dom.js" */
/** @typedef {(() => unknown) | false | null | undefined} Action */

/**
 * A button. With no action it is disabled, but can keep the keyboard's focus.
 * @param {Child} label @param {Action} action @param {Attributes} [attributes]
 */
export function button(label, action, attributes = {}) {
  const onclick = action ? reporting(action) : null;
  return h("button", { type: "button", onclick, "aria-disabled": !action, ...attributes }, label);
}

/** @param {string} name @param {string} label @param {Action} action */
export const iconButton = (name, label, action) =>
  button(icon(name), action, { class: "icon-button", "aria-label": label, "data-key": name });

/** @param {Child} label @param {string} href @param {string} [style] */
export const link = (label, href, style) => h("a", { class: ["button", style], href }, label);

/** @param {...string} words */
export const address = (...words) => `#/${words.map(encodeURIComponent).join("/")}`;

/** @param {Event} event */
const inputOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/** @param {string} value @param {(text: string) => void} change @param {Attributes} [attributes] */
export function textBox(value, change, attributes = {}) {
  const oninput = (/** @type {Event} */ event) => change(inputOf(event).value);
  return h("input", { value, oninput, autocomplete: "off", ...attributes });
}

/** @param {string[][]} choices values and their words @param {string} chosen */
export const options = (choices, chosen) =>
  choices.map(([value, words]) => h("option", { value, selected: value === chosen }, words));

/** @param {Child} choices @param {(value: string) => unknown} change @param {Attributes} [attributes] */
export function select(choices, change, attributes = {}) {
  const onchange = (/** @type {Event} */ event) => reporting(() => change(inputOf(event).value))();
  return h("select", { onchange, ...attributes }, choices);
}

/**
 * A checkbox, or with a `group` a radio button.
 * @param {Child} label @param {boolean} checked @param {(isOn: boolean) => void} change
 * @param {string} [group]
 */
export function tick(label, checked, change, group) {
  const onchange = (/** @type {Event} */ event) => change(inputOf(event).checked);
  const box = h("input", { type: group ? "radio" : "checkbox", name: group, checked, onchange });
  return h("label", { class: "tick" }, box, h("span", {}, label));
}

/** @param {Child} label @param {Child} control @param {Child} [help] */
export const field = (label, control, help) =>
  h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));

/** @param {Child} content @param {() => unknown} submit @param {Attributes} [attributes] */
export function form(content, submit, attributes = {}) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    reporting(submit)();
  };
  return h("form", { onsubmit, novalidate: true, ...attributes }, content);
}

/** @param {string[]} lines */
export const sentenceList = (lines) =>
  h(
    "ul",
    { class: "sentences" },
    lines.map((line) => h("li", {}, line)),
  );
