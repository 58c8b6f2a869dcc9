// Each player's value, turn by turn.

import { h } from "./dom.js";

const WIDTH = 340, HEIGHT = 140, LEFT = 40, RIGHT = 8, EDGE = 8;

/** A player's colour. One who joined after eight others takes a colour that has come free. */
export function colour(player, players) {
  const numbers = players.map((each) => each.player).sort((a, b) => a - b);
  const free = [0, 1, 2, 3, 4, 5, 6, 7].filter((number) => !numbers.includes(number));
  return `player-${player < 8 ? player : free[numbers.filter((number) => number >= 8).indexOf(player)]}`;
}

export function chart({ chart: lines, is_chance: isChance, objective, values }, players) {
  const all = Object.values(lines), last = Math.max(all[0].length - 1, 1);
  const top = isChance ? 1 : Math.ceil(Math.max(...all.flat()) / 2) * 2 || 2;
  const x = (turn) => LEFT + (WIDTH - LEFT - RIGHT) * turn / last;
  const y = (value) => HEIGHT - EDGE - (HEIGHT - 2 * EDGE) * value / top;
  const about = players.map(({ player, name }) => `${name} ${values[player]}`).join(", ");
  return h("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${objective}, turn by turn. Now ${about}` },
    [0, top / 2, top].map((value) => [
      h("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
      h("text", { x: LEFT - 5, y: y(value) + 4, "text-anchor": "end" }, isChance ? `${100 * value}%` : String(value))]),
    Object.entries(lines).map(([player, line]) => [
      h("polyline", { class: colour(Number(player), players), points: line.map((value, turn) => value === null ? "" : `${x(turn)},${y(value)}`).join(" ") }),
      line.at(-1) !== null && h("circle", { class: colour(Number(player), players), cx: x(line.length - 1), cy: y(line.at(-1)), r: 3.5 })]));
}
