// `alertd alerts ID`, with the commands for a kind.

import { chart } from "./chart.js";
import { actions, card, el, quiet, select, table } from "./dom.js";
import { stateOf } from "./errors.js";
import { warningBanner } from "./view.js";
import { clock, number, plural } from "./words.js";

/** @import { View } from "./view.js" */

const LENGTHS = { "1h": "for 1 hour", "8h": "for 8 hours", "1d": "for a day", "7d": "for a week" };

let length = "1h"; // of a mute, as last chosen

/**
 * Where hosts share their state, each may have a part of it.
 * @param {View} view @param {Element} main @param {string} id
 */
export function kind(view, main, id) {
  view.poll(
    main,
    ["alerts", "--", id],
    (/** @type {KindInFull[]} */ parts, warning) => [
      warningBanner(warning),
      ...parts.flatMap((part) => page(view, part)),
    ],
  );
}

/** @param {View} view @param {KindInFull} kind */
function page(view, kind) {
  const { hours, days } = kind;
  const occurrences = kind.occurrences.map(({ time, key }) => [clock(time), `${key ?? ""}`]);
  const told = kind.told.map(({ time, to, events }) => [clock(time), to, plural(events, "event")]);
  return [
    el(
      "section",
      { class: "card" },
      el("h1", { dir: "auto" }, kind.title),
      facts(kind),
      commands(view, kind),
    ),
    card(
      "Events",
      el(
        "div",
        { class: "pair" },
        chart("By hour", hours.map((h) => h.count), hours.map((h) => clock(h.start).slice(0, -3))),
        chart("By day", days.map((day) => day.count), days.map((day) => day.date)),
      ),
    ),
    card(
      "Latest sample",
      ...kind.texts.flatMap(text),
      kind.variants.length > 0 && el("h3", {}, "Others like it"),
      ...kind.variants.map((title) => quiet(title)),
    ),
    el(
      "div",
      { class: "pair" },
      card("Last occurrences", table(["Time", kind.key_name], occurrences, "None is known.")),
      card("Who was told", table(["Time", "Recipient", "About"], told, "No one yet.")),
    ),
  ];
}

/** @param {KindInFull} kind */
function facts(kind) {
  const known = Object.entries({
    State: stateOf(kind),
    Where: kind.place,
    Level: kind.level,
    Count: number(kind.count),
    Values: kind.values.join(", "),
    First: clock(kind.first_seen),
    Last: clock(kind.last_seen),
    Resolved: kind.resolved_at ? clock(kind.resolved_at) : "",
    "Came back": kind.regressed_at ? clock(kind.regressed_at) : "",
    "Muted until": kind.muted_until ? clock(kind.muted_until) : "",
  }).filter(([, value]) => value);
  const pairs = known.map(([name, value]) =>
    el("div", {}, el("dt", {}, name), el("dd", {}, value))
  );
  return el("dl", {}, ...pairs);
}

/** @param {View} view @param {KindInFull} kind */
function commands(view, { id, source, state, resolved_at, muted_until }) {
  const choice = select({ "aria-label": "How long to mute" }, LENGTHS);
  choice.value = length;
  choice.onchange = () => length = choice.value;
  const isAlarm = source.startsWith("query."); // which is resolved when it clears
  const isIgnored = state === "ignored";
  if (state === "quiet") return actions(view.button("Mail it from now on", ["unmute", id]));
  return actions(
    !resolved_at && !isAlarm && view.button("Resolve", ["resolve", id], { isPrimary: true }),
    !isIgnored && view.button("Ignore", ["ignore", id]),
    (isIgnored || !!muted_until) && view.button("Unmute", ["unmute", id]),
    !isIgnored && view.button("Mute", () => ["mute", id, `--for=${length}`]),
    !isIgnored && choice,
  );
}

/** The application's own frames are stressed. @param {SampleText} value */
function text({ name, parts }) {
  const lines = parts.map(({ text, is_own }) => el(is_own ? "b" : "span", {}, `${text}\n`));
  return [el("h3", {}, name), el("pre", { dir: "auto" }, ...lines)];
}
