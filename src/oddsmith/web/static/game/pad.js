// Where players with their own dice tap in a roll, or else only the total of a turn.

import { button } from "../ui/controls.js";
import { drawDie } from "../ui/dice.js";
import { h } from "../ui/dom.js";

/** @import { Play } from "./play.js" */

const SMALL_PAD = 9; // faces
const DIGITS = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "00", "0"];
const LONGEST_TOTAL = 7; // digits

/**
 * The keys of the pad, if a roll is awaited. They stay the same through the roll, and each has the
 * `die` that it enters, unless the next die cannot show that face.
 * @param {Play} play
 */
export function padKeys({ game, selection, playback, isSending }) {
  if (game.dice !== "real" || playback.scene || !game.turn || !selection) return [];
  const faces = new Map(
    game.turn.due.flat().map((die) => [die.name, { ...die, number: undefined }]),
  );
  const next = isSending ? [] : (game.turn.due[selection.entered.length] ?? []);
  return [...faces.values()]
    .sort((a, b) => a.value - b.value)
    .map((face) => ({ face, die: next.find(({ name }) => name === face.name) }));
}

/** @param {Play} play @param {Turn} turn */
export function dicePad(play, turn) {
  const faces = padKeys(play);
  const number = faces.find(({ die }) => die)?.die?.number;
  const keys = faces.map(({ face, die }) =>
    button(drawDie(face), die && (() => play.enter(die)), {
      "aria-label": face.name,
      "data-key": face.name,
    }),
  );
  const style = ["pad", faces.length > SMALL_PAD && "large"];
  return [
    h(
      "p",
      { class: "prompt" },
      `${turn.prompt} ${number ? `Tap in die ${number}.` : "Tap in what came up."}`,
    ),
    h("div", { class: style, role: "group", "aria-label": "What came up" }, keys),
  ];
}

/** Add digits to the total, or with none erase its last. @param {Play} play @param {string} digits */
export function typeTotal(play, digits) {
  play.select((selection) => {
    const typed = digits ? selection.total + digits : selection.total.slice(0, -1);
    selection.total = typed.replace(/^0+/, "").slice(0, LONGEST_TOTAL);
  });
}

/** @param {Play} play */
export function totalPad(play) {
  const keys = DIGITS.map((digits) => button(digits, () => typeTotal(play, digits)));
  const erase = button("⌫", () => typeTotal(play, ""), { "aria-label": "Erase" });
  return h(
    "div",
    { class: "pad digits", role: "group", "aria-label": "The turn's total" },
    keys,
    erase,
  );
}
