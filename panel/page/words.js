// Numbers and times, as people read them.

import { el } from "./dom.js";

/** @type {[string, number][]} */
const UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

/** @param {number} count */
export function number(count) {
  return count.toLocaleString("en");
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** In its largest unit. @param {number} seconds */
export function span(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["ms", 0.001];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** In the browser's zone. @param {number} time */
export function clock(time) {
  return new Date(time * 1000).toLocaleString("sv"); // which writes 2026-03-09 07:30:00
}

/** @param {number | null} time */
export function when(time) {
  if (!time) return "";
  const ahead = time - Date.now() / 1000;
  const text = Math.abs(ahead) < 2
    ? "now"
    : ahead > 0
    ? `in ${span(ahead)}`
    : `${span(-ahead)} ago`;
  return el("time", { title: clock(time) }, text);
}
