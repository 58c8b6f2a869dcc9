// How requests reach the handlers: by HTTP. The phone app has a file of its own in this one's place.

export const NO_REPLY = "Reconnecting. Nothing is lost.";

/**
 * Return a reply, or null if none came. The address is relative, since it may start with a secret.
 * @param {string} path @param {object | null} body @param {number} patience in ms
 * @returns {Promise<Reply | null>}
 */
export async function send(path, body, patience) {
  const headers = { "content-type": "application/json" };
  const sent = body && { method: "POST", headers, body: JSON.stringify(body) };
  try {
    const reply = await fetch(`api/${path}`, { ...sent, signal: AbortSignal.timeout(patience) });
    return { status: reply.status, text: await reply.text() };
  } catch {
    return null;
  }
}
