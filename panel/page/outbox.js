// `alertd outbox`

import { actions, badge, el, quiet, table } from "./dom.js";
import { when } from "./words.js";

/** @import { View } from "./view.js" */

/** @param {View} view @param {Element} main */
export function outbox(view, main) {
  /** @param {Waiting} mail */
  const row = ({ id, to, state, written, subject, remark }) => [
    [subject, quiet(remark)],
    to,
    badge(state, state === "refused" ? "bad" : "plain"),
    when(written),
    id ? actions(view.button("Retry", ["outbox", "retry", id], { about: id })) : "",
  ];
  view.poll(main, ["outbox"], (/** @type {Waiting[]} */ mails) => [
    el(
      "section",
      { class: "card" },
      el("h1", {}, "Outbox"),
      table(["Mail", "To", "State", "Since", ""], mails.map(row), "No mail is waiting."),
    ),
  ]);
}
