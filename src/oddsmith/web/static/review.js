// A game looked back on.

import { chart, colour } from "./chart.js";
import { h, show } from "./dom.js";
import { drawJob } from "./jobs.js";
import { get, post } from "./server.js";

export async function reviewPage(id, left) {
  const back = h("a", { class: "button", href: `#/game/${id}` }, "Back to the game"), jobBox = h("div");
  let game = await post(`games/${id}/resume`, { again: true });
  while (game.jobs[0]?.state === "working" && game.jobs[0].kind === "solve" && !left.aborted) {
    if (!jobBox.isConnected) show("Review", jobBox, h("div", { class: "row" }, back));
    drawJob(jobBox, game.jobs[0]);
    await new Promise((wake) => setTimeout(wake, 300));
    game = await get(`games/${id}`);
  }
  if (left.aborted) return;
  show("Review", h("div", { class: "row" }, back));
  const review = await get(`games/${id}/review`), [heads, ...rows] = review.rows;
  const mistakes = review.mistakes.map((mistake, place) => ({ ...mistake, shown: review.costs[place] })).sort((a, b) => b.cost - a.cost);
  if (left.aborted) return;
  show("Review", h("h1", {}, game.outcome ?? "The game so far"), h("div", { class: "columns" },
    h("div", {},
      h("section", { class: "card" }, h("h2", {}, "Luck and skill"),
        h("div", { class: "scrolls", tabindex: 0, role: "region", "aria-label": "Luck and skill" }, h("table", {},
          h("thead", {}, h("tr", {}, heads.map((head, place) => h("th", { scope: "col", class: place > 0 && colour(place - 1, game.players) }, head)))),
          h("tbody", {}, rows.map(([name, ...cells]) => h("tr", {}, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell))))))),
        review.approximate && h("p", { class: "quiet" }, "These figures are approximate.")),
      game.advice && h("section", { class: "card" }, h("h2", { class: "capital" }, game.advice.objective), chart(game.advice, game.players))),
    h("div", {},
      h("section", { class: "card" }, h("h2", {}, mistakes.length ? "Mistakes, the costliest first" : "No mistakes were recorded"),
        h("ol", { class: "mistakes" }, mistakes.map(({ player, position, move, better, shown }) => h("li", {},
          h("div", { class: "heading" }, h("b", {}, player), h("b", {}, `cost ${shown}`)),
          h("div", {}, "Chose ", h("i", {}, move), ". Best was ", h("i", {}, better), "."), h("small", {}, position))))),
      h("div", { class: "row" }, back, h("a", { class: "button", href: `api/games/${id}/record` }, "Download the record")))));
}
