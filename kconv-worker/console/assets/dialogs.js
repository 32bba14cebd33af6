// Questions and messages that appear above a page.

import { html } from "./dom.js";
import { button, iconButton, prose } from "./widgets.js";

const SUCCESS_SHOWN_MS = 4000;
const MOST_MESSAGES = 3;

/**
 * Asks before something that cannot be undone.
 *
 * @param {{title: string, text: string, action: string}} question
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, text, action }) {
  const dialog = html(
    "dialog",
    { "aria-labelledby": "question", "aria-describedby": "consequence" },
    html("h2", { id: "question" }, title),
    html("p", { id: "consequence", class: "muted" }, text),
    html(
      "div",
      { class: "actions" },
      button("Cancel", { autofocus: true, onclick: () => dialog.close() }),
      button(action, { class: "danger", onclick: () => dialog.close("yes") }),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** @param {string} text */
export function showSuccess(text) {
  const message = html("div", { class: "message" }, html("p", {}, text));
  show(message);
  setTimeout(() => message.remove(), SUCCESS_SHOWN_MS);
}

/** @param {string} text It stays until it is dismissed. */
export function showFailure(text) {
  const message = html(
    "div",
    { class: "message bad" },
    html("p", {}, prose(text)),
    iconButton("close", "Dismiss", () => message.remove()),
  );
  show(message);
}

/** @param {HTMLElement} message */
function show(message) {
  const list = document.getElementById("messages");
  list?.append(message);
  if (list?.children[MOST_MESSAGES]) list.firstElementChild?.remove();
}
