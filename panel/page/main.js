// Chooses the view for the address, and the theme.

import { card, el } from "./dom.js";
import { errors } from "./errors.js";
import { kind } from "./kind.js";
import { outbox } from "./outbox.js";
import { overview } from "./overview.js";
import { processPage } from "./process.js";
import { tell, View } from "./view.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const superuser = cockpit.dbus(null, { bus: "internal" }).proxy("cockpit.Superuser", "/superuser");
const darkness = matchMedia("(prefers-color-scheme: dark)");

let view = new View();
let shown = "";

function route() {
  const [section = "", name, run] = cockpit.location.path;
  const address = JSON.stringify([cockpit.location.path, superuser.Current]);
  const isNew = address !== shown;
  view.close();
  view = new View();
  for (const link of document.querySelectorAll("nav a")) {
    const isHere = link.getAttribute("href") === `#/${section === "processes" ? "" : section}`;
    link.ariaCurrent = isHere ? "page" : null;
  }
  if (cockpit.hidden || superuser.Current === "init") return;
  if (isNew) {
    const hadFocus = main.contains(document.activeElement);
    shown = address;
    main.replaceChildren();
    tell("");
    if (hadFocus) main.focus();
  }
  if (superuser.Current === "none") main.replaceChildren(noRights());
  else if (section === "errors" && name?.includes(".")) {
    cockpit.location.replace(["errors"], { source: name });
  } else if (section === "errors" && name) kind(view, main, name);
  else if (section === "errors") errors(view, main);
  else if (section === "processes" && name) processPage(view, main, name, run);
  else if (section === "outbox") outbox(view, main);
  else overview(view, main);
}

function noRights() {
  return card(
    "Administrative access is needed",
    el(
      "p",
      {},
      "Errors can hold private data, so only those who may use sudo see them. ",
      "If you may, turn it on where Cockpit says “Limited access”.",
    ),
  );
}

// Cockpit's theme does not reach into the frame.
function applyTheme() {
  const style = localStorage.getItem("shell:style") ?? "auto";
  const isDark = style === "dark" || (style === "auto" && darkness.matches);
  document.documentElement.classList.toggle("dark", isDark);
}

applyTheme();
addEventListener("storage", applyTheme);
darkness.addEventListener("change", applyTheme);

superuser.wait(() => {
  let rights = superuser.Current;
  superuser.addEventListener("changed", () => {
    if (rights !== superuser.Current) route();
    rights = superuser.Current;
  });
  cockpit.addEventListener("locationchanged", route);
  cockpit.addEventListener("visibilitychange", route);
  route();
});
