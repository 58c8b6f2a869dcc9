// Players' colours, names and scores.

import { h } from "./dom.js";
import { icon } from "./icons.js";

const COLOURS = 8;
const TOO_LONG = 1e7; // to be written out in a narrow place

/**
 * A player's colour, as a class. One who joined after eight others takes one that has come free.
 * @param {number} player @param {Seat[]} players
 */
export function colourOf(player, players) {
  if (player < COLOURS) return `player-${player}`;
  const numbers = players.map((each) => each.player).sort((a, b) => a - b);
  const free = [...Array(COLOURS).keys()].filter((number) => !numbers.includes(number));
  const place = numbers.filter((number) => number >= COLOURS).indexOf(player);
  return `player-${free[place] ?? player % COLOURS}`;
}

/** A name on one line, marked if it is a machine's. @param {Seat} seat */
export const nameTag = ({ name, strategy }) =>
  h("span", { class: "name", title: name }, strategy && icon("machine"), h("bdi", {}, name));

/** @param {number} amount */
export const points = (amount) => amount.toLocaleString("en-US");

/** @param {number} amount */
export function shortPoints(amount) {
  if (Math.abs(amount) < TOO_LONG) return points(amount);
  return amount.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 4 });
}
