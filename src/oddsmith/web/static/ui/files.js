// Downloading and uploading.

import { h } from "./dom.js";
import { reporting } from "./notices.js";

const MOST_BYTES = 20_000_000;

/** @param {TextFile} file */
export function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  /** @type {HTMLElement} */ (h("a", { href, download: name })).click();
}

/** @param {File} file */
async function inBase64(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is far too large.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * A button that asks for a file. It names no type, since iOS knows none for .toml and would grey
 * out every file.
 * @param {string} label @param {(file: { name: string, data: string }) => unknown} take
 */
export function uploadButton(label, take) {
  const onchange = (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.currentTarget);
    const file = input.files?.[0];
    input.value = ""; // so that the same file can be chosen again
    if (file) reporting(async () => take({ name: file.name, data: await inBase64(file) }))();
  };
  const input = h("input", { type: "file", class: "unseen", onchange });
  return h("label", { class: "button upload" }, label, input);
}
