// Showing steps one at a time: a machine's turn, and a bust until it has been seen.

const ROLL_MS = 900;
const MOVE_MS = 1100;
const NEWS_MS = 2200;

/** @param {Game} game @param {GameEvent} event */
const isByMachine = (game, event) =>
  game.players.some(({ player, strategy }) => player === event.player && strategy);

export class Playback {
  /** @type {{ event: GameEvent, waits: boolean }[]} */
  #scenes = [];
  #timer = 0;
  #changed;

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  /** The event on show, and whether it waits for a tap. */
  get scene() {
    return this.#scenes[0];
  }

  /** Play what has happened in a game since so many steps. @param {Game} game @param {number} seen */
  start(game, seen) {
    this.#scenes = game.events
      .filter((event) => event.step > seen)
      .map((event) => ({ event, waits: !isByMachine(game, event) }))
      .filter(({ event, waits }) => !waits || (event.is_roll && event.ends_turn));
    this.#schedule();
  }

  /** Go on from a scene that waits, or skip those that do not. */
  skip() {
    this.#scenes = this.scene?.waits ? this.#scenes.slice(1) : [];
    this.#schedule();
    this.#changed();
  }

  stop() {
    this.#scenes = [];
    this.#schedule();
  }

  #schedule() {
    clearTimeout(this.#timer);
    if (!this.scene || this.scene.waits) return;
    const { headline, ends_turn: endsTurn, is_roll: isRoll } = this.scene.event;
    const usual = isRoll ? ROLL_MS : MOVE_MS;
    const next = () => {
      this.#scenes.shift();
      this.#schedule();
      this.#changed();
    };
    this.#timer = setTimeout(next, headline || endsTurn ? NEWS_MS : usual);
  }
}
