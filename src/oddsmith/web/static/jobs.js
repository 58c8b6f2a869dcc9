// Long work in the server, and how it is getting on.

import { ask } from "./server.js";
import { button } from "./ui/controls.js";
import { h } from "./ui/dom.js";

export const JOB_POLL = 400; // ms

/** @param {Job} job */
export const jobWords = (job) =>
  job.state === "working" ? `${job.stage}…` : (job.problem ?? "The work was stopped.");

/** @param {Job} job */
export const jobProgress = (job) => h("progress", { value: job.share, "aria-label": "Progress" });

/** A job with its button to stop or to start again. @param {Job} job @param {() => unknown} again */
export function jobBox(job, again) {
  const isWorking = job.state === "working";
  const stop = job.id ? () => ask(`jobs/${job.id}/cancel`, {}) : null;
  return h(
    "div",
    { class: "job card" },
    h("span", {}, jobWords(job)),
    isWorking ? [button("Stop", stop), jobProgress(job)] : button("Try again", again),
  );
}
