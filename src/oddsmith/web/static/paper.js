// A card or a report, with a way back and a way to print it.

import { PAPERS } from "./about.js";
import { JOB_POLL, jobBox } from "./jobs.js";
import { ask, pause } from "./server.js";
import { address, button } from "./ui/controls.js";
import { h } from "./ui/dom.js";
import { show, topBar } from "./ui/screen.js";

const print = () => document.querySelector("iframe")?.contentWindow?.print();

/** @param {AbortSignal} left */
export async function paperPage(left, kind = "", rules = "") {
  const title = PAPERS[kind] ?? "";
  const back = rules.startsWith("game:") ? address("game", rules.slice("game:".length)) : "#/";
  const start = () => ask("pages", { kind, rules, again: true }, left);

  /** @param {Child} content @param {boolean} isWritten */
  function draw(content, isWritten) {
    const bar = topBar(title, back, button("Print", isWritten && print));
    show(title, h("main", { class: "paper" }, bar, content));
  }

  /** @type {Job} */
  let job = await start();
  while (!job.address) {
    const patience = h("p", { class: "quiet" }, "The first time, this can take a minute.");
    draw(h("div", { class: "page" }, jobBox(job, start), patience), false);
    await pause(JOB_POLL);
    job = await ask("pages", { kind, rules }, left);
  }
  draw(h("iframe", { src: job.address, title }), true);
}
