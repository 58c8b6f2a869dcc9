// The frame of each page.

import { h, render } from "./dom.js";
import { icon } from "./icons.js";

const TABS = [
  ["#/", "New game"],
  ["#/games", "Our games"],
  ["#/house", "House rules"],
];

/** @param {string} title @param {...Child} content */
export function show(title, ...content) {
  document.title = title ? `${title} · Oddsmith` : "Oddsmith";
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
  const logo = h("img", { src: "icon.svg", alt: "", width: 28, height: 28 });
  const tabs = TABS.map(([href, name]) =>
    h("a", { href, "aria-current": name === title && "page" }, name),
  );
  const head = h("header", { class: "brand" }, h("h1", {}, logo, "Oddsmith"), h("nav", {}, tabs));
  show(title, h("main", { class: "page", "data-key": title }, head, content));
}
