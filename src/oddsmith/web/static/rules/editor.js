// The form for house rules. The server checks each change, and writes the rules' words and file.

import { chooseRules } from "../home/draft.js";
import { recall, remember } from "../memory.js";
import { ask, pause, Refusal } from "../server.js";
import { address, button, form, sentenceList } from "../ui/controls.js";
import { confirmed } from "../ui/dialog.js";
import { focusOn, h } from "../ui/dom.js";
import { download, uploadButton } from "../ui/files.js";
import { reporting } from "../ui/notices.js";
import { show, topBar } from "../ui/screen.js";
import { drawField, idOf } from "./fields.js";

const TYPING = 250; // ms without a key, after which the answers are checked
const UPLOADED = "uploaded"; // in place of the rules that a draft started from

/** @param {string} rules */
const draftKey = (rules) => `rules draft ${rules}`;

/** A button that opens a rule file in the form. */
export const uploadRules = () =>
  uploadButton("Open a rule file", async (file) => {
    remember(draftKey(UPLOADED), await ask("open-rules", { file }));
    if (location.hash === address("rules", UPLOADED))
      dispatchEvent(new HashChangeEvent("hashchange"));
    else location.assign(address("rules", UPLOADED));
  });

/** @param {Field[]} fields @returns {Field[]} */
const withParts = (fields) => fields.flatMap((field) => [field, ...withParts(field.parts ?? [])]);

class Editor {
  /** @type {RulesForm} */
  #form = { sections: [], problem: "", sentences: null, file: null };
  #checked = ""; // the answers that the form is for
  /** @type {Promise<void> | null} */
  #checking = null;
  #isSaving = false;
  #rules;
  #draft;
  #left;

  /** @param {string} rules @param {RulesDraft} draft @param {AbortSignal} left */
  constructor(rules, draft, left) {
    this.#rules = rules;
    this.#draft = draft;
    this.#left = left;
  }

  get #isCurrent() {
    return this.#checked === JSON.stringify(this.#draft.answers);
  }

  get #fields() {
    return withParts(this.#form.sections.flatMap(({ fields }) => fields));
  }

  /** Bring the form up to date with the answers, one request at a time. */
  check() {
    const catchUp = async () => {
      while (!this.#isCurrent) {
        const answers = { ...this.#draft.answers };
        this.#form = await ask("check-rules", { answers }, this.#left);
        this.#checked = JSON.stringify(answers);
      }
      this.#draw();
    };
    this.#checking ??= catchUp().finally(() => {
      this.#checking = null;
    });
    return this.#checking;
  }

  async #changed(wait = 0) {
    const answers = JSON.stringify(this.#draft.answers);
    remember(draftKey(this.#rules), this.#draft);
    this.#draw();
    await pause(wait);
    if (answers === JSON.stringify(this.#draft.answers)) await reporting(() => this.check())();
  }

  /** @returns {import("./fields.js").Answers} */
  get #answers() {
    const { answers } = this.#draft;
    return {
      of: ({ key, value = "", choices }) => {
        const given = answers[key] ?? value;
        return !choices || choices.some(([each]) => each === given) ? given : value;
      },
      set: (key, text) => {
        answers[key] = text;
        this.#changed(document.activeElement?.matches("input:not([type])") ? TYPING : 0);
      },
      add: async (key) => {
        answers[key] ??= "";
        await this.#changed();
        document.getElementById(idOf(key))?.focus();
      },
      remove: (key) => {
        for (const each of Object.keys(answers)) {
          if (each === key || each.startsWith(`${key}.`)) delete answers[each];
        }
        this.#changed();
      },
    };
  }

  /** Return the rules' file, or else take the player to the first problem. */
  async #soundFile() {
    await this.check();
    if (!this.#form.file) this.#goToProblem();
    return this.#form.file;
  }

  #goToProblem() {
    focusOn(".question [aria-invalid], .question > .problem");
    document.activeElement?.scrollIntoView({ block: "center" });
  }

  /** Under a new name, saved rules are left as they are. Under their own, the player is asked. */
  async #mayReplace() {
    const { saved, answers } = this.#draft;
    const isChanged = recall(draftKey(this.#rules));
    if (!saved || !isChanged || answers.name?.trim().toLowerCase() !== saved.name.toLowerCase())
      return true;
    const text = "To keep them as they were too, cancel, and give these rules another name.";
    return confirmed(`Replace ${saved.name}?`, text, "Replace");
  }

  async #save() {
    if (this.#isSaving) return;
    this.#isSaving = true;
    this.#draw();
    try {
      if (!(await this.#soundFile()) || !(await this.#mayReplace())) return;
      /** @type {SavedRules} */
      const saved = await ask("save-rules", this.#draft, this.#left);
      remember(draftKey(this.#rules), null);
      chooseRules(saved.rules);
      location.assign("#/");
    } catch (error) {
      const field = error instanceof Refusal && this.#fields.find(({ key }) => key === error.field);
      if (!field) throw error;
      field.problem = error.message;
      this.#draw();
      this.#goToProblem();
    } finally {
      this.#isSaving = false;
      this.#draw();
    }
  }

  async #discard() {
    const isChanged = recall(draftKey(this.#rules));
    const text = "What you have changed here will be lost.";
    if (isChanged && !(await confirmed("Discard your changes?", text, "Discard"))) return;
    remember(draftKey(this.#rules), null);
    location.assign("#/house");
  }

  /** The rules in words, which are shown only while they are those of the answers. */
  #inWords() {
    const { sentences } = this.#form;
    const wait = this.#isCurrent ? "They appear once every answer is mended." : "Checking…";
    return h(
      "section",
      { class: "card in-words" },
      h("h2", {}, "In words"),
      sentences && this.#isCurrent ? sentenceList(sentences) : h("p", { class: "quiet" }, wait),
    );
  }

  #draw() {
    if (this.#left.aborted) return;
    const answers = this.#answers;
    const sections = this.#form.sections.map(({ title, about, fields }) =>
      h(
        "section",
        { class: "card", "data-key": title },
        h("h2", {}, title),
        about && h("p", { class: "quiet" }, about),
        fields.map((field) => drawField(field, answers)),
      ),
    );
    const problems = this.#fields.filter(({ problem }) => problem).length;
    const count =
      problems > 0 && `${problems} answer${problems > 1 ? "s need" : " needs"} mending.`;
    const saveFile = async () => {
      const file = await this.#soundFile();
      if (file) download(file);
    };
    const foot = h(
      "div",
      { class: "page-foot" },
      h("p", { class: "problem", role: "alert" }, this.#form.problem || count),
      h(
        "div",
        { class: "row" },
        button("Discard", () => this.#discard()),
        h("button", { class: "primary", "aria-disabled": this.#isSaving }, "Save"),
      ),
    );
    const files = h("div", { class: "row" }, button("Download", saveFile), uploadRules());
    const content = form([sections, this.#inWords(), files, foot], () => this.#save());
    show("House rules", h("main", { class: "page" }, topBar("House rules", "#/house"), content));
  }
}

/** @param {AbortSignal} left */
export async function rulesPage(left, rules = "") {
  const draft = recall(draftKey(rules)) ?? (await ask("open-rules", { rules }, left));
  await new Editor(rules, draft, left).check();
}
