// The game so far: the score sheet, the chart and the log.

import { ask, gamePath } from "../server.js";
import { chartSection } from "../ui/chart.js";
import { button } from "../ui/controls.js";
import { Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { reporting } from "../ui/notices.js";
import { colourOf, nameTag, points } from "../ui/players.js";
import { seatsDialog } from "./seats.js";

/** @import { Play } from "./play.js" */

/** @param {GameHistory} history @param {Player[]} players */
function table({ sheet }, players) {
  const heads = players.map((seat) =>
    h("th", { scope: "col", class: colourOf(seat.player, players) }, nameTag(seat)),
  );
  const rows = sheet.map(({ label, cells }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, label),
      players.map(({ player }) => {
        const cell = cells[player];
        return h("td", {}, cell?.note && h("small", { class: cell.tone }, cell.note), cell?.text);
      }),
    ),
  );
  const totals = players.map(({ score }) => h("td", {}, points(score)));
  return h(
    "div",
    { class: "scrolls", tabindex: 0, role: "region", "aria-label": "Score sheet" },
    h(
      "table",
      { class: "sheet" },
      h("thead", {}, h("tr", {}, h("td"), heads)),
      h("tbody", {}, rows),
      h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, "Total"), totals)),
    ),
  );
}

export class Sheet {
  /** @type {GameHistory | null} */
  #history = null;
  /** @type {Dialog | null} */
  #dialog = null;
  #askedFor = "";
  #play;
  #left;

  /** @param {Play} play @param {AbortSignal} left */
  constructor(play, left) {
    this.#play = play;
    this.#left = left;
  }

  /** Fetch the history if it has changed, and would give away no machine's turn. */
  #refresh() {
    const { game, advice, playback } = this.#play;
    const isAdviceComing = !advice && game.jobs.length === 0; // and it should come first
    const wanted = `${game.revision} ${Boolean(advice)}`;
    if (wanted === this.#askedFor || (this.#history && (playback.scene || isAdviceComing))) return;
    this.#askedFor = wanted;
    reporting(async () => {
      /** @type {GameHistory} */
      const history = await ask(gamePath(game.id, "history"), null, this.#left);
      if (history.revision >= (this.#history?.revision ?? 0)) this.#history = history;
      if (history.chart?.is_partial) this.#askedFor = ""; // so drawing it asks for more
      this.#dialog?.draw();
      this.#play.draw();
    })();
  }

  view() {
    this.#refresh();
    const { game, preferences } = this.#play;
    const history = this.#history;
    const correct = () => {
      this.#dialog?.close();
      seatsDialog(this.#play);
    };
    const log = history?.log.toReversed().map((line) => h("li", {}, line));
    return [
      h(
        "section",
        { class: "card", "data-key": "sheet" },
        button("Change players or scores", !this.#play.isSending && correct),
        history && table(history, game.players),
      ),
      preferences.chances && history?.chart && chartSection(history.chart, game.players),
      log?.length
        ? h(
            "section",
            { class: "card", "data-key": "log" },
            h("h2", {}, "Step by step"),
            h("ol", { class: "log" }, log),
          )
        : null,
    ];
  }

  async open() {
    this.#dialog = new Dialog("Score sheet", () => this.view());
    await this.#dialog.closed;
    this.#dialog = null;
  }
}
