// Drawing dice.

import { h } from "./dom.js";
import { icon } from "./icons.js";

// By face, the places of its pips on a grid of three by three.
const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];
const COLOURS = /\b(green|yellow|red|blue|orange|purple|pink|black|brown|gr[ae]y)\b/i;
const SHORT_NAME = 2; // characters

/** @param {Die} die */
function marks({ pips, symbol, name }) {
  if (symbol) return icon(symbol);
  if (!pips) return h("span", { class: [...name].length > SHORT_NAME ? "word" : "numeral" }, name);
  const dots = (PIPS[pips] ?? []).map((at) =>
    h("circle", { cx: 12.5 + 11.5 * (at % 3), cy: 12.5 + 11.5 * Math.floor(at / 3), r: 4.5 }),
  );
  return h("svg", { class: "pips", viewBox: "0 0 48 48" }, dots);
}

/** @param {Die} die */
export const nameOf = (die) => (die.number ? `${die.name} on die ${die.number}` : die.name);

/** A die. One whose face is named after a colour has that colour. @param {Die} die */
export function drawDie(die) {
  const colour = die.colour ?? COLOURS.exec(die.name)?.[1]?.toLowerCase();
  return h(
    "span",
    { class: "die", "data-colour": colour, role: "img", "aria-label": nameOf(die) },
    marks(die),
    die.number && h("span", { class: "die-number" }, die.number),
  );
}

/** The place of a die that is still to come. */
export const blankDie = () => h("span", { class: "die blank" });

/** Small dice in a line of text. @param {Die[]} dice @param {number[] | null} [places] */
export function smallDice(dice, places = null) {
  const shown = places ? dice.filter((_, place) => places.includes(place)) : dice;
  return h("span", { class: "small-dice" }, shown.map(drawDie));
}

/** A move in words, with the dice that it keeps. @param {Option} option @param {Die[]} dice */
export function moveWords({ keep, label, box }, dice) {
  const kept = keep?.length ? ["Keep ", smallDice(dice, keep), " "] : [];
  return h("span", { class: "move-words" }, kept, h("b", {}, box ? `${label} in ${box}` : label));
}
