// A game in progress. The server says what may be done, and this draws it.

import { chart, colour } from "./chart.js";
import { resultDialog, tableDialog } from "./dialogs.js";
import { announce, button, complain, die, fill, h, points, reporting, show } from "./dom.js";
import { drawJob, pageButtons } from "./jobs.js";
import { get, post, repeat } from "./server.js";

// A second tap so soon and so near would land on whatever the first one drew.
const DOUBLE_TAP = { ms: 400, pixels: 32 };

export async function gamePage(id, left) {
  const [scores, turn, tools, history, jobBox] = ["scores", "turn card", "row tools", "", ""].map((name) => h("div", { class: name }));
  let game, drawn, entered = [], hasHint = false, isBusy = false, isOffline = false, lastTap, sendingTap;

  function take(next, isUndo = false) {
    if (left.aborted || next.revision < game?.revision) return;
    const hasMoved = next.revision !== game?.revision;
    if (hasMoved) [entered, hasHint] = [[], false];
    const before = game?.log.length;
    game = next;
    drawJob(jobBox, game.jobs[0], reporting(async () => take(await post(`games/${id}/resume`, { again: true }))));
    const state = `${game.revision} ${Boolean(game.advice)} ${game.no_advice}`;
    if (state !== drawn) draw();
    drawn = state;
    if (hasMoved && turn.getBoundingClientRect().top < 0) scrollTo(0, 0);
    if (hasMoved && before !== undefined) announce(`${isUndo ? "Undone." : game.news} ${game.outcome ?? `${game.players[0].name} to play.`}`);
  }

  /** Make a step. Its revision lets the server refuse one that comes twice, or too late. */
  async function send(step, revision = game.revision) {
    if (isBusy) return;
    isBusy = true;
    sendingTap = lastTap;
    turn.ariaBusy = "true";
    try {
      take(await post(`games/${id}/steps`, { step, revision }), step === "undo");
    } catch (error) {
      if (error.game) take(error.game);
      throw error;
    } finally {
      isBusy = false;
      turn.ariaBusy = null;
    }
  }
  const sending = (step) => reporting(() => send(step));
  const opening = (open) => () => {
    const { revision } = game;
    const box = open(game, (step) => send(step, revision).catch((error) => {
      if (!error.game) throw error;
      complain(error.message); // the dialog was about an earlier state, so it closes
    }));
    box.addEventListener("close", () => {
      if (document.activeElement === document.body) turn.querySelector("button:enabled, a")?.focus();
    });
  };

  async function enter(face) {
    if (isBusy) return;
    entered.push(face);
    if (entered.length === game.hand.length) {
      const { revision } = game;
      await reporting(() => send({ roll: entered }))();
      if (game.revision !== revision) return;
      entered.pop();
    }
    drawTurn();
  }

  function erase() {
    entered.pop();
    drawTurn();
  }

  const sides = () => Math.max(...game.hand.flatMap(({ faces }) => faces));
  const dieOf = (face) => die(face, sides(), game.rules.faces);
  const dice = (faces) => h("span", { class: "dice" }, faces.map(dieOf));
  const isEntering = () => game.is_rolling && game.dice === "real" && !game.outcome;

  function pad() {
    const next = game.hand[entered.length];
    const asked = game.are_alike ? `Tap in ${game.hand.length === 1 ? "the die" : `the ${game.hand.length} dice`}` : `Tap in die ${next.die}`;
    return [
      h("div", { class: "rolled" }, dice(game.hand.map((_, place) => entered[place])),
        button("⌫", erase, { "aria-label": "Erase the last die", "data-key": "erase", disabled: !entered.length })),
      h("p", { class: "quiet", id: "asked" }, asked),
      h("div", { class: "pad", role: "group", "aria-labelledby": "asked" },
        next.faces.map((face) => button(dieOf(face), () => enter(face), { "aria-label": game.rules.faces[face - 1] ?? face, "data-key": face }))),
    ];
  }

  function moveButton({ move, keep, which, deed, shown, cost, shown_cost: shownCost, next_out: nextOut }) {
    return h("li", {}, button([
      h("span", { class: "deed" },
        keep.length > 0 && h("span", { class: "keep" }, "Keep ", dice(keep), which.length > 0 && ` (dice ${which.join(" ")})`),
        h("span", {}, deed),
        nextOut >= 0.005 && h("small", {}, `The next player goes out ${Math.round(100 * nextOut)}% of the time`)),
      shown && h("span", { class: "worth" }, h("b", {}, shown), h("small", {}, cost ? `costs ${shownCost}` : "best")),
    ], sending({ move }), { class: cost === 0 ? "move best" : "move", "data-key": move }));
  }

  function choices() {
    const isAdvised = game.advice && (game.dice === "real" || hasHint);
    const hint = () => { hasHint = true; drawTurn(); };
    return [
      game.roll.length > 0 && h("div", { class: "rolled" }, dice(game.roll)),
      h("ul", { class: "moves", "aria-label": "Moves" }, (isAdvised ? game.advice : game).moves.map(moveButton)),
      game.not_offered.map((reason) => h("p", { class: "quiet not-offered" }, reason)),
      game.advice && !isAdvised && h("div", { class: "row" }, button("Hint", hint)),
    ];
  }

  /** Redraw a box. If it had the keyboard, that goes back to the same button, or else the first. */
  function redraw(box, ...content) {
    const hadFocus = box.contains(document.activeElement), key = document.activeElement?.dataset.key;
    fill(box, content);
    const buttons = [...box.querySelectorAll("button:enabled, a")];
    if (hadFocus) (buttons.find((each) => key && each.dataset.key === key && !each.matches(".move")) ?? buttons[0])?.focus({ preventScroll: true });
  }

  function drawTurn() {
    if (game.outcome) {
      return redraw(turn, h("h2", {}, game.outcome), h("p", { class: "quiet" }, game.news),
        h("div", { class: "row" }, h("a", { class: "button primary", href: `#/review/${id}` }, "Review the game"), h("a", { class: "button", href: "#/" }, "New game")));
    }
    const notes = [...game.notes, game.no_advice && `No advice: ${game.no_advice}`].filter(Boolean);
    redraw(turn,
      (game.is_rolling || game.passed > 0) && game.news && h("p", { class: "quiet news" }, game.news),
      h("div", { class: "heading" }, h("h2", {}, game.players[0].name), game.pot > 0 && h("span", {}, "Pot ", h("b", {}, points(game.pot)))),
      notes.map((note) => h("p", { class: "note" }, note)),
      game.is_waiting ? h("p", {}, "The machine plays once it is ready.")
        : isEntering() ? pad()
        : game.is_rolling ? h("div", { class: "row" }, button("Roll", sending("throw"), { class: "primary large" }))
        : choices());
  }

  function draw() {
    const { advice, players } = game;
    const first = players.findIndex(({ player }) => player === Math.min(...players.map((each) => each.player)));
    const seated = [...players.slice(first), ...players.slice(0, first)];
    const goal = !game.rules.rounds ? `To ${points(game.rules.target)}` : game.round ? `Round ${game.round} of ${game.rules.rounds}` : "All rounds are played";
    fill(scores, h("p", { class: "quiet goal" }, goal), h("ul", { "aria-label": "Scores", class: seated.length > 4 && "many" }, seated.map(({ player, name, score, busts }) =>
      h("li", { class: colour(player, players), "aria-current": !game.outcome && player === players[0].player && "true" },
        h("span", { class: "name" }, name), h("b", {}, points(score)),
        h("small", {}, advice && `${advice.approximate ? "≈ " : ""}${advice.values[player]}`, busts > 0 && ` · ${busts} bust${busts > 1 ? "s" : ""}`)))));
    drawTurn();
    redraw(tools, button("Undo", sending("undo"), { disabled: !game.log.length, "data-key": "undo" }),
      game.dice === "real" && button("Just the result", opening(resultDialog), { disabled: Boolean(game.outcome), "data-key": "result" }),
      button("Scores", opening(tableDialog), { "data-key": "scores" }));
    fill(history,
      advice && h("section", { class: "card" }, h("h2", { class: "capital" }, advice.objective), chart(advice, seated),
        advice.approximate && h("p", { class: "quiet" }, "These figures are approximate.")),
      game.log.length > 0 && h("section", { class: "card" }, h("h2", {}, "So far"),
        h("ol", { class: "log", tabindex: 0, "aria-label": "Steps, the latest first" }, [...game.log].reverse().map((line) => h("li", {}, line)))));
  }

  addEventListener("click", (event) => {
    const distance = sendingTap && Math.hypot(event.clientX - sendingTap.clientX, event.clientY - sendingTap.clientY);
    if (event.detail && sendingTap && event.timeStamp - sendingTap.timeStamp < DOUBLE_TAP.ms && distance < DOUBLE_TAP.pixels) {
      event.stopPropagation();
      event.preventDefault();
    }
    lastTap = event;
  }, { capture: true, signal: left });

  addEventListener("keydown", (event) => {
    if (!game || !isEntering() || document.querySelector("dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Backspace") erase();
    else if (sides() <= 9 && game.hand[entered.length]?.faces.includes(Number(event.key))) enter(Number(event.key));
  }, { signal: left });

  take(await post(`games/${id}/resume`));
  if (left.aborted) return;
  show(game.rules.name, h("h1", { class: "unseen" }, game.rules.name), h("div", { class: "columns" },
    h("div", {}, scores, jobBox, turn, tools),
    h("div", {}, history, h("div", { class: "row" }, h("a", { class: "button", href: `#/review/${id}` }, "Review"), pageButtons(() => game.rules)))));

  // Another phone may be playing too, and the server may have started again.
  await repeat(left, async () => {
    const mustResume = game.is_waiting || game.jobs.some((job) => job.state === "idle");
    try {
      if (!document.hidden) take(await (mustResume ? post(`games/${id}/resume`) : get(`games/${id}`)));
      if (isOffline) complain("");
      isOffline = false;
    } catch (error) {
      isOffline = true;
      if (!left.aborted) complain(error.message);
    }
    return game.is_waiting || game.jobs.some((job) => job.state === "working") ? 300 : 1500;
  });
}
