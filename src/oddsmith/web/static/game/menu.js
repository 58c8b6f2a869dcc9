// What else can be done with a game.

import { gameItems } from "../home/games.js";
import { jobBox } from "../jobs.js";
import { Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { preferenceTick } from "./preferences.js";
import { seatsDialog } from "./seats.js";

/** @import { Play } from "./play.js" */

/** @param {Play} play */
export function menuDialog(play) {
  const refresh = async (again = false) => {
    await play.resume(again);
    play.draw();
  };

  return new Dialog("This game", (dialog) => {
    const [job] = play.game.jobs;
    return [
      job && jobBox(job, () => refresh(true)),
      preferenceTick(play, "advice"),
      preferenceTick(play, "chances"),
      play.game.dice === "real" && play.game.corrections.results && preferenceTick(play, "totals"),
      h(
        "div",
        { class: "menu" },
        dialog.item("Change players or scores", () => seatsDialog(play)),
        gameItems(dialog, play.game, refresh),
      ),
    ];
  });
}
