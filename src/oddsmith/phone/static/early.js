// Answering the first screen while Python is still starting, from answers that the export wrote
// or that Python gave on the last visit.

import { recall, remember } from "./memory.js";
import site from "./site.js";

/** @param {string} path @param {any} body */
export function answerEarly(path, body) {
  const { home, about } = site.answers;
  if (path === "home") return { ...home, ...recall("home"), built_in: home.built_in };
  if (path !== "about" || body.target) return null;
  const last = recall("about");
  return about[body.rules] ?? (last?.rules === body.rules ? last.answer : null);
}

/** Remember what an answer says of the first screen. @param {string} path @param {any} body @param {any} answer */
export function noteAnswer(path, body, answer) {
  if (path === "home") remember("home", answer);
  if (path === "about" && body.rules.startsWith("house:") && !body.target)
    remember("about", { ...body, answer });

  const isChange = /^games$|\/(steps|title|again)$/.test(path);
  if (isChange)
    remember("home", { ...recall("home"), latest: { ...answer, turn: null, events: [] } });
  if (path.endsWith("/delete")) remember("home", { ...recall("home"), latest: null });
}
