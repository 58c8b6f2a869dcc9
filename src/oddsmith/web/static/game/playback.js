// Showing steps one at a time: a machine's turn, and a person's bust or other news until it has been seen.

const ROLL_MS = 900;
const MOVE_MS = 1100;
const NEWS_MS = 2200;

/** @param {Game} game @param {GameEvent} event */
const isByMachine = (game, event) =>
  game.players.some(({ player, strategy }) => player === event.player && strategy);

/** An event's sentences, without why a roll ended the turn, which needs its dice. @param {GameEvent} event */
export const gist = ({ sentences, is_roll: isRoll, ends_turn: endsTurn }) =>
  sentences.slice(isRoll && endsTurn && sentences.length > 1 ? 1 : 0).join(" ");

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
    const scenes = game.events
      .filter((event) => event.step > seen)
      .map((event) => ({ event, waits: !isByMachine(game, event) }));
    // A person need not be shown a bust that they told of, unless a machine's turn would hide it.
    const isHidden = scenes.some(({ waits }) => !waits);
    const isNews = (
      /** @type {GameEvent} */ { ends_turn: endsTurn, headline, is_roll: isRoll, tone },
    ) => endsTurn && headline && (isRoll || tone === "good" || isHidden);
    this.#scenes = scenes.filter(({ event, waits }) => !waits || isNews(event));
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
