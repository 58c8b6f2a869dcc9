// The family's house rules.

import { chooseRules } from "../home/draft.js";
import { ask } from "../server.js";
import { address, button, iconButton } from "../ui/controls.js";
import { confirmed, Dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { showTab } from "../ui/screen.js";
import { uploadRules } from "./editor.js";

/** @param {ListedRules} listed @param {() => unknown} refresh */
function drawRules({ rules, name, problem }, refresh) {
  const play = () => {
    chooseRules(rules);
    location.assign("#/");
  };
  const remove = async () => {
    const text = `${name} will be gone for good. Games that were played by them stay whole.`;
    await confirmed("Delete these rules?", text, "Delete", () => ask("delete-rules", { rules }));
    await refresh();
  };
  const menu = () =>
    new Dialog(name, (dialog) =>
      h(
        "div",
        { class: "menu" },
        !problem && dialog.item("Play by these rules", play),
        dialog.item("Delete these rules", remove),
      ),
    );
  const words = [h("h3", {}, name), problem && h("small", { class: "problem" }, problem)];
  return h(
    "li",
    { class: "card listed", "data-key": rules },
    problem ? h("div", {}, words) : h("a", { href: address("rules", rules) }, words),
    iconButton("more", `More for ${name}`, menu),
  );
}

/** @param {Home} home */
function chooseBase({ built_in: builtIn }) {
  const bases = builtIn.filter(({ has_form: hasForm }) => hasForm);
  return new Dialog("Which game is nearest?", (dialog) =>
    h(
      "div",
      { class: "menu" },
      bases.map(({ rules, name }) =>
        dialog.item(name, () => location.assign(address("rules", rules))),
      ),
    ),
  );
}

/** @param {AbortSignal} left */
export async function housePage(left) {
  /** @type {Home} */
  const home = await ask("home", null, left);
  const empty = "Every table has its own rules. Save yours, and the advice will follow them.";
  showTab(
    "House rules",
    home.house.length === 0 && h("p", { class: "empty" }, empty),
    h(
      "ul",
      { class: "list" },
      home.house.map((listed) => drawRules(listed, () => housePage(left))),
    ),
    h(
      "div",
      { class: "row" },
      button("New house rules", () => chooseBase(home), { class: "primary" }),
      uploadRules(),
    ),
  );
}
