// Keeping the second half of a double tap, or a key that is held down, off what the first brought up.

export const DOUBLE_TAP = 500; // ms

let timer = 0;

/** Take no taps for a moment, since the screen has just changed under the finger. */
export function settle() {
  document.body.classList.add("settling");
  clearTimeout(timer);
  timer = setTimeout(() => document.body.classList.remove("settling"), 0.8 * DOUBLE_TAP);
}

export const isSettling = () => document.body.classList.contains("settling");

addEventListener(
  "keydown",
  (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  },
  { capture: true },
);
