// The page of a game in progress. The server says what may be done, and this draws it.

import { askAbout, howToPlay } from "../about.js";
import { jobProgress } from "../jobs.js";
import { ask, gamePath } from "../server.js";
import { button, iconButton } from "../ui/controls.js";
import { focusOn, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { show, topBar } from "../ui/screen.js";
import { actionBar } from "./actions.js";
import { felt } from "./felt.js";
import { listenToKeys, SHORTCUTS } from "./keyboard.js";
import { menuDialog } from "./menu.js";
import { movesDialog } from "./moves.js";
import { Play } from "./play.js";
import { scoreboard } from "./scoreboard.js";
import { Sheet } from "./sheet.js";

/** @import { Action } from "./actions.js" */
/** @import { Dialog } from "../ui/dialog.js" */

const WIDE = matchMedia("(min-width: 52rem)");

class GamePage {
  /** @type {Dialog | null} one that shows the game as it stands, and so is drawn with it */
  #dialog = null;
  #screen = "";
  #left;

  /** @param {Game} game @param {AbortSignal} left */
  constructor(game, left) {
    this.#left = left;
    this.play = new Play(game, left, () => this.draw());
    this.sheet = new Sheet(this.play, left);
  }

  /** @returns {(Action & { drawing: string })[]} */
  tools() {
    const { play } = this;
    const { game, selection, playback } = play;
    const hasMoves = Boolean(game.turn?.options.length) && !playback.scene && !game.is_waiting;
    const canUndo = game.can_undo || Boolean(selection?.entered.length) || play.isSending;
    const hint = () => {
      play.hasHint = true;
      play.select((own) => play.best && own.take(play.best));
    };
    const moves = () => {
      this.#dialog = movesDialog(play);
    };
    return [
      { label: "Undo", drawing: "undo", run: canUndo && (() => play.undo()), key: "u" },
      { label: "Hint", drawing: "hint", run: hasMoves && hint, key: "h" },
      { label: "Moves", drawing: "list", run: hasMoves && moves, key: "m" },
      { label: "Scores", drawing: "sheet", run: () => this.sheet.open() },
    ];
  }

  #bar() {
    const { game, isSending } = this.play;
    const rules = `game:${game.id}`;
    const keys = [h("h3", {}, "On a keyboard"), h("p", {}, SHORTCUTS)];
    const help = async () => {
      const about = await askAbout(rules, this.#left);
      if (!document.querySelector("dialog[open]")) howToPlay(about, rules, keys);
    };
    const menu = () => {
      this.#dialog = menuDialog(this.play);
    };
    const job = game.jobs.find(({ state }) => state === "working");
    const title = [
      h("span", { class: "goal" }, this.play.playback.scene?.event.goal ?? game.goal),
      h("small", {}, job ? "Working out the best play…" : game.title || game.name),
    ];
    return topBar(
      title,
      "#/games",
      h("span", { class: ["saving", isSending && "shown"], "aria-hidden": true }, "Saving…"),
      iconButton("help", "How to play", help),
      iconButton("more", "More", menu),
      job && jobProgress(job),
    );
  }

  draw() {
    const { play } = this;
    const tools = this.tools().map(({ label, run, drawing }) =>
      button([icon(drawing), label], run),
    );
    const hadFocus = document.activeElement?.closest(".felt, .actions");
    show(
      play.game.title || play.game.name,
      h(
        "main",
        { class: "game" },
        h(
          "div",
          { class: "play" },
          this.#bar(),
          scoreboard(play),
          felt(play),
          actionBar(play),
          h("div", { class: "tools" }, tools),
        ),
        WIDE.matches && h("aside", { class: "side" }, this.sheet.view()),
      ),
    );
    this.#dialog?.draw();

    // After a step the keyboard rests on the table, so that pressing Enter again makes no other.
    const screen = `${play.game.revision} ${play.playback.scene?.event.step}`;
    if (screen !== this.#screen && hadFocus) focusOn(".felt");
    this.#screen = screen;
  }
}

/** Keep the screen on, where the browser allows it. @param {AbortSignal} left */
function stayAwake(left) {
  const request = async () => {
    const lock = await navigator.wakeLock?.request().catch(() => null);
    left.addEventListener("abort", () => lock?.release());
  };
  request();
  document.addEventListener("visibilitychange", request, { signal: left });
}

/** @param {AbortSignal} left */
export async function gamePage(left, id = "") {
  const page = new GamePage(await ask(gamePath(id, "resume"), {}, left), left);
  listenToKeys(page.play, () => page.tools(), left);
  WIDE.addEventListener("change", () => page.draw(), { signal: left });
  stayAwake(left);
  await page.play.follow();
}
