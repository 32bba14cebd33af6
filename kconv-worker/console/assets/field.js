// One setting in a form: its label, its control and its errors.

import { html } from "./dom.js";
import { OTHER } from "./draft.js";
import { sentence } from "./format.js";
import { prose } from "./widgets.js";

/** @import { Field } from "./api.js" */
/** @import { Attributes } from "./dom.js" */

/** What the worker shows in the place of a secret. Sent back, it keeps the secret. */
const MASK = "***SENSITIVE***";

/**
 * @typedef {object} FieldState
 * @property {string} text
 * @property {string[]} errors Those that are to be shown.
 * @property {boolean} isFixed
 * @property {(text: string) => void} change
 */

/**
 * @param {Field} field
 * @param {FieldState} state
 */
export function fieldRow(field, state) {
  const { name, display_name, documentation, required, group } =
    field.definition;
  const id = `setting-${encodeURIComponent(name)}`;
  const input = control(field, state.text, {
    id,
    readonly: state.isFixed,
    "aria-required": required && "true",
    "aria-invalid": state.errors.length > 0 && "true",
    "aria-describedby": `${id}/notes`,
    oninput: () => state.change(input.value),
  });
  const label = html(
    "label",
    { for: id },
    group !== OTHER &&
      html(
        "span",
        {},
        display_name,
        required && html("small", {}, " required"),
        " ",
      ),
    html("code", {}, breakable(name)),
  );
  // The field itself shows its name and its documentation.
  const errors = state.errors.map((it) =>
    sentence(
      it.replace(`\`${name}\`: `, "").replace(`\n help: ${documentation}`, ""),
    ),
  );
  const notes = html(
    "div",
    { id: `${id}/notes` },
    errors.map((it) => html("p", { class: "error" }, prose(it))),
    html("p", { class: "muted" }, prose(hints(field, state.text).join(" "))),
  );
  return html(
    "div",
    { class: "field", "data-key": name },
    label,
    html("div", {}, input, notes),
  );
}

/**
 * @param {Field} field
 * @param {string} text
 * @param {Attributes} attributes
 */
function control({ definition, value }, text, attributes) {
  const { type, default_value } = definition;
  const placeholder = default_value ? `Default: ${default_value}` : undefined;
  const choices =
    type === "BOOLEAN" ? ["true", "false"] : value.recommended_values;
  if (choices.length && type !== "LIST") {
    // A stored value that is no choice, such as a placeholder, must stay.
    const options = [...new Set(["", text, ...choices])].sort(
      (a, b) => choices.indexOf(a) - choices.indexOf(b),
    );
    return html(
      "select",
      attributes,
      options.map((it) =>
        html(
          "option",
          { value: it, selected: it === text, "data-key": `=${it}` },
          it || (placeholder ?? "Not set"),
        ),
      ),
    );
  }
  const typed = {
    ...attributes,
    spellcheck: "false",
    placeholder,
  };
  // An `input` would drop the line breaks.
  if (text.includes("\n")) return html("textarea", { ...typed, rows: 4 }, text);
  const isSecret = type === "PASSWORD" && !text.startsWith("${");
  const input = html("input", {
    ...typed,
    type: isSecret ? "password" : "text",
    // Or else the browser would fill in the password of the console itself.
    autocomplete: isSecret ? "new-password" : "off",
    value: text,
    onfocus: () => input.value === MASK && input.select(),
  });
  return input;
}

/**
 * @param {Field} field
 * @param {string} text
 */
function hints({ definition, value }, text) {
  const choices = value.recommended_values.map((it) => `\`${it}\``).join(", ");
  return [
    definition.group !== OTHER && definition.documentation,
    definition.type === "LIST" && choices && `Any of ${choices}.`,
    text.includes(MASK) && "The stored secret stays unless you change this.",
  ].filter(Boolean);
}

/** @param {string} name It may be wrapped after each dot. */
function breakable(name) {
  return name.split(/(?<=\.)/).flatMap((part) => [part, html("wbr")]);
}
