// How to play a game, and the cards and the report about it.

import { ask } from "./server.js";
import { address, link, sentenceList } from "./ui/controls.js";
import { Dialog } from "./ui/dialog.js";
import { h } from "./ui/dom.js";

/** @type {Record<string, string>} */
export const PAPERS = { card: "Strategy card", "card:pocket": "Pocket card", report: "Report" };

/** @param {string} rules @param {AbortSignal} left @returns {Promise<About>} */
export const askAbout = (rules, left, target = "") => ask("about", { rules, target }, left);

/** @param {About} about @param {string} rules @param {Child} [more] */
export function howToPlay(about, rules, more) {
  const papers = about.pages.map((kind) => link(PAPERS[kind], address("paper", kind, rules)));
  return new Dialog("How to play", () => [
    h("h3", {}, about.name),
    sentenceList(about.sentences),
    papers.length > 0 && [h("h3", {}, "How to play well"), h("div", { class: "row" }, papers)],
    more,
  ]);
}
