// How much help this phone shows. Real dice and dice on the screen each have their own settings.

import { recall, remember } from "../memory.js";

/** @typedef {{ advice: boolean, chances: boolean }} Preferences */

/** @param {Summary} game @returns {Preferences} */
export const preferencesFor = ({ dice }) => ({
  advice: dice === "real",
  chances: true,
  ...recall(`preferences ${dice}`),
});

/** @param {Summary} game @param {Preferences} preferences */
export const keepPreferences = ({ dice }, preferences) =>
  remember(`preferences ${dice}`, preferences);
