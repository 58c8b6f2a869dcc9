// Dialogs, which slide up over the page.

import { Refusal } from "../server.js";
import { button, field, form, iconButton, textBox } from "./controls.js";
import { h, render } from "./dom.js";
import { complain, connectionProblem, messageOf } from "./notices.js";
import { isSettling, settle } from "./taps.js";

export class Dialog {
  #title;
  #view;
  #element = document.createElement("dialog");
  #problem = "";
  #isBusy = false;

  /** Open a dialog. @param {string} title @param {(dialog: Dialog) => Child} view */
  constructor(title, view) {
    this.#title = title;
    this.#view = view;
    this.#element.setAttribute("aria-label", title);
    /** @type {Promise<void>} */
    this.closed = new Promise((resolve) => {
      this.#element.onclose = () => {
        this.#element.remove();
        resolve();
      };
    });
    this.#element.onclick = (event) => {
      // A tap beside a form is more likely a slip than a wish to lose what was typed.
      const isBeside = event.target === this.#element && !isSettling();
      if (isBeside && !this.#element.querySelector("form")) this.close();
    };
    this.draw();
    document.body.append(this.#element);
    this.#element.showModal();
    const first = this.#element.querySelector("[autofocus]") ?? this.#element.querySelector("h2");
    /** @type {HTMLElement} */ (first).focus();
    settle();
  }

  draw() {
    const close = iconButton("close", "Close", () => this.close());
    render(
      this.#element,
      h("div", { class: "dialog-head" }, h("h2", { tabindex: -1 }, this.#title), close),
      h("div", { class: "dialog-body" }, this.#view(this)),
    );
  }

  close() {
    if (this.#element.open) settle();
    this.#element.close();
  }

  /**
   * Do some work, and close once it is done. Until then the dialog stays, and takes no other.
   * @param {() => unknown} work
   */
  async attempt(work) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#problem = "";
    this.draw();
    const ticks = setInterval(() => this.draw(), 500); // to show a connection that drops
    try {
      await work();
      this.close();
    } catch (error) {
      this.#problem = messageOf(error);
      // What was typed for an earlier state of a game is of no use now.
      if (error instanceof Refusal && error.isStale) this.close();
      if (!this.#element.open) complain(this.#problem);
    }
    clearInterval(ticks);
    this.#isBusy = false;
    this.draw();
  }

  /** A form that does some work. @param {Child} content @param {string} action @param {() => unknown} work */
  form(content, action, work) {
    const status = this.#isBusy ? connectionProblem() : this.#problem;
    const submit = h(
      "button",
      { class: "primary", "aria-disabled": this.#isBusy },
      this.#isBusy ? "Saving…" : action,
    );
    // The status is above the buttons, which keep their place at the foot of the screen.
    const foot = h(
      "div",
      { class: "dialog-foot" },
      h("p", { class: "problem", role: "alert" }, status),
      h(
        "div",
        { class: "row" },
        // What has been sent cannot be called back.
        button(this.#isBusy ? "Leave it saving" : "Cancel", () => this.close()),
        submit,
      ),
    );
    return form([content, foot], () => this.attempt(work));
  }

  /** A row of a menu, which closes it. @param {Child} label @param {() => unknown} action */
  item(label, action) {
    const choose = () => {
      this.close();
      return action();
    };
    return button(label, choose, { class: "item" });
  }
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * Ask a question, and on a yes do some work. Return whether it was done.
 * @param {string} title @param {string} text @param {string} yes @param {() => unknown} [work]
 */
export async function confirmed(title, text, yes, work) {
  let isDone = false;
  const agree = async () => {
    await work?.();
    isDone = true;
  };
  await new Dialog(title, (dialog) => dialog.form(h("p", {}, text), yes, agree)).closed;
  return isDone;
}

/** @param {string} title @param {string} label @param {string} text @param {(text: string) => unknown} save */
export function askForText(title, label, text, save) {
  let typed = text;
  const change = (/** @type {string} */ changed) => {
    typed = changed;
  };
  return new Dialog(title, (dialog) => {
    const box = textBox(typed, change, { autofocus: true, maxlength: 60 });
    return dialog.form(field(label, box), "Save", () => save(typed));
  });
}
