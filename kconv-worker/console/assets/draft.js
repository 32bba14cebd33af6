// A connector's settings while they are edited, and what the worker says of them.

import { ApiError, connectorPath, send } from "./api.js";

/** @import { Field } from "./api.js" */

export const NAME = "name";
export const CLASS = "connector.class";
/** The worker's group for the settings that no plugin declares. */
export const OTHER = "Other";

export class Draft {
  /** @type {Map<string, string>} */
  settings;
  /** @type {Field[]} */
  #fields = [];
  /** Why the worker would not look at the settings, such as an unknown class. */
  #refusal = "";
  /** @type {Map<string, string>} */
  #original;
  /** The JSON of the settings that were validated last. */
  #validated = "";
  #requests = 0;
  /** The setting that was typed in last. */
  #typed = "";

  /**
   * @param {Map<string, string>} settings
   * @param {string} [storedName] That of the connector, if it exists.
   */
  constructor(settings, storedName) {
    this.settings = settings;
    this.#original = new Map(settings);
    this.storedName = storedName;
  }

  /**
   * @param {string} name
   * @param {string} value An empty one removes the setting.
   */
  set(name, value) {
    if (value) this.settings.set(name, value);
    else this.settings.delete(name);
    this.#typed = name;
  }

  toJson() {
    return JSON.stringify(Object.fromEntries(this.settings), null, 2);
  }

  get isChanged() {
    return Object.keys(this.#changes()).length > 0;
  }

  get isValidated() {
    return this.#validated === this.toJson();
  }

  /** The worker's fields, and one for each setting that it has none for. */
  get fields() {
    const declared = new Set(this.#fields.map((it) => it.definition.name));
    const names = new Set([...this.settings.keys(), this.#typed].sort());
    const others = [...names].filter((it) => it && !declared.has(it));
    return [...this.#fields, ...others.map(undeclaredField)];
  }

  /** @returns {{name: string, message: string}[]} */
  get problems() {
    if (this.#refusal) return [{ name: CLASS, message: this.#refusal }];
    return this.#fields.flatMap(({ definition: { name }, value }) =>
      value.errors.map((message) => ({ name, message })),
    );
  }

  /**
   * @param {{connect: boolean}} options Whether the connector is to try its
   *   system too. While a host is half typed, that would send it the password.
   */
  async validate({ connect }) {
    const [request, json] = [++this.#requests, this.toJson()];
    const { fields, refusal } = await this.#ask(connect);
    if (request !== this.#requests) return;
    // A field that exists only while it is set must not vanish under the cursor.
    const isTyped = (/** @type {Field} */ it) =>
      it.definition.name === this.#typed;
    const place = this.#fields.findIndex(isTyped);
    const typed = this.#fields[place];
    if (typed && !fields.some(isTyped) && !refusal) {
      fields.splice(place, 0, {
        ...typed,
        value: { ...typed.value, errors: [] },
      });
    }
    [this.#fields, this.#refusal, this.#validated] = [fields, refusal, json];
  }

  /** Gives the connector's name. */
  async save() {
    if (this.storedName === undefined) {
      const config = Object.fromEntries(this.settings);
      /** @type {{name: string}} */
      const created = await send("POST", "connectors", {
        name: config[NAME] ?? "",
        config,
      });
      this.storedName = created.name;
    } else if (this.isChanged) {
      // Only the changes, so that what others have changed meanwhile stays.
      await send(
        "PATCH",
        `${connectorPath(this.storedName)}/config`,
        this.#changes(),
      );
    }
    this.#original = new Map(this.settings);
    return this.storedName;
  }

  /**
   * @param {boolean} connect
   * @returns {Promise<{fields: Field[], refusal: string}>}
   */
  async #ask(connect) {
    const javaClass = this.settings.get(CLASS)?.trim();
    // In a path, dots alone would be a step to another route.
    if (!javaClass || /^\.+$/.test(javaClass)) {
      return { fields: [], refusal: `\`${CLASS}\` must name a class` };
    }
    const plugin = `connector-plugins/${encodeURIComponent(javaClass)}`;
    try {
      const path = `${plugin}/config/validate?connect=${connect}`;
      /** @type {{configs: Field[]}} */
      const { configs } = await send(
        "PUT",
        path,
        Object.fromEntries(this.settings),
      );
      return { fields: configs, refusal: "" };
    } catch (error) {
      if (!(error instanceof ApiError && [400, 413].includes(error.status)))
        throw error;
      return { fields: [], refusal: error.message };
    }
  }

  /** Null removes a setting. */
  #changes() {
    const names = new Set([...this.#original.keys(), ...this.settings.keys()]);
    const changed = [...names].filter(
      (it) => this.settings.get(it) !== this.#original.get(it),
    );
    return Object.fromEntries(
      changed.map((it) => [it, this.settings.get(it) ?? null]),
    );
  }
}

/**
 * @param {string} name
 * @returns {Field}
 */
function undeclaredField(name) {
  return {
    definition: {
      name,
      type: "STRING",
      required: false,
      default_value: null,
      importance: "LOW",
      documentation: "",
      group: OTHER,
      display_name: name,
      dependents: [],
    },
    value: { recommended_values: [], errors: [], visible: true },
  };
}
