// Building the page. Text only ever goes in as text nodes, so a name cannot be markup.

const SVG_TAGS = new Set(["svg", "rect", "circle", "text", "polyline", "line"]);
const PIPS = [[4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

const isShown = (value) => value !== false && value !== null && value !== undefined && value !== "";

export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const field = (label, control, help) =>
  h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));

export const select = (options, chosen, attributes = {}) =>
  h("select", attributes, options.map(([value, label]) =>
    h("option", { value, selected: value === chosen }, label)));

export const points = (amount) => amount.toLocaleString("en-US");

/** A die that shows a face, or an empty place for one. Dice of over six sides have numerals, unless faces have names. */
export function die(face, sides = 6, names = []) {
  if (face && names.length) return h("span", { class: "named" }, names[face - 1]);
  const marks = !face ? [] : sides > 6
    ? h("text", { x: 24, y: 32, "text-anchor": "middle" }, face)
    : PIPS[face - 1].map((at) =>
      h("circle", { cx: 12.5 + 11.5 * (at % 3), cy: 12.5 + 11.5 * Math.floor(at / 3), r: 4.3 }));
  return h("svg",
    { class: face ? "die" : "die blank", viewBox: "0 0 48 48", role: "img", "aria-label": face || "empty" },
    h("rect", { x: 1, y: 1, width: 46, height: 46, rx: 9 }), marks);
}

/** A dialog with a form. It closes once `submit` has not thrown. */
export function dialog(title, content, action, submit) {
  const problem = h("p", { class: "problem", role: "alert" });
  const attempt = (work) => async (event) => {
    event.preventDefault();
    try {
      await work();
      box.close();
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() },
    h("form", { onsubmit: attempt(submit), novalidate: true }, h("h2", {}, title), content(attempt), problem,
      h("div", { class: "row" }, button("Cancel", () => box.close()), h("button", { class: "primary" }, action))));
  document.body.append(box);
  box.showModal();
  return box;
}

export function complain(text) {
  const place = document.getElementById("problem");
  fill(place, text && [h("span", {}, text), button("Close", () => complain(""))]);
}

/** Wrap work so that whatever stops it is shown. */
export const reporting = (work) => async (...given) => {
  complain("");
  try {
    await work(...given);
  } catch (error) {
    complain(error.message);
  }
};

export function announce(text) {
  document.getElementById("news").textContent = text;
}

export function show(title, ...content) {
  document.title = title ? `${title} · Oddsmith` : "Oddsmith";
  document.getElementById("place").textContent = title;
  fill(document.getElementById("main"), content);
}
