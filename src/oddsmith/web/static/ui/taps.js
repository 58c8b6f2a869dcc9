// Keeping the second half of a double tap, or a key that is held down, off what the first brought up.

export const DOUBLE_TAP = 500; // ms

/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();
/** @type {{ target: Element, at: number } | null} */
let lastTap = null;

/** Have part of the page take no taps for a moment, since it has changed under the finger. @param {Element} part */
export function settle(part = document.body) {
  part.setAttribute("data-settling", "");
  clearTimeout(timers.get(part));
  timers.set(
    part,
    setTimeout(() => part.removeAttribute("data-settling"), DOUBLE_TAP),
  );
}

export const isSettling = () => document.body.hasAttribute("data-settling");

/** Return which of some parts of the page has just been tapped, if any. @param {string} selector */
export const tappedPart = (selector) =>
  lastTap && performance.now() - lastTap.at < DOUBLE_TAP ? lastTap.target.closest(selector) : null;

addEventListener(
  "click",
  ({ target }) => {
    if (target instanceof Element) lastTap = { target, at: performance.now() };
  },
  { capture: true },
);

addEventListener(
  "keydown",
  (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  },
  { capture: true },
);
