// The list of every legal move.

import { Dialog } from "../ui/dialog.js";
import { moveWords } from "../ui/dice.js";
import { h } from "../ui/dom.js";
import { worthOf } from "./panel.js";

/** @import { Play } from "./play.js" */

/** A tap on a move selects its dice, and makes no step. @param {Play} play */
export function movesDialog(play) {
  return new Dialog("All the moves", (dialog) => {
    const { ranking, advice } = play;
    const { options = [], dice = [] } = play.game.turn ?? {};
    const rankOf = (/** @type {Option} */ option) =>
      ranking.findIndex(({ move }) => move === option.move);
    const rows = options
      .toSorted((a, b) => rankOf(a) - rankOf(b))
      .map((option) => {
        const nextOut = ranking[rankOf(option)]?.next_out;
        const words = h(
          "span",
          {},
          moveWords(option, dice),
          h("small", {}, !option.box && option.detail),
          nextOut && h("small", {}, `The next player goes out ${nextOut} of the time`),
        );
        const choose = () => play.select((selection) => selection.take(option));
        return h("li", {}, dialog.item([words, worthOf(play, option)], choose));
      });
    return [
      ranking.length > 0 &&
        h("p", { class: "quiet" }, `Each figure is the ${advice?.objective}. `, advice?.caveat),
      h("ol", { class: "moves" }, rows),
    ];
  });
}
