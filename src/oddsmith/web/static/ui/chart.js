// Each player's value, turn by turn.

import { h } from "./dom.js";
import { colourOf, nameTag } from "./players.js";

const WIDTH = 340;
const HEIGHT = 140;
const LEFT = 42;
const EDGE = 8;

/** @param {Chart} chart @param {Seat[]} players */
function drawing({ lines, is_chance: isChance, objective }, players) {
  const values = Object.values(lines).flatMap((line) => line.map((value) => value ?? 0));
  const top = isChance ? 1 : Math.ceil(Math.max(...values) / 2) * 2 || 2;
  const y = (/** @type {number} */ value) => HEIGHT - EDGE - ((HEIGHT - 2 * EDGE) * value) / top;

  const grid = [0, top / 2, top].map((value) => [
    h("line", { x1: LEFT, x2: WIDTH - EDGE, y1: y(value), y2: y(value) }),
    h("text", { x: LEFT - 5, y: y(value) + 4 }, isChance ? `${100 * value}%` : value),
  ]);
  const curves = Object.entries(lines).map(([player, line]) => {
    const gap = (WIDTH - LEFT - EDGE) / Math.max(line.length - 1, 1);
    const dots = line.flatMap((value, turn) =>
      value === null ? [] : [[LEFT + gap * turn, y(value)]],
    );
    const [cx, cy] = dots.at(-1) ?? [];
    const colour = colourOf(Number(player), players);
    return [
      h("polyline", { class: colour, points: dots.join(" ") }),
      cx && h("circle", { class: colour, cx, cy, r: 3.5 }),
    ];
  });
  const about = { role: "img", "aria-label": `The ${objective}, turn by turn` };
  return h("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, ...about }, grid, curves);
}

/** @param {Chart} chart @param {Seat[]} players */
export function chartSection(chart, players) {
  const key = players.map((seat) =>
    h("li", { class: colourOf(seat.player, players) }, nameTag(seat)),
  );
  return h(
    "section",
    { class: "card", "data-key": "chart" },
    h("h2", { class: "capital" }, chart.objective, chart.approximate && ", roughly"),
    drawing(chart, players),
    h("ul", { class: "key" }, key),
  );
}
