// The two large buttons.
//
// Rolling is always on the left and ending the turn on the right. So a second tap that comes
// too slowly to be taken for a double tap can never turn a roll into a bank, or a bank into a roll.

import { playAgain } from "../home/games.js";
import { address, button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { points } from "../ui/players.js";
import { sendOrAsk } from "./doubt.js";
import { totalDialog } from "./total.js";

/** @import { Play } from "./play.js" */

/**
 * @typedef {object} Action
 * @property {string} label
 * @property {(() => unknown) | false} [run]
 * @property {string} [key] its keyboard shortcut
 * @property {Child} [detail]
 * @property {boolean} [isBest]
 * @property {boolean} [isMinor]
 */

/** @param {Play} play @param {string} name @param {string} key @returns {Action} */
function moveAction(play, name, key) {
  const option = play.selection?.option(name);
  if (!option) return { label: name };
  const ranked = play.ranking.find(({ move }) => move === option.move);
  return {
    label: option.label,
    run: () => play.send({ move: option.move }),
    key,
    detail: [
      h("small", {}, option.detail),
      ranked && h("small", {}, ranked.cost ? `costs ${ranked.cost}` : "best"),
    ],
    isBest: ranked?.cost === "",
  };
}

/** @param {Play} play @param {string} total @returns {[Action, Action]} */
function totalActions(play, total) {
  const { revision, corrections } = play.game;
  const bank = () =>
    corrections.left.length ? totalDialog(play, total) : sendOrAsk(play, { bank: total }, revision);
  const bust = () => (corrections.flood ? totalDialog(play) : play.send({ lose: "turn" }));
  return [
    { label: "Bust", run: !total && bust, key: "x", isMinor: true },
    {
      label: total ? `Bank ${points(Number(total))}` : "Bank",
      run: Boolean(total) && bank,
      key: "b",
    },
  ];
}

/** @param {Play} play @returns {[Action, Action]} */
export function actionsOf(play) {
  const { game, playback, selection } = play;
  const { turn } = game;
  if (playback.scene) {
    const label = playback.scene.waits ? "Next" : "Skip";
    const skip = { label, run: () => playback.skip(), key: "enter", isMinor: label === "Skip" };
    return [{ label: "Roll" }, skip];
  }
  if (!turn || !selection) {
    const review = () => location.assign(address("review", game.id));
    return [
      { label: "Play again", run: () => playAgain(game), isMinor: true },
      { label: "Review", run: review },
    ];
  }
  const [roll, end] = turn.buttons;
  if (game.is_waiting) return [{ label: roll }, { label: end }];
  if (play.takesTotal) return totalActions(play, selection.total);
  if (turn.dice.length === 0 && game.dice === "real") {
    const erase = selection.entered.length > 0 && (() => play.undo());
    const total = {
      label: "Just the total",
      run: () => totalDialog(play),
      key: "t",
      isMinor: true,
    };
    return [
      { label: "Erase", run: erase, key: "backspace", isMinor: true },
      game.corrections.results ? total : { label: end },
    ];
  }
  if (turn.due.length)
    return [{ label: roll, run: () => play.send("throw"), key: "r" }, { label: end }];
  return [moveAction(play, roll, "r"), moveAction(play, end, "b")];
}

/** @param {Play} play */
export function actionBar(play) {
  const buttons = actionsOf(play).map(({ label, run, detail, isBest, isMinor }, side) =>
    button([h("b", {}, isBest && icon("star"), label), detail], !play.isSending && run, {
      class: ["action", run && (isMinor ? "minor" : "primary"), isBest && "best"],
      "data-key": side,
    }),
  );
  return h("div", { class: "actions" }, buttons);
}
