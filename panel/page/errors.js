// `alertd alerts`, with its filters in the page's address.

import { bars } from "./chart.js";
import { badge, card, el, link, quiet, select, table } from "./dom.js";
import { warningBanner } from "./view.js";
import { number, span, when } from "./words.js";

/** @import { View } from "./view.js" */

const MOST = 100;
const TYPING = 300; // milliseconds without a key, after which a search begins
const OPTIONS = ["search", "state", "since", "sort"];

/** The form outlasts a change of its filters. @param {View} view @param {Element} main */
export function errors(view, main) {
  if (!main.firstChild) {
    main.append(el("section", { class: "card" }, el("h1", {}, "Errors"), filters(), el("div")));
    main.append(el("div"));
  }
  const chosen = cockpit.location.options;
  const form = /** @type {HTMLFormElement} */ (main.querySelector("form"));
  for (const name of [...OPTIONS, "source"]) {
    if (form[name] !== document.activeElement) form[name].value = chosen[name] ?? "";
  }
  const words = OPTIONS.filter((name) => chosen[name]).map((name) => `--${name}=${chosen[name]}`);
  words.push(...chosen.source ? ["--", chosen.source] : []);
  const isFiltered = Object.keys(chosen).some((name) => name !== "sort");
  view.poll(
    /** @type {Element} */ (form.nextElementSibling),
    ["alerts", `--limit=${MOST + 1}`, ...words],
    (/** @type {Kind[]} */ kinds, warning) => [
      warningBanner(warning),
      quiet(...chosen.source ? [`Only ${chosen.source}. `, link("Show all", "errors")] : []),
      table(
        ["Error", "State", "Count", "24 hours", "Last"],
        kinds.slice(0, MOST).map(row),
        whenEmpty(isFiltered, warning),
      ),
      quiet(kinds.length > MOST && `These are the first ${MOST}. Search to find others.`),
    ],
  );
  view.poll(
    /** @type {Element} */ (main.lastElementChild),
    ["alerts", "--incidents", ...words],
    (/** @type {Incident[]} */ found) => found.length ? [card("Incidents", incidents(found))] : [],
  );
}

/** @param {Incident[]} items */
function incidents(items) {
  const rows = items.map(({ title, began, ended, events }) => [
    title,
    when(began),
    ended ? span(Math.max(ended - began, 1)) : badge("open", "bad"),
    number(Object.values(events).reduce((sum, count) => sum + count, 0)),
  ]);
  return table(["Incident", "Began", "Lasted", "Events"], rows, "");
}

/** What stands in place of an empty list. @param {boolean} isFiltered @param {string} warning */
function whenEmpty(isFiltered, warning) {
  if (warning) return "Nothing to list, but errors may be missing. See the warning above.";
  return isFiltered ? "No error matches." : "No error has been seen.";
}

/** @param {Kind} kind */
export function stateOf({ state }) {
  const tones = /** @type {const} */ ({ open: "warning", regressed: "bad", resolved: "good" });
  return badge(state, tones[/** @type {keyof tones} */ (state)] ?? "plain");
}

/** @param {Kind} kind */
function row(kind) {
  return [
    [
      link(kind.title, "errors", kind.id),
      quiet([kind.source, kind.level].filter(Boolean).join(" · ")),
    ],
    stateOf(kind),
    number(kind.count_since),
    bars("In 24 hours", kind.trend),
    when(kind.last_seen),
  ];
}

function filters() {
  const form = el(
    "form",
    { class: "actions", role: "search" },
    el("input", { name: "search", type: "search", "aria-label": "Search", placeholder: "Search" }),
    el("input", { name: "source", type: "hidden" }),
    select({ name: "state", "aria-label": "State" }, {
      "": "All but quiet",
      open: "Open",
      regressed: "Regressed",
      resolved: "Resolved",
      muted: "Muted",
      ignored: "Ignored",
      quiet: "Quiet",
    }),
    select({ name: "since", "aria-label": "Since" }, {
      "": "Any time",
      "1h": "Last hour",
      "8h": "Last 8 hours",
      yesterday: "Since yesterday",
      "7d": "Last 7 days",
    }),
    select({ name: "sort", "aria-label": "Order" }, { "": "Latest first", count: "Most frequent" }),
  );
  const apply = () => {
    const given = [...new FormData(form)].filter(([, value]) => value);
    const options = Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
    if (form.isConnected) cockpit.location.replace(["errors"], options);
  };
  let timer = 0;
  form.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(apply, TYPING);
  };
  form.onsubmit = (event) => event.preventDefault();
  return form;
}
