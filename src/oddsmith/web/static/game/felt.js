// The table itself: who is playing, what has just happened, and the dice.

import { button } from "../ui/controls.js";
import { blankDie, drawDie, nameOf } from "../ui/dice.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { nameTag, points } from "../ui/players.js";
import { panel } from "./panel.js";
import { gist } from "./playback.js";

/** @import { Play } from "./play.js" */
/** @import { Selection } from "./selection.js" */

const IN_A_ROW = 6;

/** @param {Play} play */
function heading({ game, playback, selection }) {
  const event = playback.scene?.event;
  if (game.outcome && !event) return h("h2", {}, "Game over");
  const seat = game.players.find(({ player }) => player === (event?.player ?? game.mover));
  const pot = (event ?? game.turn)?.pot ?? null;
  const keep = !event && game.turn?.options.find((option) => selection?.fits(option));
  const gain = keep ? keep.points : 0;
  return [
    h("h2", {}, seat && nameTag(seat)),
    pot !== null &&
      h(
        "p",
        { class: "pot" },
        gain > 0 && h("span", { class: "gain" }, `+${points(gain)}`),
        " Pot ",
        h("b", {}, points(pot + gain)),
      ),
  ];
}

/** What the mover should bear in mind, and the latest news. @param {Play} play */
function message({ game, playback, undone }) {
  if (playback.scene) return [];
  const news = game.events.findLast(
    ({ headline, ends_turn: endsTurn, player }) => headline || endsTurn || player === null,
  );
  const told = news && [
    news.headline && h("b", { class: ["headline", news.tone] }, news.headline),
    ` ${gist(news)} `,
  ];
  return [
    h("strong", {}, game.notes.join(" "), " "),
    h("span", {}, undone ? `Undone: ${undone} ` : told),
    game.turn?.boxes.length ? ` ${game.turn.prompt}` : "",
  ];
}

/** @param {Child} content @param {unknown[]} [styles] */
const place = (content, styles = []) => h("span", { class: ["place", ...styles] }, content);

/** @param {Play} play @param {Turn} turn @param {Selection} selection */
function rolledDice(play, turn, selection) {
  const best = play.best && !turn.is_locked ? selection.placesOf(play.best) : [];
  return turn.dice.map((die, at) => {
    const canKeep = selection.canKeep(at);
    const toggle = canKeep && (() => play.select((own) => own.toggle(at)));
    const isBest = best.includes(at);
    return button([drawDie(die), isBest && icon("star")], toggle, {
      class: [
        "place",
        "rolled",
        selection.has(at) && "kept",
        !canKeep && !turn.is_locked && "idle",
      ],
      "aria-label": `Keep ${nameOf(die)}${isBest ? ", advised" : ""}`,
      "aria-pressed": String(selection.has(at)),
      "data-key": `${play.game.revision} ${at}`,
    });
  });
}

/** @param {Play} play */
function dice(play) {
  const { game, selection } = play;
  const event = play.playback.scene?.event ?? (game.outcome && game.events.at(-1));
  if (event) {
    return event.dice.map((die, at) =>
      h(
        "span",
        {
          class: ["place", event.is_roll && "rolled", event.kept.includes(at) && "kept"],
          "data-key": `event ${event.step} ${at}`,
        },
        drawDie(die),
      ),
    );
  }
  if (!game.turn || !selection) return [];
  if (play.takesTotal) return h("output", { class: "total" }, points(Number(selection.total)));
  /** A tap takes an entered die back, and those after it if dice differ. @param {number} at */
  const entered = (at) => {
    const die = selection.entered[at];
    if (!die) return place(blankDie());
    const erase = () => play.select((own) => own.erase(at));
    return button(drawDie(die), erase, { class: "place", "aria-label": `Erase ${nameOf(die)}` });
  };
  return [
    game.turn.aside.map((die) => place(drawDie(die), ["aside"])),
    game.turn.due.map((_, at) => entered(at)),
    rolledDice(play, game.turn, selection),
  ];
}

/** Each part has a fixed height, so that nothing moves as the game goes on. @param {Play} play */
export function felt(play) {
  const rows = Math.ceil(play.game.most_dice / IN_A_ROW);
  const layout = { "data-rows": rows, "data-dice": play.game.dice };
  return h(
    "section",
    { class: "felt", tabindex: -1, "aria-label": "The turn", "aria-busy": play.isSending },
    h("div", { class: "heading" }, heading(play)),
    h("p", { class: "message" }, message(play)),
    h("div", { class: "tray", role: "group", "aria-label": "Dice", ...layout }, dice(play)),
    h("div", { class: "panel" }, panel(play)),
  );
}
