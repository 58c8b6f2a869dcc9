// The frame of each page.

import { h, render } from "./dom.js";
import { icon } from "./icons.js";

const ICON = new URL("../icon.svg", import.meta.url).href;
const APP = document.title;
const TABS = [
  ["#/", "New game"],
  ["#/games", "Our games"],
  ["#/house", "House rules"],
];

/** @param {string} title @param {...Child} content */
export function show(title, ...content) {
  document.title = title ? `${title} · ${APP}` : APP;
  render(/** @type {Element} */ (document.getElementById("app")), content);
}

/** A title, a way back, and any tools. @param {Child} title @param {string} back @param {...Child} tools */
export const topBar = (title, back, ...tools) =>
  h(
    "header",
    { class: "bar" },
    h("a", { class: "icon-button", href: back, "aria-label": "Back" }, icon("back")),
    h("h1", {}, title),
    tools,
  );

/** Show one of the pages that have a tab. @param {string} title @param {...Child} content */
export function showTab(title, ...content) {
  const logo = h("img", { src: ICON, alt: "", width: 28, height: 28 });
  const tabs = TABS.map(([href, name]) =>
    h("a", { href, "aria-current": name === title && "page" }, name),
  );
  const head = h("header", { class: "brand" }, h("h1", {}, logo, APP), h("nav", {}, tabs));
  show(title, h("main", { class: "page", "data-key": title }, head, content));
}
