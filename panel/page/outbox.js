// `alertd outbox`

import { actions, badge, el, quiet, table } from "./dom.js";
import { warningBanner } from "./view.js";
import { when } from "./words.js";

/** @import { View } from "./view.js" */

/** @param {View} view @param {Element} main */
export function outbox(view, main) {
  /** @param {OutboxItem} mail */
  const row = ({ id, to, state, written, subject, remark }) => [
    [subject, quiet(remark)],
    to,
    badge(state, state === "refused" ? "bad" : "plain"),
    when(written),
    id ? actions(view.button("Retry", ["outbox", "retry", id], { about: id })) : "",
  ];
  view.poll(main, ["outbox"], (/** @type {OutboxItem[]} */ mails, warning) => [
    el(
      "section",
      { class: "card" },
      el("h1", {}, "Outbox"),
      warningBanner(warning),
      table(
        ["Mail", "To", "State", "Since", ""],
        mails.map(row),
        warning
          ? "Nothing to list, but mail may be missing. See the warning above."
          : "No mail is waiting.",
      ),
    ),
  ]);
}
