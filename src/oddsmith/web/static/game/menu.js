// What else can be done with a game.

import { gameItems } from "../home/games.js";
import { jobBox } from "../jobs.js";
import { tick } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { keepPreferences } from "./preferences.js";
import { seatsDialog } from "./seats.js";

/** @import { Play } from "./play.js" */

/** @param {Play} play */
export function menuDialog(play) {
  /** @param {"advice" | "chances"} name @param {string} label */
  const preference = (name, label) =>
    tick(label, play.preferences[name], (isOn) => {
      play.preferences[name] = isOn;
      keepPreferences(play.game, play.preferences);
      play.draw();
    });
  const refresh = async (again = false) => {
    await play.resume(again);
    play.draw();
  };

  return new Dialog("This game", (dialog) => {
    const [job] = play.game.jobs;
    return [
      job && jobBox(job, () => refresh(true)),
      preference("advice", "Always mark the best move"),
      preference("chances", "Show everybody's prospects"),
      h(
        "div",
        { class: "menu" },
        dialog.item("Change players or scores", () => seatsDialog(play)),
        gameItems(dialog, play.game, refresh),
      ),
    ];
  });
}
