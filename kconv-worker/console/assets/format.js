// Numbers, times and names as people read them.

/** What stands in the place of a figure that is not known. */
export const UNKNOWN = "–";

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SMALL = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number | null} value */
export function count(value) {
  if (value === null) return UNKNOWN;
  return (value < 10 ? SMALL : WHOLE).format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = millis / 1000;
  if (seconds < 1) return `${Math.max(0, Math.round(millis))} ms`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

/**
 * @param {number | null} time
 * @param {number} now By the same clock, which is not the browser's.
 */
export function ago(time, now) {
  if (time === null) return UNKNOWN;
  return now - time < 1500 ? "just now" : `${duration(now - time)} ago`;
}

/**
 * Gives "Value converter" for `VALUE_CONVERTER`.
 *
 * @param {string} constant
 */
export function words(constant) {
  return capitalized(constant.toLowerCase().replaceAll("_", " "));
}

/** @param {string} message One of the worker's, which have no capital and no stop. */
export function sentence(message) {
  return capitalized(message).replace(/(?<![.?!])$/, ".");
}

/** @param {string} javaClass */
export function shortClass(javaClass) {
  return javaClass.replace(/^.*\./, "").replace(/(?<=.)Connector$/, "");
}

/** @param {string} text */
function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
