// The dice and the box that a player has tapped, and which of the server's moves those make.

export class Selection {
  /** @type {Die[]} the dice of a roll that have been tapped in so far */
  entered = [];
  /** @type {string | null} */
  box = null;
  total = ""; // the digits of a turn that is told by its total
  #turn;
  #places;

  /** @param {Turn} turn */
  constructor(turn) {
    this.#turn = turn;
    this.#places = new Set(turn.held);
  }

  get isEmpty() {
    return this.#places.size === 0;
  }

  /** @param {number} place */
  has(place) {
    return this.#places.has(place);
  }

  /** @param {number} place */
  toggle(place) {
    if (!this.#places.delete(place)) this.#places.add(place);
    this.box = null;
  }

  /** @param {number} place among the dice that have been entered */
  erase(place) {
    const areAlike = new Set(this.#turn.due.map((faces) => JSON.stringify(faces))).size === 1;
    this.entered.splice(place, areAlike ? 1 : this.entered.length);
  }

  /** Select what a move needs. @param {Option} option */
  take({ keep, box }) {
    if (keep) this.#places = new Set(keep);
    this.box = box;
  }

  /** @param {Iterable<number>} places */
  #tags(places) {
    const tags = [...places].flatMap((place) => this.#turn.dice[place]?.tags ?? []);
    return JSON.stringify(tags.sort());
  }

  /** @param {Option} option */
  fits({ keep, box }) {
    return box === this.box && (!keep || this.#tags(keep) === this.#tags(this.#places));
  }

  /** The move that a button would now make. @param {string} button */
  option(button) {
    return this.#turn.options.find((option) => option.button === button && this.fits(option));
  }

  /** Why a button makes no move with these dice, if the server gave a reason. */
  get refusal() {
    return this.#turn.refused.find((option) => this.fits(option))?.detail;
  }

  /** Whether any move keeps a die like this one. @param {number} place */
  canKeep(place) {
    const { dice, options, is_locked: isLocked } = this.#turn;
    const isAlike = (/** @type {number} */ other) => dice[other]?.name === dice[place]?.name;
    return !isLocked && options.some(({ keep }) => keep?.some(isAlike));
  }

  /** The places of a move's dice: those that are selected, if they will do. @param {Option} option */
  placesOf({ keep }) {
    return keep && this.#tags(keep) === this.#tags(this.#places) ? [...this.#places] : (keep ?? []);
  }
}
