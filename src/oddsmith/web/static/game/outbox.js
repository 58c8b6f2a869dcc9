// The steps of one game that the server has not yet answered.
//
// Each is sent until it is answered, after a reload too. Its `revision` lets the server refuse one
// that comes too late, and its `receipt` lets the server recognise one that it has made already.

import { recall, remember } from "../memory.js";
import { ask, gamePath, newId } from "../server.js";

/** @typedef {{ step: Step, revision: number, receipt: string }} Letter */

export class Outbox {
  #id;
  /** @type {Letter[]} */
  #letters = [];
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
  }

  get isEmpty() {
    return this.#letters.length === 0;
  }

  /** Send what an earlier visit left unanswered. */
  sendLeftovers() {
    /** @type {Letter[]} */
    const leftovers = recall(this.#key) ?? [];
    return Promise.all(leftovers.map((letter) => this.#post(letter)));
  }

  /**
   * Send a step that follows any that are still waiting, or else the game at a revision.
   * @param {Step} step @param {number} revision
   */
  send(step, revision) {
    const before = this.#letters.at(-1);
    return this.#post({
      step,
      revision: before ? before.revision + 1 : revision,
      receipt: newId(),
    });
  }

  get #key() {
    return `outbox ${this.#id}`;
  }

  /** @param {Letter} letter @returns {Promise<Game>} */
  async #post(letter) {
    // If the step before is refused, this one is not sent, since it was meant to follow it.
    const turn = this.isEmpty ? Promise.resolve() : this.#last;
    this.#keep([...this.#letters, letter]);
    const answer = turn.then(() => ask(gamePath(this.#id, "steps"), letter));
    this.#last = answer;
    try {
      return await answer;
    } finally {
      this.#keep(this.#letters.filter((each) => each !== letter));
    }
  }

  /** @param {Letter[]} letters */
  #keep(letters) {
    this.#letters = letters;
    remember(this.#key, letters.length ? letters : null);
  }
}
