// Building the page. Text only ever goes in as text nodes, so a name cannot be markup.

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = new Set(["svg", "circle", "line", "path", "polyline", "text"]);
const NOT_DRAWN = ["open", "data-settling"]; // attributes that taps set
const EVENTS = /** @type {const} */ (["onclick", "oninput", "onchange", "onsubmit"]);

/** @typedef {Record<string, unknown>} Attributes */

/** @param {Child} child @returns {Node[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [new Text(String(child))] : [];
}

/**
 * Return an element. An attribute that is false or missing is left out, and `class` may be a list.
 * @param {string} tag @param {Attributes} [attributes] @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS(SVG, tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) Object.assign(element, { [name]: value });
    else if (Array.isArray(value)) element.setAttribute(name, value.filter(Boolean).join(" "));
    else if (value === true) element.setAttribute(name, name.startsWith("aria-") ? "true" : "");
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/**
 * Give an element these children, changing in place those that it has already. So focus, scrolling
 * and a finger that is already down all stay where they are. A `data-key` tells siblings apart.
 * @param {Element} parent @param {...Child} children
 */
export function render(parent, ...children) {
  const spare = [...parent.childNodes];
  const nodes = nodesOf(children).map((wanted) => {
    const place = spare.findIndex((node) => identity(node) === identity(wanted));
    return place < 0 ? wanted : update(/** @type {Node} */ (spare.splice(place, 1)[0]), wanted);
  });
  for (const node of spare) node.remove();
  nodes.forEach((node, place) => {
    const there = parent.childNodes[place] ?? null;
    if (there !== node) parent.insertBefore(node, there);
  });
}

/** @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList[0]}`;
}

/** @param {Node} node @param {Node} wanted */
function update(node, wanted) {
  if (!(node instanceof Element && wanted instanceof Element)) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !NOT_DRAWN.includes(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  if (node instanceof HTMLElement && wanted instanceof HTMLElement) {
    for (const name of EVENTS) Object.assign(node, { [name]: wanted[name] });
  }
  const chosen = wanted instanceof HTMLSelectElement ? wanted.value : "";
  render(node, [...wanted.childNodes]);
  if (node instanceof HTMLSelectElement && node.value !== chosen) node.value = chosen;
  if (node instanceof HTMLInputElement && wanted instanceof HTMLInputElement) {
    node.checked = wanted.checked;
    if (node.type !== "file" && node.value !== wanted.value) node.value = wanted.value;
  }
  return node;
}

/** @param {string} selector */
export function focusOn(selector) {
  const found = document.querySelector(selector);
  if (found instanceof HTMLElement) found.focus();
}
