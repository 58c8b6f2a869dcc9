// Playing by keyboard.

import { reporting } from "../ui/notices.js";
import { actionsOf } from "./actions.js";
import { padKeys } from "./panel.js";

/** @import { Play } from "./play.js" */
/** @import { Action } from "./actions.js" */

const DIGITS = 9;

export const SHORTCUTS =
  "Type the faces that came up, and then those to keep. R rolls, B banks, S scores, and Enter " +
  "goes on. A selects the advised dice, T tells just the total, U undoes, H gives a hint, " +
  "and M lists the moves.";

/** Keep one more die of a face, or none if all are kept. @param {Play} play @param {number} face */
function keepFace(play, face) {
  const dice = play.game.turn?.dice ?? [];
  play.select((selection) => {
    const places = [...dice.keys()].filter(
      (at) => dice[at]?.value === face && selection.canKeep(at),
    );
    const free = places.find((at) => !selection.has(at));
    for (const at of free === undefined ? places : [free]) selection.toggle(at);
  });
}

/** @param {Play} play @param {number} digit */
function typeDigit(play, digit) {
  const keys = padKeys(play);
  if (!keys.length) return play.playback.scene || keepFace(play, digit);
  const die = keys.find(({ face }) => face.value === digit)?.die;
  return die && keys.length <= DIGITS && play.enter(die);
}

/** @param {KeyboardEvent} event */
function isForGame(event) {
  const isOnControl = event.target instanceof Element && event.target.closest("button, a, summary");
  if (event.key === "Enter" && isOnControl) return false;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  return !(hasModifier || event.repeat || document.querySelector("dialog[open]"));
}

/** @param {Play} play @param {() => Action[]} tools @param {AbortSignal} left */
export function listenToKeys(play, tools, left) {
  /** @param {string} key */
  function workOf(key) {
    const { best } = play;
    if (/^[1-9]$/.test(key)) return () => typeDigit(play, Number(key));
    if (key === "a") return best && (() => play.select((selection) => selection.take(best)));
    const actions = actionsOf(play).filter(() => play.isReady || key === "backspace");
    return [...actions, ...tools()].find((action) => action.key === key)?.run;
  }

  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const work = isForGame(event) && workOf(event.key.toLowerCase());
    if (!work) return;
    event.preventDefault();
    reporting(work)();
  };
  addEventListener("keydown", onKey, { signal: left });
}
