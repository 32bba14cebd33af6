// Reading JSON without changing a number, and a connector's settings from it.

const LONG_NUMBER = /[:,[]\s*-?\d{16}/;

/**
 * Like `JSON.parse`, but a whole number that a double may round, such as a
 * large offset, becomes a `BigInt`.
 *
 * @param {string} text
 */
export function parseExactly(text) {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return parseNumbersWith(text, (digits) =>
    /^-?\d{16,}$/.test(digits) ? BigInt(digits) : Number(digits),
  );
}

/**
 * Reads the settings themselves, or the body of `POST /connectors`.
 *
 * @param {string} text
 * @returns {Map<string, string>}
 */
export function parseSettings(text) {
  const whole = parseNumbersWith(text.trim() || "{}", (digits) => digits);
  if (!isObject(whole)) throw new Error("expected an object of settings");
  const { name, config } = whole;
  if (isObject(config) && (whole.initial_state ?? "RUNNING") !== "RUNNING") {
    throw new Error(
      "the console starts a connector running; leave out `initial_state`",
    );
  }
  const members = Object.entries(
    isObject(config) ? { name, ...config } : whole,
  );
  const settings = new Map();
  for (const [name, value] of members) {
    if (value === null || value === undefined) continue;
    if (typeof value === "object") {
      throw new Error(`\`${name}\` must be a string, a number or a boolean`);
    }
    settings.set(name, String(value));
  }
  return settings;
}

/**
 * @param {string} text
 * @param {(digits: string) => unknown} read It gets each number as it is written.
 */
function parseNumbersWith(text, read) {
  /** @type {(name: string, value: unknown, found?: {source?: string}) => unknown} */
  const revive = (_, value, found) =>
    typeof value === "number" ? read(found?.source ?? String(value)) : value;
  return JSON.parse(text, revive);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
