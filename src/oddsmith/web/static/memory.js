// What this browser remembers: drafts, preferences and steps that are still to be sent.
// The page works without it, since a browser may refuse to store anything.

/** @param {string} key @returns {any} */
export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`oddsmith ${key}`) ?? "null");
  } catch {
    return null;
  }
}

/** Remember a value, or with null forget one. @param {string} key @param {unknown} value */
export function remember(key, value) {
  try {
    if (value === null) localStorage.removeItem(`oddsmith ${key}`);
    else localStorage.setItem(`oddsmith ${key}`, JSON.stringify(value));
  } catch {
    // It then lasts only until the page is closed.
  }
}
