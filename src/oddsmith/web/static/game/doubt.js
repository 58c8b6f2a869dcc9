// Steps that the server asks about before it makes them.

import { Refusal } from "../server.js";
import { confirmed } from "../ui/dialog.js";

/** @import { Play } from "./play.js" */

/**
 * Send a step. If the server doubts it, put its question, and on a yes send it again.
 * @param {Play} play @param {Record<string, unknown>} step @param {number} revision
 */
export async function sendOrAsk(play, step, revision) {
  try {
    await play.send(step, revision);
  } catch (error) {
    if (!(error instanceof Refusal && error.doubt)) throw error;
    if (!(await confirmed("Is that right?", error.doubt, "Record it anyway"))) {
      throw new Error(`${error.doubt} Nothing was recorded.`);
    }
    await play.send({ ...step, sure: true }, revision);
  }
}
