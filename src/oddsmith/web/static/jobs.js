// Long work: its progress, and the card or report that it leads to.

import { button, complain, fill, h, reporting, show } from "./dom.js";
import { get, post, repeat } from "./server.js";

const PAGES = { card: "Card", "card:pocket": "Pocket card", report: "Report" };
const TITLES = { solve: "Solving", card: "Writing the card", "card:pocket": "Writing the pocket card", report: "Writing the report" };

/** Draw a job into a box. Only its words and its bar change while it works, so Cancel keeps focus. */
export function drawJob(box, job, again) {
  const drawn = job ? `${job.id} ${job.state} ${job.problem}` : "";
  if (box.dataset.drawn !== drawn) {
    box.dataset.drawn = drawn;
    const cancel = reporting(() => post(`jobs/${job.id}/cancel`));
    fill(box, job && h("div", { class: "job card" }, job.state === "working"
      ? [h("span"), button("Cancel", cancel), h("progress", { "aria-label": TITLES[job.kind] })]
      : [h("span", {}, job.problem ?? `${TITLES[job.kind]} was stopped.`), again && button("Try again", again)]));
  }
  if (job?.state !== "working") return;
  box.querySelector("span").textContent = `${job.stage}…`;
  if (job.share === null) box.querySelector("progress").removeAttribute("value");
  else box.querySelector("progress").value = job.share;
}

/** The buttons for the cards and the report of some rules. */
export const pageButtons = (rules) => Object.entries(PAGES).map(([kind, name]) =>
  button(name, reporting(async () => {
    location.hash = `#/job/${(await post("jobs", { kind, rules: rules() })).id}`;
  })));

export async function jobPage(id, left) {
  const box = h("div"), { kind } = await get(`jobs/${id}`);
  if (left.aborted) return;
  show("", h("h1", {}, TITLES[kind]), h("p", {}, "The first time can take a minute."), box,
    button("Back", () => history.back()));
  await repeat(left, async () => {
    try {
      const job = await get(`jobs/${id}`);
      if (job.state === "done" && !left.aborted) location.replace(`pages/${id}`);
      else drawJob(box, job);
    } catch (error) {
      complain(error.message);
    }
    return 400;
  });
}
