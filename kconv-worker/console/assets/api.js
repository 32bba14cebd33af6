// The worker's REST API, and the shapes of its answers.

import { parseExactly } from "./json.js";

/** @typedef {Record<string, string>} Config */
/** @typedef {{class: string, type: string}} Plugin */
/** @typedef {{state: string, worker_id: string, trace?: string}} State */
/** @typedef {{type: string, connector: State, tasks: (State & {id: number})[]}} Status */
/** @typedef {{topic: string, partition: number, records: number}} PartitionLag */
/** @typedef {{stage: string, reason: string, count: number}} BadRecords */

/**
 * @typedef {object} TaskStats
 * @property {number} id
 * @property {number} time
 * @property {number} started
 * @property {number} records_written
 * @property {number} records_skipped
 * @property {number} dead_letters
 * @property {number | null} last_record
 * @property {number | null} last_commit
 * @property {number | null} delay_ms
 * @property {{records: number, partitions: PartitionLag[]} | null} lag
 * @property {{duration_ms: number, reason: string} | null} retrying
 * @property {BadRecords[]} bad_records
 */

/** @typedef {{tasks: TaskStats[]}} Stats */

/**
 * @typedef {object} Definition A setting that a connector's class declares.
 * @property {string} name
 * @property {string} type
 * @property {boolean} required
 * @property {string | null} default_value
 * @property {string} importance
 * @property {string} documentation
 * @property {string} group
 * @property {string} display_name
 * @property {string[]} dependents
 */

/** @typedef {{recommended_values: string[], errors: string[], visible: boolean}} Verdict */
/** @typedef {{definition: Definition, value: Verdict}} Field */

// The page is at PREFIX/ui/. Its own address may hold a password, which `fetch` refuses.
const ROOT = new URL("..", location.origin + location.pathname);

const READ_TIMEOUT_MS = 15_000;
/** Longer than the worker itself gives a request. */
const CHANGE_TIMEOUT_MS = 100_000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if nothing has answered.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {string} name */
export function connectorPath(name) {
  return `connectors/${encodeURIComponent(name)}`;
}

/**
 * @template T
 * @param {string} path
 * @returns {Promise<T>}
 */
export function get(path) {
  return request(path, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
}

/**
 * @template T
 * @param {"POST" | "PUT" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export function send(method, path, body) {
  return request(path, {
    method,
    // Also with no body: another site's page cannot send this, so the worker trusts it.
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(CHANGE_TIMEOUT_MS),
  });
}

/**
 * @template T
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<T>}
 */
async function request(path, options) {
  const unanswered = () => {
    throw new ApiError(0, "the worker does not answer");
  };
  const sent = fetch(new URL(path, ROOT), { ...options, cache: "no-store" });
  const response = await sent.catch(unanswered);
  const text = await response.text().catch(unanswered);
  let body;
  try {
    body = text ? parseExactly(text) : null;
  } catch {
    // A proxy's own page is handled below.
  }
  if (response.ok && body !== undefined) return body;
  const message = `the worker does not answer; a proxy says ${response.status}`;
  throw new ApiError(response.status, body?.message ?? message);
}
