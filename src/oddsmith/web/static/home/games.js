// The family's games, and what can be done with each.

import { ask, gamePath } from "../server.js";
import { address, button, iconButton } from "../ui/controls.js";
import { askForText, confirmed, Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { download, uploadButton } from "../ui/files.js";
import { icon } from "../ui/icons.js";
import { colourOf, nameTag, shortPoints } from "../ui/players.js";
import { showTab } from "../ui/screen.js";

const AT_A_TIME = 20;

/** Start a game with the same people and rules, or join the one that another phone has started. @param {Summary} game */
export async function playAgain(game) {
  const { id } = await ask(gamePath(game.id, "again"), {});
  location.assign(address("game", id));
}

/** @param {string} id @param {string} name */
const deleteGame = (id, name) =>
  confirmed("Delete this game?", `${name} will be gone for good.`, "Delete", () =>
    ask(gamePath(id, "delete"), {}),
  );

/** The rows of a game's menu. @param {Dialog} dialog @param {Summary} game @param {() => unknown} refresh */
export function gameItems(dialog, game, refresh) {
  const { id, title, name } = game;
  const rename = async (/** @type {string} */ text) => {
    await ask(gamePath(id, "title"), { title: text });
    await refresh();
  };
  const remove = async () => {
    if (!(await deleteGame(id, title || `This game of ${name}`))) return;
    if (location.hash === "#/games") await refresh();
    else location.assign("#/games");
  };
  return [
    dialog.item("Review", () => location.assign(address("review", id))),
    dialog.item("Play again with the same people", () => playAgain(game)),
    dialog.item("Name this game", () => askForText("Name this game", "Name", title, rename)),
    dialog.item("Download the record", async () => download(await ask(gamePath(id, "record")))),
    dialog.item("Delete this game", remove),
  ];
}

/** @param {Summary} game */
function stateOf({ outcome, players, mover, goal }) {
  return outcome ?? `${players.find(({ player }) => player === mover)?.name} to play · ${goal}`;
}

/** A game with its scores, as a link to it. @param {Summary} game @param {Child} [tool] */
export function gameCard(game, tool) {
  const { players } = game;
  const date = new Date(game.started);
  const when = Number.isNaN(+date)
    ? ""
    : date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const scores = players.map((seat) =>
    h(
      "li",
      { class: colourOf(seat.player, players) },
      nameTag(seat),
      h("b", {}, seat.has_won && icon("trophy"), shortPoints(seat.score)),
    ),
  );
  return h(
    "li",
    { class: "card listed", "data-key": game.id },
    h(
      "a",
      { href: address("game", game.id) },
      h("h3", {}, game.title || game.name),
      h("small", {}, game.title && `${game.name} · `, when),
      h("ul", { class: "standings" }, scores),
      h("span", { class: ["state", !game.outcome && "live"] }, stateOf(game)),
    ),
    tool,
  );
}

/** @param {Summary | Damaged} game @param {() => unknown} refresh */
function drawGame(game, refresh) {
  if ("problem" in game) {
    const remove = async () => (await deleteGame(game.id, "This record")) && refresh();
    const words = h("p", {}, h("b", {}, "This game cannot be opened. "), game.problem);
    const tool = iconButton("close", "Delete this record", remove);
    return h("li", { class: "card listed", "data-key": game.id }, words, tool);
  }
  const name = game.title || game.name;
  const menu = () =>
    new Dialog(name, (dialog) => h("div", { class: "menu" }, gameItems(dialog, game, refresh)));
  return gameCard(game, iconButton("more", `More for ${name}`, menu));
}

/** Who has won how many of some games. @param {(Summary | Damaged)[]} games */
function tally(games) {
  const finished = games.flatMap((game) => ("outcome" in game && game.outcome ? [game] : []));
  const winners = finished.flatMap(({ players }) => players.filter((seat) => seat.has_won));
  const wins = [...new Set(winners.map(({ name }) => name))]
    .map((name) => ({ name, count: winners.filter((seat) => seat.name === name).length }))
    .sort((a, b) => b.count - a.count)
    .map(({ name, count }) => h("li", {}, h("span", { class: "name" }, name), h("b", {}, count)));
  const title = h("h2", {}, `Wins in the last ${finished.length} games`);
  return (
    winners.length > 1 &&
    h("section", { class: "card" }, title, h("ul", { class: "standings" }, wins))
  );
}

/** @param {{ name: string, data: string }} file */
async function openRecord(file) {
  const { id } = await ask("open-record", { file });
  location.assign(address("game", id));
}

/** @param {AbortSignal} left */
export async function gamesPage(left) {
  let count = AT_A_TIME;

  async function refresh() {
    /** @type {{ games: (Summary | Damaged)[], has_more: boolean }} */
    const { games, has_more: hasMore } = await ask("recent", { count }, left);
    const more = () => {
      count += 2 * AT_A_TIME;
      return refresh();
    };
    showTab(
      "Our games",
      games.length === 0 && h("p", { class: "empty" }, "Every game that you start is kept here."),
      tally(games),
      h(
        "ul",
        { class: "list" },
        games.map((game) => drawGame(game, refresh)),
      ),
      h(
        "div",
        { class: "row" },
        hasMore && button("Show more", more),
        uploadButton("Open a record", openRecord),
      ),
    );
  }

  await refresh();
}
