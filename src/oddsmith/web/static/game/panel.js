// What lies under the dice: the pad, the advice, a score card, or the story of a turn.

import { jobWords } from "../jobs.js";
import { button } from "../ui/controls.js";
import { drawDie, moveWords, smallDice } from "../ui/dice.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { points } from "../ui/players.js";

/** @import { Play } from "./play.js" */
/** @import { Selection } from "./selection.js" */

const OFFER = "Offer";
const SMALL_PAD = 9; // faces

/** @param {Child} title @param {Child} text @param {string} [tone] */
const banner = (title, text, tone) =>
  h("div", { class: ["banner", tone] }, title && h("h3", {}, title), h("p", {}, text));

/** @param {Child} text */
const prompt = (text) => h("p", { class: "prompt" }, text);

/**
 * The keys of the pad, if a roll is awaited. They stay the same through the roll, and each has the
 * `die` that it enters, unless the next die cannot show that face.
 * @param {Play} play
 */
export function padKeys({ game, selection, playback, isSending }) {
  if (game.dice !== "real" || playback.scene || !game.turn || !selection) return [];
  const faces = new Map(
    game.turn.due.flat().map((die) => [die.name, { ...die, number: undefined }]),
  );
  const next = isSending ? [] : (game.turn.due[selection.entered.length] ?? []);
  return [...faces.values()]
    .sort((a, b) => a.value - b.value)
    .map((face) => ({ face, die: next.find(({ name }) => name === face.name) }));
}

/** @param {Play} play @param {Turn} turn */
function pad(play, turn) {
  const faces = padKeys(play);
  const number = faces.find(({ die }) => die)?.die?.number;
  const keys = faces.map(({ face, die }) =>
    button(drawDie(face), die && (() => play.enter(die)), {
      "aria-label": face.name,
      "data-key": face.name,
    }),
  );
  const style = ["pad", faces.length > SMALL_PAD && "large", play.isSettling && "settling"];
  return [
    prompt(`${turn.prompt} ${number ? `Tap in die ${number}.` : "Tap in what came up."}`),
    h("div", { class: style, role: "group", "aria-label": "What came up" }, keys),
  ];
}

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

/** @param {Play} play @param {Option} option */
const offer = (play, option) =>
  button(
    [h("span", {}, h("b", {}, option.label), h("small", {}, option.detail)), worthOf(play, option)],
    play.isReady && (() => play.send({ move: option.move })),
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
  const style = ["boxes", play.isSettling && "settling"];
  return h("div", { class: style, role: "group", "aria-label": "Boxes" }, boxes);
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
    const words = h(
      "span",
      {},
      h("small", {}, advice?.caveat || "Best move"),
      moveWords(best, turn.dice),
    );
    return button([words, worthOf(play, best)], () => play.select((own) => own.take(best)), {
      class: ["tip", play.isSettling && "settling"],
    });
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
    {
      class: ["shortcut", play.isSettling && "settling"],
    },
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
  if (turn.due.length) return game.dice === "real" ? pad(play, turn) : banner("", turn.prompt);
  if (turn.boxes.length) return scoreCard(play, turn, selection);
  const offers = turn.options.filter((option) => option.button === OFFER);
  if (offers.length) return [prompt(turn.prompt), offers.map((option) => offer(play, option))];
  return [h("p", { class: "prompt feedback" }, feedback(turn, selection)), tip(play, turn)];
}
