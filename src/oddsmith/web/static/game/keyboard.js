// Playing by keyboard.

import { reporting } from "../ui/notices.js";
import { DOUBLE_TAP } from "../ui/taps.js";
import { actionsOf } from "./actions.js";
import { padKeys, typeTotal } from "./pad.js";
import { offersOf } from "./panel.js";

/** @import { Play } from "./play.js" */
/** @import { Action } from "./actions.js" */

const DIGITS = 9;

export const SHORTCUTS =
  "Type the faces that came up, and then those to keep. R rolls, B banks or scores, and Enter " +
  "goes on. F starts fresh, and P piggybacks. A selects the advised dice, T tells just the total, " +
  "U undoes, H gives a hint, and M lists the moves. When keeping totals only, X is a bust.";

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

/** Each offer's key is the first letter of its move. @param {Play} play @returns {Action[]} */
function offerActions(play) {
  const { game, playback } = play;
  if (!game.turn || playback.scene) return [];
  return offersOf(game.turn).map(({ move, label }) => ({
    label,
    key: move[0],
    run: () => play.send({ move }),
  }));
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
  let last = { key: "", at: 0 };

  /** @param {string} key */
  function workOf(key) {
    const { best } = play;
    if (play.takesTotal && /^([0-9]|backspace)$/.test(key)) {
      return () => typeTotal(play, key === "backspace" ? "" : key);
    }
    if (/^[1-9]$/.test(key)) return () => typeDigit(play, Number(key));
    if (key === "a") return best && (() => play.select((selection) => selection.take(best)));
    // The same key twice in a hurry is a double tap too.
    const isRepeat =
      key === last.key && key !== "backspace" && performance.now() - last.at < DOUBLE_TAP;
    const actions = play.isSending || isRepeat ? [] : [...actionsOf(play), ...offerActions(play)];
    return [...actions, ...tools()].find((action) => action.key === key)?.run;
  }

  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const key = event.key.toLowerCase();
    const work = isForGame(event) && workOf(key);
    last = { key, at: performance.now() };
    if (!work) return;
    event.preventDefault();
    reporting(work)();
  };
  addEventListener("keydown", onKey, { signal: left });
}
