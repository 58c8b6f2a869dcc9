// Small line drawings, each on a square of 24.

import { h } from "./dom.js";

/** @type {Record<string, string>} */
const PATHS = {
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  help: "M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 17.5v.1M12 2a10 10 0 1 0 .01 0",
  more: "M12 4.5v1M12 11.5v1M12 18.5v1",
  up: "M12 19V5M6 11l6-6 6 6",
  undo: "M8 5L3 10l5 5M3 10h11a5 5 0 0 1 0 10h-3",
  hint: "M9 17c0-3-3-4-3-8a6 6 0 0 1 12 0c0 4-3 5-3 8zM10 21h4",
  list: "M9 6h11M9 12h11M9 18h11M4 6h.1M4 12h.1M4 18h.1",
  sheet: "M4 4h16v16H4zM4 9h16M12 4v16M4 14.5h16",
  machine: "M5 8h14v11H5zM12 8V4M9 12v2M15 12v2M2 12v3M22 12v3",
  trophy: "M7 4h10v6a5 5 0 0 1-10 0zM7 6H3c0 4 2 5 4 5M17 6h4c0 4-2 5-4 5M12 15v5M8 20h8",
  star: "M12 3l2.7 6 6.3.6-4.8 4.3 1.4 6.4L12 17l-5.6 3.3 1.4-6.4L3 9.6 9.3 9z",
  brain:
    "M12 5C9 2 5 5 6 8c-4 1-4 6-1 7 0 4 5 6 7 3 2 3 7 1 7-3 3-1 3-6-1-7 1-3-3-6-6-3v13" +
    "M6 8c1 2 2 2 3 2M18 8c-1 2-2 2-3 2M5 15c2 0 3 0 4-1M19 15c-2 0-3 0-4-1",
  footprints:
    "M5 15c-2-4-1-8 2-8s3 4 2 8zM5.5 18h3.5c.5 4-4 4-3.5 0" +
    "M15 11c-1-4-1-8 2-8s4 4 2 8zM15 14h3.5c.5 4-4 4-3.5 0",
  shotgun: "M12 2l2 6 6-4-3 6 5 3-6 1.5 2 6.5-5-4-3 5-1.5-6L2 17l4.5-5L3 6l6 2z",
};

/** @param {string} name */
export const icon = (name) =>
  h(
    "svg",
    { class: ["icon", `icon-${name}`], viewBox: "0 0 24 24", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
