// Drawing the fields of the rules form. The server says which there are, and what is wrong.

import { button, iconButton, options, select, textBox, tick } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { blankDie, drawDie } from "../ui/dice.js";
import { h } from "../ui/dom.js";

/**
 * @typedef {object} Answers
 * @property {(field: Field) => string} of
 * @property {(key: string, text: string) => void} set
 * @property {(key: string) => void} add
 * @property {(key: string) => void} remove
 */

const YES = "yes";
const MOST_DICE = 12;

/** @param {string} key */
export const idOf = (key) => `answer-${key}`;

/** Ask what to add: one of some choices, or any dice. @param {Field} field @param {Answers} answers */
function adderDialog({ key, label, choices = [], dice = [] }, answers) {
  /** @type {Die[]} */
  const picked = [];
  return new Dialog(label, (dialog) => {
    const change = (/** @type {() => unknown} */ work) => () => {
      work();
      dialog.draw();
    };
    const keys = dice.map((die) =>
      button(drawDie(die), picked.length < MOST_DICE && change(() => picked.push(die)), {
        "aria-label": die.name,
      }),
    );
    const addPicked = () => {
      dialog.close();
      answers.add(
        `${key}.${picked
          .map(({ value }) => value)
          .sort()
          .join("")}`,
      );
    };
    const picker = [
      h("h3", {}, "Or tap in the dice"),
      h("div", { class: "picked" }, picked.length ? picked.map(drawDie) : blankDie()),
      h("div", { class: "picker" }, keys),
      h(
        "div",
        { class: "row" },
        button("Erase", picked.length > 0 && change(() => picked.pop())),
        button("Add these dice", picked.length > 0 && addPicked, { class: "primary" }),
      ),
    ];
    const items = choices.map(([entry, words]) =>
      dialog.item(words, () => answers.add(`${key}.${entry}`)),
    );
    return [h("div", { class: "menu" }, items), dice.length > 0 && picker];
  });
}

/** @param {Field} field @param {Answers} answers */
function control(field, answers) {
  const { kind, key, problem } = field;
  const change = (/** @type {string} */ text) => answers.set(key, text);
  const shared = {
    id: idOf(key),
    "aria-invalid": Boolean(problem),
    "aria-describedby": problem && `${idOf(key)}-problem`,
  };
  if (kind === "choice")
    return select(options(field.choices ?? [], answers.of(field)), change, shared);
  const inputmode = kind === "number" && "numeric"; // which has no minus
  return textBox(answers.of(field), change, { ...shared, placeholder: field.if_empty, inputmode });
}

/** @param {Field} field @param {Answers} answers @returns {Child} */
export function drawField(field, answers) {
  const { kind, key, label, parts = [], problem, note } = field;
  if (kind === "adder") {
    const open = () => adderDialog(field, answers);
    return button(`+ ${label}`, open, { class: "adder", "data-key": `add ${key}` });
  }
  if (kind === "switch") {
    return tick(label, answers.of(field) === YES, (isOn) => answers.set(key, isOn ? YES : ""));
  }
  const hasControl = kind !== "group" && kind !== "entry";
  return h(
    "div",
    {
      class: ["question", `${kind}-question`, field.is_wide && "wide"],
      role: kind === "group" && "group",
      "aria-label": kind === "group" && label,
      "data-key": key,
    },
    hasControl ? h("label", { for: idOf(key) }, label) : h("span", { class: "label" }, label),
    hasControl && control(field, answers),
    field.can_remove && iconButton("close", `Remove: ${label}`, () => answers.remove(key)),
    parts.length > 0 &&
      h(
        "div",
        { class: "parts" },
        parts.map((part) => drawField(part, answers)),
      ),
    note && h("small", { class: "note" }, note),
    problem && h("small", { class: "problem", id: `${idOf(key)}-problem`, tabindex: -1 }, problem),
  );
}
