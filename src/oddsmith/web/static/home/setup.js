// Starting a game.

import { askAbout, howToPlay } from "../about.js";
import { ask, newId } from "../server.js";
import {
  address,
  button,
  field,
  form,
  iconButton,
  link,
  options,
  select,
  textBox,
  tick,
} from "../ui/controls.js";
import { focusOn, h } from "../ui/dom.js";
import { messageOf } from "../ui/notices.js";
import { points } from "../ui/players.js";
import { showTab } from "../ui/screen.js";
import { settle } from "../ui/taps.js";
import { keepDraft, loadDraft, person, playersOf } from "./draft.js";
import { gameCard } from "./games.js";

/** @import { DraftSeat } from "./draft.js" */

const SUGGESTED = 8; // names

class Setup {
  #draft = loadDraft();
  /** @type {About | null} */
  #about = null;
  #described = Promise.resolve(); // once `#about` is for the target that was typed
  #id = newId(); // the same for each try, so that asking twice starts one game
  #problem = "";
  #isStarting = false;
  #home;
  #left;

  /** @param {Home} home @param {AbortSignal} left */
  constructor(home, left) {
    this.#home = home;
    this.#left = left;
  }

  /** Choose a game. If it is no longer there, the first is chosen. */
  async choose(wanted = this.#draft.rules) {
    const offered = [...this.#home.built_in, ...this.#home.house].map(({ rules }) => rules);
    const rules = offered.includes(wanted) ? wanted : (offered[0] ?? "");
    const target = rules === this.#draft.rules ? this.#draft.target : "";
    this.#about = null;
    this.#change(this.#draft, { rules, target });
    const usual = this.#describe(""); // which the phone app answers before its Python has started
    this.#described = target ? this.#describe(target) : usual;
    await usual;
  }

  /** The phone app has fewer machines for a target that it has not solved. @param {string} target */
  async #describe(target) {
    const { rules } = this.#draft;
    try {
      const about = await askAbout(rules, this.#left, target.trim());
      const isWanted = target === this.#draft.target || !this.#about;
      if (rules === this.#draft.rules && isWanted) this.#about = about;
    } catch (error) {
      this.#problem = messageOf(error);
    }
    this.#draw();
  }

  /** @template {object} T @param {T} part of the draft @param {Partial<T>} changes */
  #change(part, changes) {
    Object.assign(part, changes);
    this.#problem = "";
    keepDraft(this.#draft);
    this.#draw();
  }

  /** @param {DraftSeat[]} seats */
  #reseat(seats) {
    settle(); // since the buttons move
    this.#change(this.#draft, { seats });
  }

  /** The draft, with any machine that cannot play this game changed for one that can. */
  get #playable() {
    const strategies = this.#about?.machines.map(({ strategy }) => strategy) ?? [];
    const seats = this.#draft.seats.map((seat) => {
      const canPlay = !seat.strategy || strategies.includes(seat.strategy);
      return canPlay ? seat : { ...seat, strategy: strategies[0] ?? seat.strategy };
    });
    return { ...this.#draft, seats };
  }

  async #start() {
    if (this.#isStarting || !this.#about) return;
    this.#isStarting = true;
    this.#draw();
    await this.#described;
    const { rules, target, dice, seats } = this.#draft;
    const players = playersOf(this.#playable, this.#about?.machines ?? []);
    try {
      await ask("games", { id: this.#id, rules, target: target.trim(), players, dice }, this.#left);
      keepDraft({ ...this.#draft, seats: seats.map((seat) => ({ ...seat, score: "" })) });
      location.assign(address("game", this.#id));
    } catch (error) {
      this.#problem = messageOf(error);
      this.#isStarting = false;
      this.#draw();
    }
  }

  #gameSection() {
    const { rules, target } = this.#draft;
    const about = this.#about;
    /** @param {string} label @param {ListedRules[]} listed */
    const group = (label, listed) =>
      listed.length > 0 &&
      h(
        "optgroup",
        { label },
        options(
          listed.map((each) => [each.rules, each.name]),
          rules,
        ),
      );
    const games = [group("Our house rules", this.#home.house), group("Games", this.#home.built_in)];
    const retarget = (/** @type {string} */ text) => {
      this.#change(this.#draft, { target: text });
      this.#described = this.#describe(text);
    };
    const targetBox = textBox(target, retarget, {
      inputmode: "numeric",
      placeholder: about?.target ? points(about.target) : "",
      disabled: !about?.target,
    });
    return h(
      "section",
      { class: "card", "data-key": "game" },
      h(
        "div",
        { class: "game-choice" },
        field(
          "Game",
          select(games, (chosen) => this.choose(chosen)),
        ),
        field("Play to", targetBox),
      ),
      about?.caveat && h("p", { class: "quiet" }, about.caveat),
      h(
        "div",
        { class: "row" },
        button("How to play", about && (() => howToPlay(about, rules))),
        about?.has_form
          ? link("Change rules", address("rules", rules))
          : button("Change rules", null),
      ),
    );
  }

  /** @param {DraftSeat} seat @param {number} at */
  #seatRow(seat, at) {
    const { seats } = this.#draft;
    const who = `player ${at + 1}`;
    const machines = (this.#about?.machines ?? []).map((each) => [
      each.strategy,
      `${each.name}: ${each.about}`,
    ]);
    const chosen = this.#playable.seats[at]?.strategy ?? "";
    const name = seat.strategy
      ? select(options(machines, chosen), (strategy) => this.#change(seat, { strategy }), {
          class: "name-box",
          "aria-label": `Machine of ${who}`,
        })
      : textBox(seat.name, (text) => this.#change(seat, { name: text }), {
          class: "name-box",
          placeholder: `Player ${at + 1}`,
          "aria-label": `Name of ${who}`,
          maxlength: this.#home.most_name,
          autocapitalize: "words",
        });
    const score = textBox(seat.score, (text) => this.#change(seat, { score: text }), {
      class: "score-box",
      inputmode: "numeric",
      placeholder: "0",
      "aria-label": `Score of ${who}`,
      disabled: this.#about?.has_scores === false,
    });
    const remove = seats.length > 1 && (() => this.#reseat(seats.toSpliced(at, 1)));
    return h(
      "li",
      { class: `player-${at}` },
      name,
      score,
      iconButton("close", `Remove ${who}`, remove),
    );
  }

  /** Those who have played lately, each a tap from a seat. @param {boolean} hasRoom */
  #suggestions(hasRoom) {
    const { seats } = this.#draft;
    const empty = seats.find(({ name, strategy }) => !strategy && !name.trim());
    const names = this.#home.names.filter(
      (name) => !seats.some((seat) => seat.name.trim() === name),
    );
    const chips = names.slice(0, SUGGESTED).map((name) => {
      const seat = () =>
        this.#reseat(
          empty ? seats.with(seats.indexOf(empty), person(name)) : [...seats, person(name)],
        );
      return button(`+ ${name}`, (empty || hasRoom) && seat, { "aria-label": `Seat ${name}` });
    });
    return chips.length > 0 && h("div", { class: "suggestions" }, chips);
  }

  #playersSection() {
    const { seats } = this.#draft;
    const hasRoom = seats.length < this.#home.most_players;
    const strategy = this.#about?.machines[0]?.strategy;
    const addPerson = () => {
      this.#reseat([...seats, person("")]);
      focusOn(".seats li:last-child input");
    };
    const addMachine = () => {
      const isFirst = !seats.some((seat) => seat.strategy);
      if (isFirst) this.#draft.dice = "simulated";
      // The first machine takes the place of a last seat that nobody has been named for.
      const isSpare = isFirst && seats.length > 1 && !seats.at(-1)?.name.trim();
      this.#reseat([
        ...(isSpare ? seats.slice(0, -1) : seats),
        { ...person(""), strategy: strategy ?? null },
      ]);
    };
    return h(
      "section",
      { class: "card", "data-key": "players" },
      h(
        "div",
        { class: "heading" },
        h("h2", {}, "Players"),
        h("small", {}, "and any scores so far"),
      ),
      h(
        "ol",
        { class: "seats" },
        seats.map((seat, at) => this.#seatRow(seat, at)),
      ),
      this.#suggestions(hasRoom),
      h(
        "div",
        { class: "row" },
        button("Add a player", hasRoom && addPerson),
        button("Add a machine", hasRoom && Boolean(strategy) && addMachine),
      ),
    );
  }

  #draw() {
    if (this.#left.aborted) return;
    const { latest } = this.#home;
    /** @param {"real" | "simulated"} dice @param {string} label */
    const diceChoice = (dice, label) =>
      tick(label, this.#draft.dice === dice, () => this.#change(this.#draft, { dice }), "dice");
    const content = [
      this.#gameSection(),
      h(
        "fieldset",
        { class: "chips" },
        h("legend", { class: "unseen" }, "Dice"),
        diceChoice("real", "Our own dice"),
        diceChoice("simulated", "Screen dice"),
      ),
      this.#playersSection(),
      h(
        "div",
        { class: "page-foot" },
        h("p", { class: "problem", role: "alert" }, this.#problem),
        h(
          "button",
          { class: "primary large", "aria-disabled": this.#isStarting || !this.#about },
          "Start",
        ),
      ),
    ];
    showTab(
      "New game",
      latest &&
        !latest.outcome &&
        h("ul", { class: "list resume", "aria-label": "Go on with" }, gameCard(latest)),
      form(content, () => this.#start()),
    );
  }
}

/** @param {AbortSignal} left */
export async function setupPage(left) {
  await new Setup(await ask("home", null, left), left).choose();
}
