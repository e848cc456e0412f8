// `alertd status`, with the commands for daemons and processes.

import { actions, badge, card, el, link, patch, prose, quiet, table } from "./dom.js";
import { loading } from "./view.js";
import { clock, number, plural, span, when } from "./words.js";

/** @import { View } from "./view.js" */

const WORKING = ["ok", "running", "timer", "cleaning", "scheduled"];

/** @param {View} view @param {Element} main */
export function overview(view, main) {
  watchStatus(view, main, (status) => [
    health(view, status),
    card("Daemons", daemons(view, status.daemons)),
    card("Processes", processes(view, status.processes)),
    // Without a config that can be read, nothing is known of these.
    ...status.problems.length && !status.sources.length ? [] : [
      card("Sources", sources(view, status.sources)),
      card("Recipients", recipients(status.recipients)),
      card("Cleaned tables", tables(status.tables)),
    ],
  ]);
}

/** @param {View} view @param {Element} target @param {(status: Status) => Node[]} render */
export function watchStatus(view, target, render) {
  /** @param {Status[]} reports */
  const show = (reports) => patch(target, render(reports[reports.length - 1]));
  loading(target);
  view.follow(target, ["status", "--watch"], () => show);
}

/** The banner with the headline and all conditions. @param {View} view @param {Status} status */
function health(view, { healthy, headline, conditions, daemons, processes }) {
  const isPaused = [...daemons, ...processes].some((each) => each.state === "paused");
  const toneIfHealthy = isPaused ? "warning" : "good";
  return el(
    "section",
    { class: `banner ${healthy ? toneIfHealthy : "bad"}` },
    el("h1", {}, headline),
    conditions.length > 0 && el("ul", {}, ...conditions.map((each) => condition(view, each))),
  );
}

/** One condition, as an item of the banner. @param {View} view @param {Condition} condition */
function condition(view, { id, subject, reason, fix, since, muted }) {
  const remarks = [since && `since ${clock(since)}`, muted && "muted"].filter(Boolean).join(", ");
  // Starting a daemon also enables it, and does no harm to one that runs.
  const mend = id === `boot.${subject}` &&
    view.button("Start at boot", ["start", "--", subject], { about: subject });
  return el(
    "li",
    {},
    el(
      "p",
      {},
      el("b", {}, `${subject}: `),
      ...prose(reason),
      remarks && el("span", { class: "quiet" }, ` (${remarks})`),
    ),
    fix && el("p", {}, ...prose(fix)),
    mend && actions(mend),
  );
}

/** @param {Row} row @param {string} state */
function stateOf(row, state = row.last_success ? "ok" : "-") {
  const isWorking = WORKING.includes(state);
  if (row.error) return badge(isWorking || state === "-" ? "failing" : state, "bad");
  return state === "-" ? "" : badge(state, isWorking ? "good" : "warning");
}

/** @param {View} view @param {string} state @param {string} name @param {string} whole */
function controls(view, state, name, whole = name) {
  /** @param {string} verb */
  const button = (verb) => {
    const target = verb === "Pause" || verb === "Resume" ? whole : name;
    const text = target === name ? verb : `${verb} all`;
    return view.button(text, [verb.toLowerCase(), "--", target], { about: target });
  };
  const isDown = state === "stopped" || state === "failed";
  const verbs = state === "paused" ? ["Resume"] : isDown ? ["Start"] : ["Pause", "Restart", "Stop"];
  return state === "not applied" ? "" : actions(...verbs.map(button));
}

/** @param {View} view @param {Daemon[]} items */
function daemons(view, items) {
  const rows = items.map((each) => [
    each.name,
    // A daemon with a condition, such as that it would not start at boot, may still do its work.
    each.error ? badge(each.state, "bad") : stateOf(each, each.state),
    prose(each.summary),
    controls(view, each.state, each.name),
  ]);
  return table(["Daemon", "State", "Doing", ""], rows, "");
}

/** @param {View} view @param {Instance[]} items */
export function processes(view, items) {
  const rows = items.map((each) => [
    link(each.name, "processes", each.process),
    stateOf(each, each.state),
    each.uptime === null ? "" : span(each.uptime),
    each.memory_bytes ? `${Math.round(each.memory_bytes / 2 ** 20)} MiB` : "",
    each.next_run ? "" : number(each.restarts),
    each.last_exit,
    when(each.next_run),
    controls(view, each.next_run ? "scheduled" : each.state, each.name, each.process),
  ]);
  const headings = ["Process", "State", "Up", "Memory", "Restarts", "Last exit", "Next run", ""];
  return table(headings, rows, "The config has no [process.NAME].");
}

/** @param {View} view @param {Source[]} items */
function sources(view, items) {
  const rows = items.map((each) => [
    el("a", { href: `#/errors?source=${encodeURIComponent(each.name)}` }, each.name),
    stateOf(each, each.silenced ?? undefined),
    when(each.last_success),
    each.backlog === null ? "" : plural(each.backlog, each.unit),
    each.silenced && actions(view.button("Unmute", ["unmute", each.name], { about: each.name })),
  ]);
  return table(["Source", "State", "Last read", "Backlog", ""], rows, "Nothing is watched yet.");
}

/** @param {Recipient[]} items */
function recipients(items) {
  const rows = items.map((each) => [
    each.address,
    stateOf(each),
    each.limit ? `${each.budget} of ${each.capacity} (${each.limit})` : "removed",
    [
      each.waiting_kinds ? link(waiting(each), "outbox") : "nothing",
      each.refused_mails > 0 && quiet(link(plural(each.refused_mails, "refused mail"), "outbox")),
    ],
    when(each.error ? each.next_run : each.next_mail),
  ]);
  const headings = ["Recipient", "State", "Budget", "Waiting", "Next mail"];
  return table(headings, rows, "The config has no [recipient.NAME].");
}

/** @param {Recipient} recipient */
function waiting({ waiting_events: events, waiting_kinds: kinds }) {
  return events ? plural(events, "event") : plural(kinds, "message");
}

/** @param {CleanedTable[]} items */
function tables(items) {
  const rows = items.map((each) => [
    each.name,
    stateOf(each, each.state),
    when(each.last_run),
    when(each.next_run),
    each.outcome,
  ]);
  const headings = ["Table", "State", "Last run", "Next run", "Result"];
  return table(headings, rows, "The config has no [clean.NAME].");
}
