// One process: `alertd runs`, and `alertd logcat` or the output of one run.

import { actions, badge, card, el, link, table } from "./dom.js";
import { processes, watchStatus } from "./overview.js";
import { clock, span } from "./words.js";

/** @import { View } from "./view.js" */

const FIRST_LINES = 200;
const MOST_LINES = 2000;

/** @param {View} view @param {Element} main @param {string} name @param {string} [run] */
export function processPage(view, main, name, run) {
  const [state, output, runs] = [el("div"), el("div"), el("div")];
  main.replaceChildren(
    el("section", { class: "card" }, el("h1", {}, name), state),
    card(run ? `Output of run ${run}` : "Live output", output),
    card("Runs", runs),
  );
  watchStatus(view, state, (status) => {
    const own = status.processes.filter((each) => each.process === name);
    const isScheduled = own.some((each) => each.next_run);
    const runNow = view.button("Run now", ["run", name], { done: `${name} has run.` });
    return [processes(view, own), actions(isScheduled && runNow)];
  });
  view.poll(runs, ["runs", "--", name], (/** @type {Run[]} */ found) => [
    table(["Start", "Instance", "Length", "Result"], rows(name, found), "The journal has none."),
  ]);
  if (!run) return follow(view, output, name);
  view.poll(output, ["runs", "--", run], (/** @type {RunWithOutput} */ found) => [
    el("pre", { class: "output", tabindex: "0" }, plain(found.output)),
    link("Show the live output", "processes", name),
  ]);
}

/** @param {string} name @param {Run[]} runs */
function rows(name, runs) {
  return runs.reverse().map((run) => [
    run.id ? link(clock(run.start), "processes", name, run.id) : clock(run.start),
    run.instance,
    run.seconds === null ? "" : span(run.seconds),
    badge(run.result, run.failed ? "bad" : run.result === "stopped" ? "plain" : "good"),
  ]);
}

/** @param {View} view @param {Element} target @param {string} name */
function follow(view, target, name) {
  view.follow(target, ["logcat", "--follow", `--lines=${FIRST_LINES}`, "--", name], () => {
    const log = el("pre", { class: "output", role: "log", tabindex: "0", "aria-label": "Output" });
    target.replaceChildren(log);
    return (/** @type {OutputLine[]} */ lines) => {
      const isAtEnd = log.scrollTop + log.clientHeight >= log.scrollHeight - 5;
      log.append(...lines.slice(-MOST_LINES).map(line));
      while (log.childNodes.length > MOST_LINES) log.firstChild?.remove();
      if (isAtEnd) log.scrollTop = log.scrollHeight;
    };
  });
}

/** @param {OutputLine} line */
function line({ time, instance, error, message }) {
  const lead = el("span", { class: "quiet" }, `${clock(time)} ${instance ? `@${instance} ` : ""}`);
  return el("div", error ? { class: "stderr" } : {}, lead, plain(message));
}

/** Without a terminal's colours. @param {string} text */
function plain(text) {
  // deno-lint-ignore no-control-regex
  return text.replace(/\x1b\[[0-9;]*m/g, "");
}
