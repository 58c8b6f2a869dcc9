// Problems and news. They float over the page, so that nothing on it moves.

import { h, render } from "./dom.js";

const SHOWN_FOR = 9000; // ms

let connection = "";
let problem = "";
let timer = 0;

function draw() {
  const dismiss = h("button", { type: "button", onclick: () => complain("") }, "OK");
  render(
    /** @type {Element} */ (document.getElementById("notices")),
    connection && h("p", { class: "connection" }, connection),
    problem && h("p", { class: "complaint" }, h("span", {}, problem), dismiss),
  );
}

/** Show a problem for a while, or with no text stop showing one. @param {string} text */
export function complain(text) {
  problem = text;
  clearTimeout(timer);
  if (text) timer = setTimeout(() => complain(""), SHOWN_FOR);
  draw();
}

/** Show what is wrong with the connection, or with no text that nothing is. @param {string} text */
export function showConnection(text) {
  connection = text;
  draw();
}

/** Show a line at the foot of the first screens. @param {string} text */
export function showStatus(text) {
  render(/** @type {Element} */ (document.getElementById("status")), text);
}

export const connectionProblem = () => connection;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Wrap work so that whatever stops it is shown. @param {() => unknown} work */
export const reporting = (work) => async () => {
  try {
    await work();
  } catch (error) {
    const isLeft = error instanceof DOMException && error.name === "AbortError";
    if (!isLeft) complain(messageOf(error));
  }
};

/** Tell a screen reader. @param {string} text */
export function announce(text) {
  render(/** @type {Element} */ (document.getElementById("news")), text);
}
