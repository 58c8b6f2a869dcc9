// Telling a turn by its result, and changing who sits where with what score.

import { button, dialog, field, h, points, select } from "./dom.js";

/** Send a step. If the server doubts it, put its question, and on a yes send it again. */
async function sendOrAsk(send, step) {
  try {
    await send(step);
  } catch (error) {
    if (!error.doubt) throw error;
    if (!confirm(error.message)) throw new Error(`${error.doubt} Nothing was recorded.`);
    await send({ ...step, sure: true });
  }
}

/** `send` makes a step against the game as it was when the dialog opened. */
export function resultDialog(game, send) {
  const amount = h("input", { inputmode: "numeric", autocomplete: "off", autofocus: true });
  const dice = Array.from({ length: game.rules.dice }, (_, place) => place + 1);
  const choices = dice.map((value) => h("input", { type: game.are_alike ? "radio" : "checkbox", name: "left", value }));
  const chosen = () => choices.filter((box) => box.checked).map((box) => Number(box.value));
  return dialog(`${game.players[0].name}: the turn's result`, (attempt) => [
    field("Banked", amount, "With any points from a piggyback"),
    game.asks_left && h("fieldset", { class: "choices" }, h("legend", {}, game.are_alike ? "Dice left" : "Which dice are left"),
      choices.map((box) => h("label", {}, box, game.are_alike && Number(box.value) === dice.length ? "hot" : box.value))),
    h("div", { class: "row" }, button("Bust", attempt(() => send({ lose: "turn" }))),
      game.can_flood && button("Flood", attempt(() => send({ lose: "score" })))),
  ], "Bank", () => sendOrAsk(send, { bank: amount.value, ...(game.are_alike ? { left: chosen()[0] } : { hand: chosen() }) }));
}

export function tableDialog(game, send) {
  const list = h("ol", { class: game.streak ? "names seats with-busts" : "names seats" }), mover = select([]);
  const rows = new Map(), passed = h("input", { inputmode: "numeric", autocomplete: "off" });
  const round = h("input", { inputmode: "numeric", autocomplete: "off", placeholder: game.round ?? "" });

  function listMovers() {
    const before = mover.selectedOptions[0]?.row;
    mover.replaceChildren(...[...list.children].map((row) =>
      Object.assign(h("option", { selected: row === before }, row.firstChild.value || "The new player"), { row })));
  }

  function add({ player = null, name = "", score = 0, busts = 0 }) {
    const whose = name || "the new player";
    const inputs = {
      name: h("input", { value: name, "aria-label": `Name of ${whose}`, oninput: listMovers }),
      score: h("input", { value: String(score), "aria-label": `Score of ${whose}` }),
      busts: h("input", { value: String(busts), inputmode: "numeric", "aria-label": `Busts in a row of ${whose}`, hidden: !game.streak }),
    };
    const row = h("li", {}, Object.values(inputs),
      button("↑", () => { if (row.previousSibling) row.after(row.previousSibling); listMovers(); }, { "aria-label": `Seat ${whose} earlier` }),
      button("×", () => { row.remove(); listMovers(); mover.focus(); }, { "aria-label": `Drop ${whose}` }));
    rows.set(row, () => ({ player, name: inputs.name.value, score: inputs.score.value || 0, busts: inputs.busts.value || 0 }));
    list.append(row);
    listMovers();
    return row;
  }

  game.players.forEach(add);
  return dialog("Players and scores", () => [
    h("p", { class: "quiet" }, `In turn order. Each row has a name${game.streak ? ", a score, and busts in a row" : " and a score"}.`), list,
    button("Add a player", () => add({}).firstChild.focus()), field("To play now", mover),
    game.rules.rounds > 0 && field("Round", round, "Leave this empty unless it is wrong."),
    game.offer && !game.outcome && field("Passed on", passed,
      `If this is left empty, the ${points(game.offer.amount)} that ${game.offer.banker} banked changes with their score.`),
  ], "Save", () => {
    const table = [...list.children].map((row) => rows.get(row)()), first = Math.max(mover.selectedIndex, 0);
    return sendOrAsk(send, { table: [...table.slice(first), ...table.slice(0, first)], passed: passed.value.trim(), round: round.value.trim() });
  });
}
