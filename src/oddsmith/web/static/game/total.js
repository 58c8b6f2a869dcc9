// Telling a turn by its result alone.

import { button, field, textBox, tick } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { sendOrAsk } from "./doubt.js";
import { preferenceTick } from "./preferences.js";

/** @import { Play } from "./play.js" */

/** @param {Play} play @param {string} typed any total so far */
export function totalDialog(play, typed = "") {
  const { revision, corrections, players, mover } = play.game;
  const { left: labels, are_alike: areAlike, flood } = corrections;
  const name = players.find(({ player }) => player === mover)?.name;
  /** @type {Set<number>} how many dice are left, or which */
  const left = new Set();
  let amount = typed;

  const leftBoxes = () =>
    labels.map((label, at) => {
      const change = (/** @type {boolean} */ isOn) => {
        if (areAlike) left.clear();
        if (isOn) left.add(at + 1);
        else left.delete(at + 1);
      };
      return tick(label, left.has(at + 1), change, areAlike ? "left" : undefined);
    });
  const type = (/** @type {string} */ text) => {
    amount = text;
  };
  const bank = () => {
    if (!amount.trim()) throw new Error("Type what was banked, or tap Bust.");
    const dice = areAlike ? { left: [...left][0] } : { hand: [...left].sort((a, b) => a - b) };
    return sendOrAsk(play, { bank: amount, ...dice }, revision);
  };

  return new Dialog(`${name}'s turn`, (dialog) => {
    const lose = (/** @type {string} */ what) => () =>
      dialog.attempt(() => play.send({ lose: what }, revision));
    const content = [
      h(
        "div",
        { class: "row" },
        button("Bust", lose("turn")),
        flood && button("Flood", lose("score")),
      ),
      field(
        "Banked",
        textBox(amount, type, {
          inputmode: "numeric",
          autofocus: !play.takesTotal,
          class: "large",
        }),
        labels.length > 0 && "With any points that were taken over",
      ),
      labels.length > 0 &&
        h(
          "fieldset",
          { class: "chips" },
          h("legend", {}, areAlike ? "Dice left" : "Which dice are left"),
          leftBoxes(),
        ),
      preferenceTick(play, "totals"),
    ];
    return dialog.form(content, "Bank", bank);
  });
}
