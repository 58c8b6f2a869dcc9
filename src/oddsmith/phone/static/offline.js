// Having the service worker keep the whole app, and saying how far it has come.

import { showStatus } from "./ui/notices.js";

// How long to wait, in ms, for the service worker to start and then to take control of the page.
// Neither need happen: its installation can fail, and a forced reload goes round it.
const INSTALL = 5000;
const CLAIM = 1000;
const RETRY = 20000;
const PAGE = new URL(".", import.meta.url).href;

const workers = navigator.serviceWorker;
let isSaving = false;

async function register() {
  const registered = workers.register("service.js");
  if (workers.controller) return registered.catch(() => null); // it only looks for an update
  await registered;
  await Promise.race([workers.ready, new Promise((done) => setTimeout(done, INSTALL))]);
  if (workers.controller) return;
  await new Promise((done) => {
    workers.addEventListener("controllerchange", done);
    setTimeout(done, CLAIM);
  });
}

const registering = register().catch(() => showStatus("This browser cannot keep the app offline."));

/** Once this is done, what the page fetches is kept too, and so is downloaded only once. */
export const serviceWorkerReady = workers?.controller ? Promise.resolve() : registering;

/** @param {"save" | "count"} wanted */
const tell = async (wanted) => (await workers?.ready)?.active?.postMessage({ wanted, page: PAGE });

/** Download all that is still missing. */
export function saveForOffline() {
  if (!isSaving) tell("save");
  isSaving = true;
}

workers?.addEventListener("message", ({ data: { share, hasFailed, isNewer } }) => {
  const saved = `${Math.floor(100 * share)}%`;
  if (hasFailed) setTimeout(() => tell("save"), RETRY);
  if (share < 1)
    showStatus(`${hasFailed ? "Could not finish saving" : "Saving"} for offline use: ${saved}`);
  else showStatus(`Ready to play offline.${isNewer ? " An update starts next time." : ""}`);
});
workers?.addEventListener("controllerchange", () => tell(isSaving ? "save" : "count"));
addEventListener("appinstalled", saveForOffline);
document.addEventListener("visibilitychange", saveForOffline);
tell("count");
