// Shows the page that the address asks for.

import { adoptOldRules } from "./home/draft.js";
import { setupPage } from "./home/setup.js";
import { closeDialogs } from "./ui/dialog.js";
import { h } from "./ui/dom.js";
import { complain, messageOf } from "./ui/notices.js";
import { show, topBar } from "./ui/screen.js";
import { settle } from "./ui/taps.js";

/** @typedef {(left: AbortSignal, ...words: string[]) => Promise<void>} Page */

/** @type {Record<string, () => Promise<Page>>} the first screen does not wait for these */
const PAGES = {
  game: async () => (await import("./game/page.js")).gamePage,
  games: async () => (await import("./home/games.js")).gamesPage,
  house: async () => (await import("./rules/list.js")).housePage,
  paper: async () => (await import("./paper.js")).paperPage,
  review: async () => (await import("./review.js")).reviewPage,
  rules: async () => (await import("./rules/editor.js")).rulesPage,
};
const LOAD_AFTER = 300; // ms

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
    const page = Object.hasOwn(PAGES, name) ? await PAGES[name]?.() : setupPage;
    await page?.(left, ...words);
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

// They are loaded before they are wanted, when the link may be down.
setTimeout(() => Promise.allSettled(Object.values(PAGES).map((load) => load())), LOAD_AFTER);
