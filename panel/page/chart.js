// Counts as bars.

import { el, svg } from "./dom.js";
import { number, plural } from "./words.js";

const HEIGHT = 100;
const LEAST = 6; // so that one event shows beside a million

/** @param {string} name @param {number[]} counts @param {string[]} labels */
export function bars(name, counts, labels = []) {
  const most = Math.max(...counts, 1);
  const total = counts.reduce((sum, count) => sum + count, 0);
  const shapes = counts.flatMap((count, n) => {
    const height = Math.max(HEIGHT * count / most, LEAST);
    const place = { x: `${n + 0.1}`, y: `${HEIGHT - height}`, width: "0.8", height: `${height}` };
    const hint = labels[n] ? svg("title", {}, `${labels[n]}: ${number(count)}`) : null;
    return count ? [svg("rect", place, hint)] : [];
  });
  return svg("svg", {
    viewBox: `0 0 ${counts.length} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${name}: ${plural(total, "event")}`,
  }, ...shapes);
}

/** @param {string} name @param {number[]} counts @param {string[]} labels */
export function chart(name, counts, labels) {
  /** @param {string[]} texts */
  const ends = (...texts) => texts.map((text) => el("span", {}, text));
  return el(
    "figure",
    {},
    el("figcaption", {}, ...ends(name, `at most ${number(Math.max(...counts))}`)),
    bars(name, counts, labels),
    el("div", { class: "quiet" }, ...ends(labels[0], labels[labels.length - 1])),
  );
}
