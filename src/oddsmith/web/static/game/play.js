// A game being played on this phone: what the server last said, and what the player is doing.

import { JOB_POLL } from "../jobs.js";
import { ask, gamePath, pause, Refusal } from "../server.js";
import { announce, complain, reporting } from "../ui/notices.js";
import { settle, tappedPart } from "../ui/taps.js";
import { Outbox } from "./outbox.js";
import { gist, Playback } from "./playback.js";
import { preferencesFor } from "./preferences.js";
import { Selection } from "./selection.js";

const POLL = 1500; // ms
const PARTS = ".panel, .actions"; // of the screen, in which a tap can make a step

export class Play {
  /** @type {Advice | null} the latest, which may be for an earlier revision */
  latestAdvice = null;
  hasHint = false;
  undone = ""; // what the last step took back, if it was an undo
  #left;
  #outbox;
  #isAskingAdvice = false;

  /** @param {Game} game @param {AbortSignal} left @param {() => void} draw */
  constructor(game, left, draw) {
    this.game = game;
    this.selection = game.turn && new Selection(game.turn);
    this.preferences = preferencesFor(game);
    this.draw = () => left.aborted || draw();
    this.playback = new Playback(() => this.#changeScreen(tappedPart(PARTS) ?? undefined));
    if (!game.can_undo) this.playback.start(game, 0); // a machine may have begun
    this.#left = left;
    this.#outbox = new Outbox(game.id);
    left.addEventListener("abort", () => this.playback.stop());
  }

  /** The advice for the game as it stands, once it has come. */
  get advice() {
    return this.latestAdvice?.revision === this.game.revision ? this.latestAdvice : null;
  }

  /** The moves, best first, if the player wants to see that. */
  get ranking() {
    return (this.preferences.advice || this.hasHint ? this.advice?.moves : null) ?? [];
  }

  get best() {
    return this.game.turn?.options.find(({ move }) => move === this.ranking[0]?.move);
  }

  get isSending() {
    return !this.#outbox.isEmpty;
  }

  /** Whether the player is to give just the total of this turn. */
  get takesTotal() {
    const { dice, corrections, turn, players, mover } = this.game;
    const isMachine = players.some(({ player, strategy }) => player === mover && strategy);
    const isAtStart = dice === "real" && corrections.results && turn?.dice.length === 0;
    return this.preferences.totals && isAtStart && !isMachine && !this.playback.scene;
  }

  /** Keep up with other phones and with the server's work, until the page is left. */
  async follow() {
    const leftovers = this.#outbox.sendLeftovers();
    this.draw();
    await reporting(async () => this.#take((await leftovers).at(-1) ?? this.game))();
    for (;;) {
      this.draw();
      await pause(this.game.jobs.some(({ state }) => state === "working") ? JOB_POLL : POLL);
      this.#left.throwIfAborted();
      if (!document.hidden && !this.isSending) await this.resume();
    }
  }

  /** With `again`, work that was stopped starts anew. */
  async resume(again = false) {
    const game = await ask(gamePath(this.game.id, "resume"), { again }, this.#left);
    if (!this.isSending) this.#take(game); // else the step's own answer is on its way
  }

  /** Make a step on the game as it was at a revision. @param {Step} step */
  async send(step, revision = this.game.revision) {
    complain("");
    const tapped = tappedPart(PARTS);
    const answer = this.#outbox.send(step, revision);
    this.draw();
    try {
      this.#take(await answer, { isUndo: step === "undo", tapped });
    } catch (error) {
      if (error instanceof Refusal && error.isStale) await this.resume();
      throw error;
    } finally {
      this.draw();
    }
  }

  /** Take back the last die that was tapped in, or else the last step. */
  undo() {
    if (!this.isSending && this.selection?.entered.pop()) return this.draw();
    return this.send("undo");
  }

  /** Tap in one die of a roll. The last one sends it. @param {Die} die */
  async enter(die) {
    const { selection } = this;
    if (!selection || this.isSending) return;
    selection.entered.push(die);
    if (selection.entered.length < (this.game.turn?.due.length ?? 0)) return this.draw();
    try {
      await this.send({ roll: selection.entered.map(({ value }) => value) });
    } finally {
      selection.entered.pop();
      this.draw();
    }
  }

  /** Change the selection. @param {(selection: Selection) => unknown} change */
  select(change) {
    if (this.selection && !this.isSending) change(this.selection);
    this.draw();
  }

  /** @param {Game} game @param {{ isUndo: boolean, tapped: Element | null }} [own] if it answers a step made here */
  #take(game, own) {
    const isUndo = own?.isUndo ?? false;
    const before = this.game;
    if (game.revision < before.revision) return;
    this.game = game;
    if (game.revision > before.revision) {
      this.selection = game.turn && new Selection(game.turn);
      this.hasHint = false;
      this.undone = isUndo && before.events[0] ? gist(before.events[0]) : "";
      this.playback.start(game, before.steps);
      this.#changeScreen(own?.tapped);
      announce(this.#news(isUndo));
    }
    reporting(() => this.#askAdvice())();
  }

  /** @param {boolean} isUndo */
  #news(isUndo) {
    const { events, outcome, players, mover } = this.game;
    const told = events.flatMap(({ headline, sentences }) => [headline, ...sentences]);
    const next = outcome ?? `${players.find(({ player }) => player === mover)?.name} to play.`;
    return [...(isUndo ? ["Undone."] : told), next].join(" ");
  }

  /**
   * Draw new buttons, which wait out any tap that was meant for the old ones: a second one on the
   * part that was `tapped`, or a first one anywhere if the change came from elsewhere.
   * @param {Element | null} [tapped] null after a key
   */
  #changeScreen(tapped) {
    this.draw();
    for (const part of document.querySelectorAll(PARTS)) {
      if (tapped === undefined || part === tapped) settle(part);
    }
  }

  /** Advice is asked for apart from the step, so that slow advice never holds up the game. */
  async #askAdvice() {
    const isSolved = () => !this.game.jobs.some(({ kind }) => kind === "solve");
    if (this.#isAskingAdvice || !isSolved() || (this.advice && !this.advice.problem)) return;
    this.#isAskingAdvice = true;
    const { id, revision } = this.game;
    try {
      this.latestAdvice = await ask(gamePath(id, "advice"), null, this.#left);
    } finally {
      this.#isAskingAdvice = false;
    }
    this.draw();
    if (this.game.revision !== revision) await this.#askAdvice();
  }
}
