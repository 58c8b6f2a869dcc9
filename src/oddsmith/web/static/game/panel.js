// What lies under the dice: the pad, the advice, a score card, or the story of a turn.

import { jobWords } from "../jobs.js";
import { button } from "../ui/controls.js";
import { moveWords, smallDice } from "../ui/dice.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { points } from "../ui/players.js";
import { dicePad, totalPad } from "./pad.js";

/** @import { Play } from "./play.js" */
/** @import { Selection } from "./selection.js" */

/** @param {Child} title @param {Child} text @param {string} [tone] */
const banner = (title, text, tone) =>
  h("div", { class: ["banner", tone] }, title && h("h3", {}, title), h("p", {}, text));

/** @param {Child} text */
const prompt = (text) => h("p", { class: "prompt" }, text);

/** A move's value, and what it costs against the best. @param {Play} play @param {Option} option */
export function worthOf(play, option) {
  const ranked = play.ranking.find(({ move }) => move === option.move);
  if (!ranked) return null;
  return h(
    "span",
    { class: "worth" },
    h("b", {}, play.advice?.approximate && "≈", ranked.worth),
    h("small", {}, ranked.cost ? `costs ${ranked.cost}` : [icon("star"), " best"]),
  );
}

/** The moves that are each a button of their own. @param {Turn} turn */
export const offersOf = (turn) => turn.options.filter(({ button: name }) => !name);

/** @param {Play} play @param {Option} option */
const offer = (play, option) =>
  button(
    [h("span", {}, h("b", {}, option.label), h("small", {}, option.detail)), worthOf(play, option)],
    !play.isSending && (() => play.send({ move: option.move })),
    { class: ["offer", option === play.best && "best"], "data-key": option.move },
  );

/** @param {Play} play @param {Turn} turn @param {Selection} selection */
function scoreCard(play, turn, selection) {
  const boxes = turn.boxes.map(({ box, points: written }) => {
    const option = turn.options.find((each) => each.box === box);
    const choose = () =>
      play.select((own) => {
        own.box = own.box === box ? null : box;
      });
    const isBest = option && option === play.best;
    const shown = [
      h("span", {}, box),
      h("b", {}, written ?? option?.points),
      isBest && icon("star"),
    ];
    return button(shown, option && choose, {
      class: ["box", written !== null && "filled", isBest && "best"],
      "aria-pressed": String(selection.box === box),
      "data-key": box,
    });
  });
  return h("div", { class: "boxes", role: "group", "aria-label": "Boxes" }, boxes);
}

/** What the selected dice are worth, or why they are no keep. @param {Turn} turn @param {Selection} selection */
function feedback(turn, selection) {
  if (turn.options.some((option) => selection.fits(option))) {
    return selection.refusal ?? (turn.is_locked ? turn.prompt : "Roll again, or bank?");
  }
  return selection.isEmpty ? turn.prompt : "These dice are not a keep yet.";
}

/** The best move. A tap selects its dice, and makes no step. @param {Play} play @param {Turn} turn */
function tip(play, turn) {
  const { best, game, advice } = play;
  if (best) {
    const title = h("small", {}, icon("star"), ` ${advice?.caveat || "Best move"}`);
    const worth = h("b", { class: "worth" }, advice?.approximate && "≈", play.ranking[0]?.worth);
    return button(
      [title, worth, moveWords(best, turn.dice)],
      () => play.select((own) => own.take(best)),
      { class: "tip" },
    );
  }
  const job = game.jobs.find(({ kind }) => kind === "solve");
  const problem = job ? jobWords(job) : advice?.problem;
  const isWanted = play.preferences.advice || play.hasHint;
  if (isWanted && !problem) return null; // the advice is a moment away
  const why = job?.state === "working" ? "Advice is on its way." : `No advice. ${problem}`;
  return [!turn.is_locked && takeAll(play, turn), isWanted && h("p", { class: "aside-note" }, why)];
}

/** A quick way to select the keep of the most points. @param {Play} play @param {Turn} turn */
function takeAll(play, turn) {
  const most = turn.options.reduce((a, b) => (b.points > a.points ? b : a));
  const words = h("span", {}, h("small", {}, "The most points"), smallDice(turn.dice, most.keep));
  return button(
    [words, h("b", {}, points(most.points))],
    () => play.select((own) => own.take(most)),
    { class: "shortcut" },
  );
}

/** @param {Play} play */
function waitingMachine(play) {
  const job = play.game.jobs[0];
  const isStopped = job && job.state !== "working";
  return [
    banner("", ["The machine plays once it has learned these rules. ", job && jobWords(job)]),
    isStopped && button("Try again", () => play.resume(true), { class: "offer" }),
  ];
}

/** @param {Play} play @returns {Child} */
export function panel(play) {
  const { game, selection } = play;
  const { turn } = game;
  const event = play.playback.scene?.event;
  if (event) return banner(event.headline, event.sentences.join(" "), event.tone);
  if (!turn || !selection) return banner([icon("trophy"), game.outcome], "", "good");
  if (game.is_waiting) return waitingMachine(play);
  if (play.takesTotal) return totalPad(play);
  if (turn.due.length) return game.dice === "real" ? dicePad(play, turn) : banner("", turn.prompt);
  if (turn.boxes.length) return scoreCard(play, turn, selection);
  const offers = offersOf(turn).map((option) => offer(play, option));
  if (offers.length) return [prompt(turn.prompt), offers];
  return [h("p", { class: "prompt feedback" }, feedback(turn, selection)), tip(play, turn)];
}
