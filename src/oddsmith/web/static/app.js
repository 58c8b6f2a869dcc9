// Shows the page that the address asks for.

import { gamePage } from "./game/page.js";
import { gamesPage } from "./home/games.js";
import { setupPage } from "./home/setup.js";
import { paperPage } from "./paper.js";
import { reviewPage } from "./review.js";
import { rulesPage } from "./rules/editor.js";
import { adoptOldRules, housePage } from "./rules/list.js";
import { closeDialogs } from "./ui/dialog.js";
import { h } from "./ui/dom.js";
import { complain, messageOf } from "./ui/notices.js";
import { show, topBar } from "./ui/screen.js";
import { settle } from "./ui/taps.js";

/** @type {Map<string, (left: AbortSignal, ...words: string[]) => Promise<void>>} */
const PAGES = new Map([
  ["game", gamePage],
  ["games", gamesPage],
  ["house", housePage],
  ["paper", paperPage],
  ["review", reviewPage],
  ["rules", rulesPage],
]);

let visit = new AbortController();

async function route() {
  visit.abort();
  visit = new AbortController();
  const left = visit.signal;
  closeDialogs();
  complain("");
  show("", h("main", { class: "page waiting" }, h("p", { class: "quiet" }, "Opening…")));
  scrollTo(0, 0);
  try {
    const [, name = "", ...words] = location.hash.split("/").map(decodeURIComponent);
    await (PAGES.get(name) ?? setupPage)(left, ...words);
  } catch (error) {
    if (left.aborted) return;
    const problem = h("p", { class: "card", role: "alert" }, messageOf(error));
    show("", h("main", { class: "page" }, topBar("Oddsmith", "#/"), problem));
  }
}

addEventListener("hashchange", () => {
  settle();
  route();
});

adoptOldRules().then(route);
