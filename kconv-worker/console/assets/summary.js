// What a connector's status and statistics come to.

import { UNKNOWN, count, duration } from "./format.js";

/** @import { Stats, Status, TaskStats } from "./api.js" */

/**
 * @typedef {object} Summary
 * @property {string} name
 * @property {Status} status
 * @property {Stats} stats
 * @property {string} state One of Connect's, or `RETRYING`.
 * @property {string | undefined} problem Why it has failed or is retrying.
 * @property {number | null} rate Records written in a second.
 * @property {number[]} rates The latest of those, oldest first.
 * @property {number | null} lag A sink's, in records.
 * @property {number | null} delayMs A source's.
 * @property {number} badRecords
 */

const RATES_KEPT = 30;
/** A shorter time, as between a poll and the one after an action, gives a rate that jumps. */
const SHORTEST_SAMPLE_MS = 1000;
/** After a longer time, as in a hidden tab, the mean is not the current rate. */
const LONGEST_SAMPLE_MS = 60_000;

/** @typedef {{stats: TaskStats, rate: number | null}} Sample */

/** @type {Map<string, {samples: Map<number, Sample>, rates: number[]}>} */
const histories = new Map();

/**
 * @param {string} name
 * @param {Status} status
 * @param {Stats} stats
 * @returns {Summary}
 */
export function summarize(name, status, stats) {
  const units = [status.connector, ...status.tasks];
  const failed = units.find((it) => it.state === "FAILED");
  const retrying = stats.tasks.find((it) => it.retrying)?.retrying;
  const delays = stats.tasks.flatMap((it) => it.delay_ms ?? []);
  const bad = stats.tasks.flatMap((it) => it.bad_records);
  return {
    name,
    status,
    stats,
    state: failed?.state ?? stateOf(status, Boolean(retrying)),
    problem: failed ? failed.trace : retrying?.reason,
    ...measure(name, stats),
    lag: total(stats.tasks.map((it) => it.lag?.records ?? null)),
    delayMs: delays.length ? Math.max(...delays) : null,
    badRecords: total(bad.map((it) => it.count)) ?? 0,
  };
}

/** @param {(name: string) => boolean} exists */
export function forgetDeleted(exists) {
  for (const name of histories.keys()) {
    if (!exists(name)) histories.delete(name);
  }
}

/** @param {Summary} summary */
export function needsAttention({ state }) {
  return state === "FAILED" || state === "RETRYING";
}

/** @param {Summary} summary */
export function isHalted({ status }) {
  return ["PAUSED", "STOPPED"].includes(status.connector.state);
}

/**
 * How far a connector or a task is behind: a sink in records, a source in time.
 *
 * @param {{lag: number | null, delayMs: number | null}} figures
 */
export function lagText({ lag, delayMs }) {
  if (lag !== null) return count(lag);
  return delayMs === null ? UNKNOWN : duration(delayMs);
}

/**
 * The sum of the figures that are known, or null if none is.
 *
 * @param {(number | null)[]} figures
 */
export function total(figures) {
  const known = figures.filter((it) => it !== null);
  return known.length ? known.reduce((sum, it) => sum + it) : null;
}

/**
 * @param {Status} status
 * @param {boolean} isRetrying
 */
function stateOf({ connector, tasks }, isRetrying) {
  if (connector.state !== "RUNNING") return connector.state;
  if (isRetrying) return "RETRYING";
  return tasks.find((it) => it.state !== "RUNNING")?.state ?? "RUNNING";
}

/**
 * @param {string} name
 * @param {Stats} stats
 */
function measure(name, stats) {
  const before = histories.get(name);
  const samples = new Map(
    stats.tasks.map((it) => [it.id, sample(it, before?.samples.get(it.id))]),
  );
  const rate = total([...samples.values()].map((it) => it.rate));
  const rates = [...(before?.rates ?? []), ...(rate === null ? [] : [rate])];
  const history = { samples, rates: rates.slice(-RATES_KEPT) };
  histories.set(name, history);
  return { rate, rates: history.rates };
}

/**
 * @param {TaskStats} stats
 * @param {Sample} [before]
 * @returns {Sample}
 */
function sample(stats, before) {
  if (before?.stats.started !== stats.started) return { stats, rate: null };
  const millis = stats.time - before.stats.time;
  if (millis < SHORTEST_SAMPLE_MS) return before;
  if (millis > LONGEST_SAMPLE_MS) return { stats, rate: null };
  const records = stats.records_written - before.stats.records_written;
  return { stats, rate: (records * 1000) / millis };
}
