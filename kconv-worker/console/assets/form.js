// The form that is made from the fields which the worker gives for a draft.

import { html, icon, update } from "./dom.js";
import { CLASS, NAME, OTHER } from "./draft.js";
import { fieldRow } from "./field.js";
import { counted } from "./format.js";
import { button, emptyState } from "./widgets.js";

/** @import { Field } from "./api.js" */
/** @import { Draft } from "./draft.js" */

const ESSENTIALS = "Essentials";

export class Form {
  element = html("div", { class: "stack" });
  #draft;
  #onChange;
  /** The settings that have been typed in. Others are not called missing before an attempt to save. */
  #touched = new Set();
  #showsAllErrors = false;
  /** @type {Map<string, boolean>} */
  #isOpen = new Map();
  #search = "";

  /**
   * @param {Draft} draft
   * @param {() => void} onChange
   */
  constructor(draft, onChange) {
    this.#draft = draft;
    this.#onChange = onChange;
  }

  render() {
    const search = html("input", {
      type: "search",
      placeholder: "Find a setting",
      "aria-label": "Find a setting",
      "aria-keyshortcuts": "/",
      oninput: () => {
        this.#search = search.value.trim().toLowerCase();
        this.render();
      },
    });
    const groups = [...this.#groups()].map(([title, fields]) =>
      this.#group(title, fields),
    );
    const nothing = emptyState(
      "No setting matches",
      "One that is not declared can be added below.",
    );
    update(
      this.element,
      search,
      html(
        "div",
        { class: "card groups" },
        groups.length ? groups : this.#search && nothing,
      ),
      this.#adder(),
    );
  }

  /** Shows every error, and moves the focus to the first. */
  revealErrors() {
    this.#showsAllErrors = true;
    const search = this.element.querySelector("input");
    if (search) search.value = this.#search = "";
    for (const [title, fields] of this.#groups()) {
      if (fields.some((it) => it.value.errors.length))
        this.#isOpen.set(title, true);
    }
    this.render();
    const first = this.element.querySelector("[aria-invalid]");
    if (first instanceof HTMLElement) first.focus();
  }

  /** Takes in the setting that has been typed under "Add a setting". */
  addPending() {
    const [name, value] = this.element.querySelectorAll(".adder input");
    if (!(
      name instanceof HTMLInputElement && value instanceof HTMLInputElement
    ))
      return;
    if (!name.value.trim()) return;
    // Unlike an emptied field, this sets an empty value.
    this.#draft.settings.set(name.value.trim(), value.value);
    this.#isOpen.clear();
    // A field that has been typed in would keep its text, so all are made anew.
    this.element.querySelector(".groups")?.replaceChildren();
    name.value = value.value = "";
    name.focus();
    this.#onChange();
  }

  /** The fields that are shown, under their headings. */
  #groups() {
    const { fields } = this.#draft;
    // A converter's or a transform's settings stay together, however essential.
    const nested = new Set(fields.flatMap((it) => it.definition.dependents));
    const shown = fields.filter(({ definition: it, value }) => {
      const text = `${it.name} ${it.display_name}`.toLowerCase();
      return it.name !== CLASS && value.visible && text.includes(this.#search);
    });
    const groups = Map.groupBy(shown, ({ definition: it }) =>
      it.importance === "HIGH" && !nested.has(it.name) ? ESSENTIALS : it.group,
    );
    const essentials = groups.get(ESSENTIALS);
    return essentials ? new Map([[ESSENTIALS, essentials], ...groups]) : groups;
  }

  /**
   * @param {string} title
   * @param {Field[]} fields
   */
  #group(title, fields) {
    const set = fields.filter((it) =>
      this.#draft.settings.has(it.definition.name),
    ).length;
    const errors = fields.flatMap((it) => this.#errorsOf(it)).length;
    if (!this.#isOpen.has(title)) {
      this.#isOpen.set(
        title,
        set > 0 || fields.some((it) => it.definition.importance === "HIGH"),
      );
    }
    const open = Boolean(this.#search) || this.#isOpen.get(title);
    const toggle = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#isOpen.set(title, !open);
      this.render();
    };
    const summary = html(
      "summary",
      { onclick: toggle },
      icon("back"),
      html("h2", {}, title === OTHER ? "Other settings" : title),
      html("span", { class: "bad" }, errors > 0 && counted(errors, "problem")),
      html("span", { class: "muted" }, `${set} of ${fields.length} set`),
    );
    const rows = open ? fields.map((it) => this.#row(it)) : [];
    return html("details", { open, "data-key": title }, summary, rows);
  }

  /** @param {Field} field */
  #row(field) {
    const { name } = field.definition;
    return fieldRow(field, {
      text: this.#draft.settings.get(name) ?? "",
      errors: this.#errorsOf(field),
      isFixed: name === NAME && this.#draft.storedName !== undefined,
      change: (text) => {
        this.#touched.add(name);
        this.#draft.set(name, text);
        this.#onChange();
      },
    });
  }

  /** @param {Field} field */
  #errorsOf({ definition: { name }, value }) {
    const { settings, storedName } = this.#draft;
    const isDue =
      this.#showsAllErrors ||
      storedName !== undefined ||
      this.#touched.has(name) ||
      settings.has(name);
    return isDue ? value.errors : [];
  }

  #adder() {
    const add = (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Enter") return;
      this.addPending();
    };
    const [name, value] = ["Name", "Value"].map((part) =>
      html("input", {
        placeholder: part,
        "aria-label": `${part} of a further setting`,
        autocomplete: "off",
        spellcheck: "false",
        onkeydown: add,
      }),
    );
    const note =
      "Any that has no field, such as a client's override. To remove a setting, empty its field.";
    return html(
      "section",
      { class: "card" },
      html(
        "div",
        { class: "card-head" },
        html("h2", {}, "Add a setting"),
        html("p", { class: "muted" }, note),
      ),
      html(
        "div",
        { class: "adder" },
        name,
        value,
        button("Add", { onclick: () => this.addPending() }),
      ),
    );
  }
}
