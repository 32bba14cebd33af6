// The page on which a connector is created or edited, in a form or as JSON.

import { ApiError, connectorPath, get, messageOf } from "./api.js";
import { showSuccess } from "./dialogs.js";
import { html, icon, update } from "./dom.js";
import { CLASS, Draft } from "./draft.js";
import { Form } from "./form.js";
import { counted, sentence, shortClass } from "./format.js";
import { parseSettings } from "./json.js";
import { poll, showOutage } from "./poll.js";
import {
  button,
  connectorLink,
  noSuchConnector,
  notice,
  pageHead,
  segment,
} from "./widgets.js";

/** @import { Config } from "./api.js" */
/** @import { Page } from "./widgets.js" */

const TYPING_PAUSE_MS = 300;

const EXAMPLE = `{
  "name": "lines",
  "config": {
    "connector.class": "FileStreamSource",
    "file": "/var/data/in.txt",
    "topic": "lines"
  }
}`;

/**
 * @param {AbortSignal} closed
 * @param {{name?: string, javaClass?: string}} subject An existing connector, a
 *   new one's class, or neither for one that is pasted.
 * @returns {Page}
 */
export function editorPage(closed, { name, javaClass }) {
  const kind = javaClass ? `${shortClass(javaClass)} connector` : "connector";
  const title = name ? `Edit ${name}` : `New ${kind}`;
  const back = name
    ? { href: connectorLink(name), text: name }
    : { href: "#/new", text: "All classes" };
  const body = html("div", {}, html("p", { class: "empty muted" }, "Loading…"));
  /** @type {Editor | undefined} */
  let editor;

  const open = async () => {
    const settings = await initialSettings({ name, javaClass });
    if (!settings) return update(body, noSuchConnector());
    const draft = new Draft(settings, name);
    await draft.validate({ connect: false });
    editor = new Editor(draft, { closed, backLink: back.href });
    body.replaceChildren(editor.element);
  };
  // Typing validates too. This catches up after an outage.
  poll(closed, () => editor?.validate() ?? open());
  return {
    title,
    element: html("div", { class: "editor" }, pageHead(title, { back }), body),
    hasUnsavedChanges: () => editor?.hasUnsavedChanges ?? false,
  };
}

/**
 * Gives nothing if the connector does not exist.
 *
 * @param {{name?: string, javaClass?: string}} subject
 * @returns {Promise<Map<string, string> | undefined>}
 */
async function initialSettings({ name, javaClass }) {
  if (!name) return new Map(javaClass ? [[CLASS, javaClass]] : []);
  try {
    /** @type {Config} */
    const config = await get(`${connectorPath(name)}/config`);
    return new Map(Object.entries(config));
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

class Editor {
  #draft;
  #page;
  /** @type {Form | undefined} Without one, the JSON is shown. */
  #form;
  #syntaxError = "";
  /** @type {"Saving…" | "Connecting…" | undefined} */
  #work;
  /** @type {{title: string, message: string} | undefined} */
  #failure;
  #hasConnected = false;
  #typingTimer = 0;

  #modes = html("div", {
    class: "segments",
    role: "group",
    "aria-label": "View",
  });
  #content = html("div");
  #notices = html("div", { class: "stack notices", role: "alert" });
  #bar = html("div", { class: "bar" });
  element = html(
    "div",
    { class: "stack" },
    this.#modes,
    this.#content,
    html("footer", {}, this.#notices, this.#bar),
  );

  /**
   * @param {Draft} draft
   * @param {{closed: AbortSignal, backLink: string}} page
   */
  constructor(draft, page) {
    this.#draft = draft;
    this.#page = page;
    if (draft.settings.size) this.#showForm();
    else this.#showJson();
  }

  get hasUnsavedChanges() {
    return this.#draft.isChanged || Boolean(this.#syntaxError);
  }

  async validate() {
    if (this.#draft.isValidated || this.#work) return;
    await this.#draft.validate({ connect: false });
    this.#render();
  }

  #showForm() {
    if (this.#form || this.#syntaxError) return;
    this.#form = new Form(this.#draft, () => this.#changed());
    this.#content.replaceChildren(this.#form.element);
    this.#render();
  }

  #showJson() {
    if (this.#syntaxError) return;
    this.#form?.addPending();
    this.#form = undefined;
    const text = html("textarea", {
      class: "json",
      "aria-label": "Settings as JSON",
      placeholder: EXAMPLE,
      spellcheck: "false",
      oninput: () => this.#parse(text.value),
    });
    text.value = this.#draft.settings.size ? this.#draft.toJson() : "";
    this.#content.replaceChildren(text);
    this.#render();
  }

  /** @param {string} json */
  #parse(json) {
    try {
      this.#draft.settings = parseSettings(json);
      this.#syntaxError = "";
    } catch (error) {
      this.#syntaxError = messageOf(error);
    }
    this.#changed();
  }

  #changed() {
    this.#failure = undefined;
    this.#hasConnected = false;
    this.#render();
    clearTimeout(this.#typingTimer);
    this.#typingTimer = setTimeout(
      () => this.validate().catch(showOutage),
      TYPING_PAUSE_MS,
    );
  }

  #connect() {
    return this.#attempt(
      "Connecting…",
      "The test could not be made",
      async () => {
        await this.#draft.validate({ connect: true });
        this.#hasConnected =
          this.#draft.isValidated && !this.#draft.problems.length;
      },
    );
  }

  #save() {
    return this.#attempt("Saving…", "It could not be saved", async () => {
      await this.#draft.validate({ connect: false });
      if (this.#draft.problems.length) return;
      const name = await this.#draft.save();
      showSuccess(`Saved ${name}`);
      if (!this.#page.closed.aborted) location.hash = connectorLink(name);
    });
  }

  /**
   * @param {"Saving…" | "Connecting…"} work
   * @param {string} title What is said if it fails.
   * @param {() => Promise<void>} action
   */
  async #attempt(work, title, action) {
    if (this.#work || this.#syntaxError) return;
    this.#form?.addPending();
    this.#work = work;
    this.#failure = undefined;
    this.#render();
    await action().catch((error) => {
      this.#failure = { title, message: messageOf(error) };
    });
    this.#work = undefined;
    this.#render();
    if (this.#draft.problems.length) this.#form?.revealErrors();
  }

  #render() {
    this.#form?.render();
    update(
      this.#modes,
      segment(["Form"], {
        isChosen: Boolean(this.#form),
        choose: () => this.#showForm(),
      }),
      segment(["JSON"], {
        isChosen: !this.#form,
        choose: () => this.#showJson(),
      }),
    );
    update(this.#notices, this.#notice());
    // A button that is `disabled` would lose the focus.
    const busy = {
      "aria-disabled": Boolean(this.#work || this.#syntaxError) && "true",
    };
    const verb = this.#draft.storedName === undefined ? "Create" : "Save";
    update(
      this.#bar,
      html("p", { role: "status" }, this.#status()),
      button("Cancel", { class: "bare", href: this.#page.backLink }),
      button("Test connection", { ...busy, onclick: () => this.#connect() }),
      button(verb, { ...busy, class: "primary", onclick: () => this.#save() }),
    );
  }

  /** What no field can show. */
  #notice() {
    if (this.#syntaxError)
      return notice("bad", "The JSON cannot be read", this.#syntaxError);
    if (this.#failure)
      return notice("bad", this.#failure.title, this.#failure.message);
    const { problems, isChanged, storedName } = this.#draft;
    const general = problems.filter((it) => !this.#form || it.name === CLASS);
    if (!general.length || !(isChanged || storedName || this.#form))
      return undefined;
    return notice(
      "warning",
      "Before it can be saved",
      general.map((it) => it.message).join("\n"),
    );
  }

  #status() {
    const muted = (/** @type {string} */ text) =>
      html("span", { class: "muted" }, text);
    const { length } = this.#draft.problems;
    if (this.#syntaxError) return undefined;
    if (this.#work) return muted(this.#work);
    if (!this.#draft.isValidated) return muted("Checking…");
    if (length)
      return muted(
        sentence(`${counted(length, "setting")} to fill in or correct`),
      );
    const text = this.#hasConnected
      ? "The connector accepts these settings."
      : "The settings are valid.";
    return html("span", { class: "good" }, icon("check"), text);
  }
}
