// Changing who sits where, with what score.

import { Refusal } from "../server.js";
import { button, field, iconButton, options, select, textBox } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { focusOn, h } from "../ui/dom.js";
import { sendOrAsk } from "./doubt.js";

/** @import { Play } from "./play.js" */
/** @typedef {{ key: string, player: number | null, name: string, score: string, busts: string }} Row */

/** The table as it is being edited, in turn order. */
class Draft {
  round = "";
  passed = "";
  #added = 0;

  /** @param {Game} game */
  constructor({ players, mover }) {
    /** @type {Row[]} */
    this.rows = players.map(({ player, name, score, busts }) => ({
      key: String(player),
      player,
      name,
      score: String(score),
      busts: String(busts),
    }));
    this.mover = String(mover);
  }

  /** Take in what has been played meanwhile, wherever nothing was changed here. @param {Game} was @param {Game} now */
  follow(was, now) {
    const [before, after] = [new Draft(was), new Draft(now)];
    for (const row of this.rows) {
      const [old, latest] = [before, after].map(({ rows }) =>
        rows.find(({ key }) => key === row.key),
      );
      for (const part of /** @type {const} */ (["name", "score", "busts"])) {
        if (latest && row[part] === old?.[part]) row[part] = latest[part];
      }
    }
    this.rows.push(...after.rows.filter(({ key }) => !before.rows.some((row) => row.key === key)));
    if (this.mover === before.mover && this.rows.some(({ key }) => key === after.mover))
      this.mover = after.mover;
  }

  add() {
    const key = `new ${this.#added++}`;
    this.rows.push({ key, player: null, name: "", score: "0", busts: "0" });
    return key;
  }

  /** @param {Row} row */
  drop(row) {
    const at = this.rows.indexOf(row);
    this.rows.splice(at, 1);
    if (row.key === this.mover) this.mover = this.rows[at % this.rows.length]?.key ?? "";
  }

  /** @param {Row} row */
  raise(row) {
    const at = this.rows.indexOf(row);
    this.rows.splice(at - 1, 0, ...this.rows.splice(at, 1));
  }

  get step() {
    const first = this.rows.findIndex(({ key }) => key === this.mover);
    const table = [...this.rows.slice(first), ...this.rows.slice(0, first)].map((row) => ({
      player: row.player,
      name: row.name,
      score: row.score.trim().replace("−", "-") || 0,
      busts: row.busts.trim() || 0,
    }));
    return { table, passed: this.passed.trim(), round: this.round.trim() };
  }
}

/** @param {Row} row @param {Draft} draft @param {Game} game @param {Dialog} dialog */
function drawRow(row, draft, { corrections }, dialog) {
  const whose = row.player === null ? "the new player" : row.name;
  /** @param {"name" | "score" | "busts"} part @param {string} label */
  const box = (part, label) => {
    const change = (/** @type {string} */ text) => {
      row[part] = text;
      dialog.draw();
    };
    return textBox(row[part], change, {
      class: `${part}-box`,
      "aria-label": `${label} of ${whose}`,
    });
  };
  const then = (/** @type {() => void} */ change) => () => {
    change();
    dialog.draw();
  };
  return h(
    "li",
    { "data-key": row.key },
    box("name", "Name"),
    corrections.scores && box("score", "Score"),
    corrections.busts && box("busts", "Busts in a row"),
    iconButton(
      "up",
      `Seat ${whose} earlier`,
      row !== draft.rows[0] && then(() => draft.raise(row)),
    ),
    iconButton("close", `Drop ${whose}`, draft.rows.length > 1 && then(() => draft.drop(row))),
  );
}

/** @param {Play} play */
export function seatsDialog(play) {
  let { game } = play;
  const { scores, busts, round, offer } = game.corrections;
  const draft = new Draft(game);
  /** @param {"mover" | "round" | "passed"} part */
  const setter = (part) => (/** @type {string} */ text) => {
    draft[part] = text;
  };
  const parts = ["name", scores && "score", busts && "busts in a row"].filter(Boolean).join(", ");
  const save = async () => {
    if (play.game.revision === game.revision) {
      try {
        return await sendOrAsk(play, draft.step, game.revision);
      } catch (error) {
        if (!(error instanceof Refusal && error.isStale)) throw error;
      }
    }
    draft.follow(game, play.game);
    game = play.game;
    throw new Error("The game has moved on meanwhile. Check these, and save again.");
  };

  return new Dialog("Players and scores", (dialog) => {
    const add = () => {
      const key = draft.add();
      dialog.draw();
      focusOn(`dialog [data-key="${key}"] input`);
    };
    const movers = draft.rows.map(({ key, name }) => [key, name || "The new player"]);
    const content = [
      h("p", { class: "quiet" }, `In turn order: ${parts}.`),
      h(
        "ol",
        { class: "seats" },
        draft.rows.map((row) => drawRow(row, draft, game, dialog)),
      ),
      button("Add a player", add),
      field("To play now", select(options(movers, draft.mover), setter("mover"))),
      round && field("Round", textBox(draft.round, setter("round"), { placeholder: round })),
      offer &&
        !game.outcome &&
        field(
          "Passed on",
          textBox(draft.passed, setter("passed"), { inputmode: "numeric" }),
          `If this is left empty, the ${offer} changes with their score.`,
        ),
    ];
    return dialog.form(content, "Save", save);
  });
}
