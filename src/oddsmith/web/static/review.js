// A game looked back on: luck, skill and the costliest mistakes.

import { JOB_POLL, jobBox } from "./jobs.js";
import { ask, gamePath, pause } from "./server.js";
import { chartSection } from "./ui/chart.js";
import { address } from "./ui/controls.js";
import { moveWords, smallDice } from "./ui/dice.js";
import { h } from "./ui/dom.js";
import { colourOf, nameTag } from "./ui/players.js";
import { show, topBar } from "./ui/screen.js";

const SUMS =
  "Luck is all that the dice did to these prospects, and mistakes all that choices gave away. " +
  "Each is added up over the whole game, so it can pass 100%.";
const SHOWN_AT_FIRST = 3; // mistakes of one player

/** @param {Mistake} mistake */
const drawMistake = ({ standing, dice, chosen, better, cost }) =>
  h(
    "li",
    {},
    h("div", { class: "heading" }, smallDice(dice), h("b", { class: "cost" }, `cost ${cost}`)),
    h("small", { class: "capital" }, standing),
    h("div", {}, h("small", {}, "Chose"), moveWords(chosen, dice)),
    h("div", {}, h("small", {}, "Best"), moveWords(better, dice)),
  );

/** @param {Account} account */
function verdict({ decisions, mistakes }) {
  if (!decisions) return "No decisions were recorded.";
  return `The best move in ${decisions - mistakes} of ${decisions} decision${decisions > 1 ? "s" : ""}.`;
}

/** @param {Account} account @param {Review} review */
function drawAccount(account, review) {
  const rows = account.rows.map(([name, figure]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, figure)),
  );
  const mistakes = account.costliest.map(drawMistake);
  const later = mistakes.splice(SHOWN_AT_FIRST);
  return h(
    "section",
    { class: ["card", "account", colourOf(account.player, review.players)] },
    h("h2", {}, nameTag(account)),
    h("p", {}, verdict(account)),
    h("h3", { class: "capital" }, review.objective, review.approximate && ", roughly"),
    h("dl", {}, rows),
    mistakes.length > 0 && [
      h("h3", {}, "Costliest mistakes"),
      h("ol", { class: "mistakes" }, mistakes),
    ],
    later.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, `${later.length} more`),
        h("ol", { class: "mistakes" }, later),
      ),
  );
}

/** @param {AbortSignal} left */
export async function reviewPage(left, id = "") {
  /** @param {...Child} content */
  const draw = (...content) =>
    show("Review", h("main", { class: "page" }, topBar("Review", address("game", id)), content));
  const resume = (again = true) => ask(gamePath(id, "resume"), { again }, left);

  /** @type {Game} */
  let game = await resume();
  for (;;) {
    const job = game.jobs.find(({ kind }) => kind === "solve");
    if (!job) break;
    draw(jobBox(job, resume));
    await pause(JOB_POLL);
    game = await resume(false);
  }
  draw(h("p", { class: "quiet" }, "Going through the game…"));
  /** @type {Review} */
  const review = await ask(gamePath(id, "review"), null, left);
  /** @type {GameHistory} */
  const { chart } = await ask(gamePath(id, "history"), null, left);

  const accounts = (/** @type {boolean} */ ofMachines) =>
    review.players
      .filter((account) => Boolean(account.strategy) === ofMachines)
      .map((account) => drawAccount(account, review));
  const machines = accounts(true);
  draw(
    h("h2", { class: "outcome" }, game.outcome ?? "The game so far"),
    chart && chartSection(chart, game.players),
    accounts(false),
    h("p", { class: "quiet" }, SUMS),
    machines.length > 0 &&
      h("details", { class: "machines" }, h("summary", {}, "How the machines played"), machines),
  );
}
