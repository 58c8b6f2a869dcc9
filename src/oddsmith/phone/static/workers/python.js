// The worker in which Python runs the page's handlers.

import site from "../site.js";
import { boot, dropSnapshot } from "./boot.js";
import { bundleAt } from "./bundle.js";
import { DATA, Store } from "./store.js";

const ROOT = new URL("../../../", import.meta.url).href;
const PACKAGES = "/packages";

// The garbage collector is off during imports, where it would only take time.
const START = `
import gc, os, sys
gc.disable()
os.environ["ODDSMITH_DATA"] = "${DATA}"
sys.path.insert(0, "${PACKAGES}")
from oddsmith.phone.app import answerer
gc.freeze()
gc.enable()
answerer
`;

/** Return a part of a game's values, or undefined if it cannot be had. Python waits for it. @param {string} name */
function fetchPart(name) {
  const request = new XMLHttpRequest();
  request.open("GET", `${ROOT}${site.values}/${name}`, false);
  request.responseType = "arraybuffer";
  try {
    request.send();
  } catch {
    return undefined;
  }
  return request.status === 200 ? request.response : undefined;
}

async function start() {
  const [pyodide, ...bundles] = await Promise.all([
    boot(ROOT + site.runtime),
    bundleAt(`${ROOT}${site.runtime}/numpy.bin`),
    bundleAt(`${ROOT}${site.code}/oddsmith.bin`),
  ]);
  for (const { path, data } of bundles.flat()) {
    pyodide.FS.mkdirTree(`${PACKAGES}/${path}`.replace(/\/[^/]*$/, ""));
    pyodide.FS.writeFile(`${PACKAGES}/${path}`, data, { canOwn: true });
  }
  const answerer = /** @type {Function} */ (pyodide.runPython(START));
  /** @type {(path: string, body: string) => string} */
  const answer = answerer(JSON.stringify(site.games), fetchPart);
  return { answer, store: new Store(pyodide.FS) };
}

/** @param {unknown} error */
const isFull = (error) => error instanceof DOMException && error.name === "QuotaExceededError";

/** @param {unknown} error */
function refusal(error) {
  console.error(error);
  let problem = "Something went wrong, and nothing was changed. Try again.";
  if (isFull(error))
    problem = "This phone has no room to save that, so nothing was changed. Free some space.";
  return { status: 500, text: JSON.stringify({ problem }) };
}

const started = start();
started.then(
  () => postMessage({}),
  (error) => {
    console.error(error);
    postMessage("failed");
  },
);

addEventListener("message", async ({ data: { id, path, body } }) => {
  const { answer, store } = await started;
  const attempt = () => store.change(() => answer(path, body));
  try {
    const reply = await attempt().catch(async (error) => {
      if (isFull(error) && (await dropSnapshot())) return attempt();
      throw error;
    });
    postMessage({ id, reply: JSON.parse(reply) });
  } catch (error) {
    // After a fatal error, such as running out of memory, Pyodide can only be started anew.
    const isFatal = error instanceof Error && "pyodide_fatal_error" in error;
    postMessage(isFatal ? "failed" : { id, reply: refusal(error) });
  }
});
