// How requests reach the handlers on a phone: by messages to Python, which runs in a worker.

import { answerEarly, noteAnswer } from "./early.js";
import { saveForOffline, serviceWorkerReady } from "./offline.js";
import { showConnection } from "./ui/notices.js";

const QUIET_WAIT = 1500; // ms, after which a player is told what they are waiting for
const IDLE = 15000; // ms, after which the rest is downloaded though no advice was asked for
const STARTING = "Getting ready. The first time, this needs a network and a little while.";
export const NO_REPLY =
  "The app could not start, and is trying again. Check the network. Your games are safe.";

/** One run of the worker. If it fails, the next request starts another. */
class Python {
  isReady = false;
  hasFailed = false;
  /** @type {Map<number, (reply: Reply | null) => void>} */
  #waiting = new Map();
  #count = 0;
  #worker = serviceWorkerReady.then(() => this.#start());

  #start() {
    const worker = new Worker(new URL("workers/python.js", import.meta.url), { type: "module" });
    worker.onerror = () => this.#fail(worker);
    worker.onmessage = ({ data }) => {
      if (data === "failed") return this.#fail(worker);
      if (!this.isReady) setTimeout(saveForOffline, IDLE);
      this.isReady = true;
      this.#waiting.get(data.id)?.(data.reply);
      this.#waiting.delete(data.id);
    };
    return worker;
  }

  /** @param {Worker} worker */
  #fail(worker) {
    worker.terminate();
    this.hasFailed = true;
    for (const answer of this.#waiting.values()) answer(null);
  }

  /** @param {string} path @param {string} body @returns {Promise<Reply | null>} */
  ask(path, body) {
    const id = this.#count++;
    this.#worker.then((worker) => worker.postMessage({ id, path, body }));
    return new Promise((answer) => this.#waiting.set(id, answer));
  }
}

let python = new Python();

/** @param {string} path @param {object | null} body @returns {Promise<Reply | null>} */
export async function send(path, body) {
  if (!isSecureContext) {
    const problem = "This app must be opened at an address that starts with https.";
    return { status: 400, text: JSON.stringify({ problem }) };
  }
  const early = !python.isReady && answerEarly(path, body);
  if (early) return { status: 200, text: JSON.stringify(early) };

  if (python.hasFailed) python = new Python();
  const notice = setTimeout(() => python.isReady || showConnection(STARTING), QUIET_WAIT);
  const reply = await python.ask(path, body ? JSON.stringify(body) : "");
  clearTimeout(notice);
  if (reply?.status === 200) noteAnswer(path, body, JSON.parse(reply.text));
  if (path === "games" || path === "save-rules" || path === "open-record")
    navigator.storage.persist();
  if (path.endsWith("/advice")) saveForOffline();
  return reply;
}
