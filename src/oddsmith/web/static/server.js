// Asking the server. Any request can be repeated safely, so each is, until it gets an answer.

import { NO_REPLY, send } from "./transport.js";
import { showConnection } from "./ui/notices.js";

const FIRST_PATIENCE = 5000; // ms; it doubles with each try
const MOST_PATIENCE = 60000;
const PAUSE = 700; // ms between tries
const FORBIDDEN = 403;
const STALE = 409;

/** The server's reason for not doing as it was asked. */
export class Refusal extends Error {
  /** @param {{ problem: string, doubt?: string, field?: string }} answer @param {number} status */
  constructor({ problem, doubt, field }, status) {
    super(problem);
    this.doubt = doubt;
    this.field = field;
    this.isStale = status === STALE; // the game has moved on
  }
}

/** @param {number} ms */
export const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** `crypto.randomUUID` is missing on a local network's plain HTTP. */
export function newId() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(10))];
  return bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return { problem: "Something went wrong in the server. Its terminal may say what." };
  }
}

/**
 * Return the answer to a request, or throw a `Refusal`. It gives up only once the page is `left`.
 * @param {string} path @param {object | null} [body] @param {AbortSignal} [left]
 * @returns {Promise<any>}
 */
export async function ask(path, body = null, left = undefined) {
  for (let patience = FIRST_PATIENCE; ; patience = Math.min(2 * patience, MOST_PATIENCE)) {
    const reply = await send(path, body, patience);
    left?.throwIfAborted();
    if (reply && reply.status !== FORBIDDEN) {
      showConnection("");
      if (reply.status !== 200) throw new Refusal(parsed(reply.text), reply.status);
      return JSON.parse(reply.text);
    }
    // A server that was started again has a new secret, and the same games.
    showConnection(reply ? parsed(reply.text).problem : NO_REPLY);
    await pause(PAUSE);
  }
}

/** Return the path of a request about a game. @param {string} id @param {string} what */
export const gamePath = (id, what) => `games/${encodeURIComponent(id)}/${what}`;
