// The game that is being set up. It is remembered as it is typed, so leaving loses nothing.

import { recall, remember } from "../memory.js";
import { ask } from "../server.js";
import { reporting } from "../ui/notices.js";

/** @typedef {{ name: string, score: string, strategy: string | null }} DraftSeat */

/**
 * @typedef {object} Draft
 * @property {string} rules
 * @property {string} target if it is not that of the rules
 * @property {"real" | "simulated"} dice
 * @property {DraftSeat[]} seats
 */

/** @param {string} name @returns {DraftSeat} */
export const person = (name) => ({ name, score: "", strategy: null });

/** @returns {Draft} */
export function loadDraft() {
  /** @type {string[]} */
  const names = recall("names") ?? ["", ""]; // as Oddsmith 0.1.0 kept them
  return {
    rules: "marbles",
    target: "",
    dice: "real",
    seats: names.map(person),
    ...recall("draft"),
  };
}

/** @param {Draft} draft */
export const keepDraft = (draft) => remember("draft", draft);

/** Have the next game played by some rules. @param {string} rules */
export const chooseRules = (rules) => keepDraft({ ...loadDraft(), rules, target: "" });

/** Oddsmith 0.1.0 kept one set of house rules in each browser. This hands them to the server. */
export const adoptOldRules = reporting(async () => {
  const rules = recall("house rules");
  if (!rules) return;
  /** @type {SavedRules} */
  const saved = await ask("adopt-rules", { rules });
  if (recall("race") === "house") chooseRules(saved.rules);
  remember("house rules", null);
});

/** The players, each with a name of their own. @param {Draft} draft @param {Machine[]} machines */
export function playersOf({ seats }, machines) {
  return seats.map((own, at) => {
    const { name, score, strategy } = own;
    if (!strategy) return { name: name.trim() || `Player ${at + 1}`, score: score.trim() };
    const alike = seats.filter((seat) => seat.strategy === strategy);
    const number = alike.indexOf(own) + 1;
    const called = machines.find((machine) => machine.strategy === strategy)?.name;
    return {
      name: alike.length > 1 ? `${called} ${number}` : called,
      score: score.trim(),
      strategy,
    };
  });
}
