// Running alertd for a view: its reports, kept up to date, and its commands.

import { actions, el, patch, prose } from "./dom.js";

const REFRESH = 5000; // milliseconds

/** The names of the commands under way. @type {Set<string>} */
const running = new Set();
let fading = 0;

/** @param {string[]} words */
function alertd(words) {
  return cockpit.spawn(["alertd", ...words], { superuser: "require", err: "message" });
}

/**
 * What a command has printed, once it has succeeded. A plain `await` would lose its stderr.
 * @param {string[]} words
 * @returns {Promise<{ stdout: string, stderr: string }>}
 */
function printed(words) {
  return new Promise((resolve, reject) =>
    alertd(words).then((stdout, stderr = "") => resolve({ stdout, stderr }), reject)
  );
}

/** Why a command has failed, without its hint on usage. @param {unknown} failure */
function reason(failure) {
  const { message, problem } = /** @type {CockpitFailure} */ (failure);
  if (problem === "not-found") return "alertd is not installed.";
  return message.replace(/^Usage: .*\nTry .*\n+Error: /, "");
}

/**
 * Says how a command is going. That it is done is soon out of date, and so goes away.
 * @param {string} text @param {"running" | "done" | "failed"} state
 */
export function tell(text, state = "done") {
  const outcome = /** @type {HTMLElement} */ (document.getElementById("outcome"));
  outcome.className = state === "failed" ? "banner bad" : "banner";
  outcome.replaceChildren(...prose(text.trim()).filter(Boolean));
  clearTimeout(fading);
  if (text && state === "done") fading = setTimeout(() => tell(""), 2 * REFRESH);
  if (state !== "failed") return;
  const dismiss = el("button", {}, "Dismiss");
  dismiss.onclick = () => tell("");
  outcome.append(actions(dismiss));
}

export class View {
  /** @type {Set<() => void>} */
  #closers = new Set();
  /** @type {Set<() => void>} */
  #refreshers = new Set();
  #isOpen = true;

  close() {
    this.#isOpen = false;
    for (const close of this.#closers) close();
  }

  /**
   * Shows a report in `target`, and asks for it again every few seconds.
   * @template T
   * @param {Element} target
   * @param {string[]} words
   * @param {(report: T, warning: string) => Node[]} render `warning` is the command's stderr
   */
  poll(target, [command, ...rest], render) {
    let timer = 0, latest = 0;
    const refresh = async () => {
      const own = ++latest;
      clearTimeout(timer);
      let nodes;
      try {
        const { stdout, stderr } = await printed([command, "--json", ...rest]);
        nodes = render(JSON.parse(stdout), stderr.trim());
      } catch (failure) {
        nodes = [failed(failure)];
      }
      if (!this.#isOpen || own !== latest) return;
      patch(target, nodes);
      timer = setTimeout(refresh, REFRESH);
    };
    this.#closers.add(() => clearTimeout(timer));
    this.#refreshers.add(refresh);
    loading(target);
    refresh();
  }

  /**
   * Hands on the records of a command that keeps printing them. If it ends, it is run again.
   * @template T
   * @param {Element} target shows why it has ended
   * @param {string[]} words
   * @param {() => (records: T[]) => void} begin is called for each run
   */
  follow(target, [command, ...rest], begin) {
    const take = begin();
    let unfinished = "";
    const process = alertd([command, "--json", ...rest]).stream((data) => {
      const lines = (unfinished + data).split("\n");
      unfinished = lines.pop() ?? "";
      if (this.#isOpen && lines.length) take(lines.map((line) => JSON.parse(line)));
    });
    const close = () => process.close("terminated");
    /** @param {unknown} failure */
    const ended = (failure) => {
      this.#closers.delete(close);
      if (!this.#isOpen) return;
      patch(target, [failed(failure)]);
      setTimeout(() => this.#isOpen && this.follow(target, [command, ...rest], begin), REFRESH);
    };
    this.#closers.add(close);
    process.then(() => ended({ message: "alertd has stopped reporting." }), ended);
  }

  /**
   * A button that runs a command.
   * @param {string} text
   * @param {string[] | (() => string[])} words
   * @param {{ about?: string, isPrimary?: boolean, done?: string }} options `about` completes its
   * name, and `done` is said in place of what it prints
   */
  button(text, words, { about = "", isPrimary = false, done = "" } = {}) {
    const name = `${text} ${about}`.trim();
    const button = el("button", { "aria-label": name, class: isPrimary ? "primary" : "" }, text);
    button.onclick = () => this.#run(name, typeof words === "function" ? words() : words, done);
    return button;
  }

  /** @param {string} name @param {string[]} words @param {string} done */
  async #run(name, words, done) {
    if (running.has(name)) return;
    running.add(name);
    tell(`${[...running].join(", ")}…`, "running");
    try {
      const { stdout } = await printed(words);
      tell(done || stdout);
    } catch (failure) {
      tell(`${name} failed. ${reason(failure)}`, "failed");
    }
    running.delete(name);
    if (this.#isOpen) this.#refreshers.forEach((refresh) => refresh());
  }
}

/** @param {Element} target */
export function loading(target) {
  if (!target.firstChild) target.append(el("p", { class: "quiet" }, "Loading…"));
}

/**
 * A banner with a command's warning, whose first line is its heading. Without a warning it is
 * hidden, and keeps the place, so that `patch` leaves what follows as it is.
 * @param {string} warning
 */
export function warningBanner(warning) {
  if (!warning) return el("section", { hidden: "" });
  const [heading, ...lines] = warning.split("\n");
  return el(
    "section",
    { class: "banner warning", "aria-label": "Warning" },
    el("h2", {}, heading),
    ...lines.map((line) => el("p", {}, ...prose(line))),
  );
}

/** @param {unknown} failure */
function failed(failure) {
  return el("p", { class: "banner bad", role: "alert" }, ...prose(reason(failure)));
}
