// Starting a game, and going back to one.

import { button, field, h, reporting, select, show } from "./dom.js";
import { pageButtons } from "./jobs.js";
import { get, post, remembered } from "./server.js";

const MACHINES = [["optimal", "optimal: the best play"], ["card", "card: the box-lid card"],
  ["card:pocket", "card:pocket: the pocket card"], ["pencil", "pencil: simple thresholds"]];

// `crypto.randomUUID` is missing on a local network's plain HTTP.
const newId = () => [...crypto.getRandomValues(new Uint8Array(10))].map((n) => n.toString(16).padStart(2, "0")).join("");

export async function homePage(_, left) {
  const home = await get("home"), house = remembered.get("house rules");
  if (left.aborted) return;
  const races = { ...(house && { house }), ...home.races };
  const labels = Object.entries(races).map(([key, rules]) => [key, key === "house" ? `${rules.name} (house rules)` : rules.name]);
  const race = select(labels, remembered.get("race") ?? "marbles", { onchange: () => remembered.set("race", race.value) });
  const machine = select(MACHINES, "optimal"), list = h("ol", { class: "names" }), id = newId();
  const add = button("Add a player", () => addPlayer("").querySelector("input").focus());

  function addPlayer(name) {
    const row = h("li", {},
      h("input", { value: name, maxlength: home.most_name, autocomplete: "off" }),
      h("input", { inputmode: "numeric", placeholder: "0", autocomplete: "off" }),
      button("×", () => { row.remove(); renumber(); add.focus(); }));
    list.append(row);
    renumber();
    return row;
  }

  function renumber() {
    [...list.children].forEach(({ children: [name, score, remove] }, place) => {
      name.placeholder = `Player ${place + 1}`;
      name.ariaLabel = `Name of player ${place + 1}`;
      score.ariaLabel = `Score of player ${place + 1}`;
      remove.ariaLabel = `Remove player ${place + 1}`;
      remove.disabled = list.children.length === 1;
    });
    add.disabled = list.children.length >= home.most_players;
  }

  const people = () => [...list.children].map(({ children: [name, score] }) =>
    ({ name: name.value.trim() || name.placeholder, score: score.value.trim() }));

  const start = (players, dice) => reporting(async (event) => {
    event.preventDefault();
    remembered.set("names", [...list.children].map((row) => row.firstChild.value));
    await post("games", { id, rules: races[race.value], players: players(), dice });
    location.hash = `#/game/${id}`;
  });
  const practisers = () => [{ name: "You" }, { name: machine.value, strategy: machine.value }];

  (remembered.get("names") ?? ["", ""]).forEach(addPlayer);
  show("", h("h1", { class: "unseen" }, "Start a game"), h("div", { class: "columns" },
    h("div", {},
      h("section", { class: "card" }, field("Game", race),
        h("div", { class: "row" }, button("House rules", () => { location.hash = `#/rules/${race.value}`; }),
          pageButtons(() => races[race.value]))),
      h("form", { class: "card", onsubmit: start(people, "real") }, h("h2", {}, "At the table"),
        h("div", { class: "heads", "aria-hidden": "true" }, h("span", {}, "Players, in turn order"), h("span", {}, "Score")), list,
        h("div", { class: "row" }, add, h("button", { class: "primary" }, "Start")))),
    h("div", {},
      h("form", { class: "card", onsubmit: start(practisers, "simulated") }, h("h2", {}, "Practice"),
        field("Opponent", machine), h("div", { class: "row" }, h("button", { class: "primary" }, "Play the machine"))),
      home.games.length > 0 && h("section", { class: "card" }, h("h2", {}, "Recent games"),
        h("ul", { class: "games" }, home.games.map(recentGame))))));
}

function recentGame({ id, name, players, started }) {
  const when = new Date(started).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return h("li", {}, h("a", { href: `#/game/${id}` }, players.join(", "), h("small", {}, `${name}, ${when}`)));
}
