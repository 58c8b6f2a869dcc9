// Everybody's score, and whose turn it is.

import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { colourOf, nameTag, points, shortPoints } from "../ui/players.js";
import { seatsDialog } from "./seats.js";

/** @import { Play } from "./play.js" */

const IN_A_ROW = 4;
const LONG_SCORE = 6; // characters

/** @param {Play} play @param {Player} seat */
function footnote({ game, latestAdvice: advice, preferences, playback }, seat) {
  if (playback.scene) return "";
  if (game.outcome) return seat.has_won && [icon("trophy"), " won"];
  const value = preferences.chances && advice?.values[seat.player];
  const busts = `${seat.busts} bust${seat.busts > 1 ? "s" : ""} in a row`;
  return [
    seat.busts > 0 &&
      h("span", { class: "busts", role: "img", "aria-label": busts }, `✕${seat.busts} `),
    value &&
      h(
        "span",
        { title: advice?.objective },
        advice?.is_chance ? advice.approximate && "≈" : "→ ",
        value,
      ),
  ];
}

/** @param {Play} play */
export function scoreboard(play) {
  const { game } = play;
  const event = play.playback.scene?.event;
  const mover = event ? event.player : !game.outcome && game.mover;
  const tiles = game.players.map((seat) => {
    const score = event?.scores[seat.player] ?? seat.score;
    const shown = shortPoints(score);
    return h(
      "li",
      {
        class: colourOf(seat.player, game.players),
        "aria-current": seat.player === mover,
        "data-key": seat.player,
      },
      nameTag(seat),
      h(
        "b",
        { class: ["score", shown.length > LONG_SCORE && "long"], title: points(score) },
        shown,
      ),
      h("small", {}, footnote(play, seat)),
      game.target &&
        h("progress", { value: Math.max(score, 0), max: game.target, "aria-hidden": true }),
    );
  });
  const onclick = () => play.isSending || play.playback.scene || seatsDialog(play);
  const rows = Math.ceil(tiles.length / IN_A_ROW);
  const layout = { "data-rows": rows, "data-columns": Math.ceil(tiles.length / rows) };
  return h("ul", { class: "scores", "aria-label": "Scores", onclick, ...layout }, tiles);
}
