// Which view the address asks for.

import { complain, h, reporting, show } from "./dom.js";
import { gamePage } from "./game.js";
import { homePage } from "./home.js";
import { jobPage } from "./jobs.js";
import { reviewPage } from "./review.js";
import { rulesPage } from "./rules.js";

const PAGES = { game: gamePage, review: reviewPage, rules: rulesPage, job: jobPage };
let visit = new AbortController();

async function route() {
  visit.abort();
  visit = new AbortController();
  complain("");
  document.querySelector("dialog")?.close();
  const [, name, id = ""] = location.hash.split("/");
  show("", h("p", {}, h("a", { href: "#/" }, "Start a game")));
  const page = Object.hasOwn(PAGES, name) ? PAGES[name] : homePage;
  await page(encodeURIComponent(id), visit.signal);
}

addEventListener("hashchange", reporting(route));
reporting(route)();
