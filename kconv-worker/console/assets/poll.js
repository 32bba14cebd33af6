// Keeping a page current, and saying so when it is not.

import { ApiError, messageOf } from "./api.js";
import { html, update } from "./dom.js";
import { sentence } from "./format.js";

const INTERVAL_MS = 2000;

const wakeUps = new EventTarget();
document.addEventListener("visibilitychange", refreshNow);

/** Has every poll go on at once. */
export function refreshNow() {
  wakeUps.dispatchEvent(new Event("wake"));
}

/**
 * Calls `refresh` again and again while the page is open and visible.
 *
 * @param {AbortSignal} closed
 * @param {() => Promise<void>} refresh
 * @param {{intervalMs?: number, report?: (error?: unknown) => void}} options
 *   `report` hears each outcome, in place of the banner at the top.
 */
export async function poll(closed, refresh, options = {}) {
  const { intervalMs = INTERVAL_MS, report = showOutage } = options;
  while (!closed.aborted) {
    // It listens from here on, so a change during the request is not missed.
    const waiting = new AbortController();
    const woken = new Promise((resolve) => {
      wakeUps.addEventListener("wake", resolve, { signal: waiting.signal });
    });
    if (!document.hidden) {
      const error = await refresh().catch((error) => error);
      if (!closed.aborted) report(error);
      // Each further request would have the browser ask for the password again.
      if (isWrongPassword(error)) return;
    }
    const due = new Promise((resolve) => setTimeout(resolve, intervalMs));
    await Promise.race([woken, due]);
    waiting.abort();
  }
}

/** @param {unknown} [error] Without one, the banner goes away. */
export function showOutage(error) {
  const banner = document.getElementById("outage");
  if (!banner) return;
  document.body.classList.toggle("stale", Boolean(error));
  if (!error) return update(banner);
  const advice = isWrongPassword(error)
    ? "Reload the page to sign in."
    : "What you see may be out of date. Trying again…";
  const problem = html("strong", {}, sentence(messageOf(error)));
  update(banner, html("p", { class: "column" }, problem, " ", advice));
}

/** @param {unknown} error */
function isWrongPassword(error) {
  return error instanceof ApiError && error.status === 401;
}
