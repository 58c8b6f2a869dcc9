// Talking to the server. Addresses are relative, since they may start with a secret.

const PATIENCE = 20000; // ms

async function ask(path, options) {
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(PATIENCE) });
    answer = await response.json();
  } catch {
    const problem = "The server did not answer. What this page shows is saved.";
    throw Object.assign(new Error(problem), { isOffline: true });
  }
  if (!response.ok) throw Object.assign(new Error(answer.problem), answer);
  return answer;
}

export const get = (path) => ask(path);

export const post = (path, body = {}) =>
  ask(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export const upload = (path, file) =>
  ask(path, { method: "POST", headers: { "content-type": "application/toml" }, body: file });

/** Do some work again and again until the page is left. It returns how long to wait, in ms. */
export async function repeat(left, work) {
  while (!left.aborted) {
    const wait = await work();
    await new Promise((wake) => setTimeout(wake, wait));
  }
}

/** What this browser remembers between games. */
export const remembered = {
  get: (key) => JSON.parse(localStorage.getItem(`oddsmith ${key}`)),
  set: (key, value) => localStorage.setItem(`oddsmith ${key}`, JSON.stringify(value)),
};
