// How much help this phone shows. Real dice and dice on the screen each have their own settings.

import { recall, remember } from "../memory.js";
import { tick } from "../ui/controls.js";

const LABELS = {
  advice: "Always mark the best move",
  chances: "Show everybody's prospects",
  totals: "Keep totals only, without the dice",
};

/** @typedef {{ advice: boolean, chances: boolean, totals: boolean }} Preferences */

/** @param {Summary} game @returns {Preferences} */
export const preferencesFor = ({ dice }) => ({
  advice: dice === "real",
  chances: true,
  totals: false,
  ...recall(`preferences ${dice}`),
});

/** @param {import("./play.js").Play} play @param {keyof Preferences} name */
export const preferenceTick = (play, name) =>
  tick(LABELS[name], play.preferences[name], (isOn) => {
    play.preferences[name] = isOn;
    remember(`preferences ${play.game.dice}`, play.preferences);
    play.draw();
  });
