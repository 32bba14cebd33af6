// The page of one connector.

import {
  ACTIONS,
  deleteAfterAsking,
  pauseOrResume,
  perform,
  restartOfTask,
} from "./actions.js";
import { ApiError, connectorPath, get } from "./api.js";
import { html, update } from "./dom.js";
import { UNKNOWN, ago, count, counted, duration, words } from "./format.js";
import { offsetsSection } from "./offsets.js";
import { poll } from "./poll.js";
import { lagText, summarize, total } from "./summary.js";
import {
  BACK_TO_LIST,
  badge,
  button,
  connectorLink,
  iconButton,
  noSuchConnector,
  notice,
  pageHead,
  prose,
  section,
  sparkline,
  table,
  tile,
} from "./widgets.js";

/** @import { BadRecords, Config, Stats, Status } from "./api.js" */
/** @import { Summary } from "./summary.js" */
/** @import { Page } from "./widgets.js" */

/**
 * @param {AbortSignal} closed
 * @param {string} name
 * @returns {Page}
 */
export function connectorPage(closed, name) {
  const head = pageHead(name, { back: BACK_TO_LIST });
  const element = html("div", { class: "stack" }, head);
  const offsets = offsetsSection(closed, name);

  poll(closed, async () => {
    const path = connectorPath(name);
    try {
      /** @type {[Status, Stats, Config]} */
      const [status, stats, config] = await Promise.all([
        get(`${path}/status`),
        get(`${path}/stats`),
        get(`${path}/config`),
      ]);
      const summary = summarize(name, status, stats);
      update(
        element,
        headOf(summary, config),
        problems(summary),
        tiles(summary),
        tasks(summary),
        badRecords(summary, config),
        offsets(summary),
        settings(config),
      );
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      update(
        element,
        pageHead(name, { back: BACK_TO_LIST }),
        noSuchConnector(),
      );
    }
  });
  return { title: name, element };
}

/**
 * @param {Summary} summary
 * @param {Config} config
 */
function headOf(summary, config) {
  const { name, state, status } = summary;
  const actions = [pauseOrResume(summary), ACTIONS.stop, ACTIONS.restart];
  return pageHead(name, {
    back: BACK_TO_LIST,
    beside: badge(state),
    below: [`${words(status.type)} · ${config["connector.class"] ?? ""}`],
    actions: [
      ...actions.map((it) =>
        button(it.label, { onclick: () => perform(it, name) }, it.icon),
      ),
      button("Edit", { href: `${connectorLink(name)}/edit` }, "edit"),
      button(
        "Delete",
        { class: "bad", onclick: () => deleteAfterAsking(name) },
        "delete",
      ),
    ],
  });
}

/** @param {Summary} summary */
function problems({ status, stats }) {
  const { connector } = status;
  const failed = Map.groupBy(
    status.tasks.filter((it) => it.state === "FAILED"),
    (it) => it.trace ?? "",
  );
  const notices = [
    connector.state === "FAILED" &&
      notice("bad", "The connector has failed", connector.trace ?? ""),
    ...[...failed].map(([trace, tasks]) => {
      const ids = tasks.map((it) => it.id).join(", ");
      const who = tasks.length > 1 ? `Tasks ${ids} have` : `Task ${ids} has`;
      return notice("bad", `${who} failed`, trace);
    }),
    ...stats.tasks.map(
      ({ id, retrying }) =>
        retrying &&
        notice(
          "warning",
          `Task ${id} has been retrying for ${duration(retrying.duration_ms)}`,
          retrying.reason,
        ),
    ),
  ];
  return html("div", { class: "stack", "data-key": "problems" }, notices);
}

/** @param {Summary} summary */
function tiles(summary) {
  const { rate, rates, status, stats } = summary;
  const written = total(stats.tasks.map((it) => it.records_written));
  const since = "since tasks started";
  return html(
    "dl",
    { class: "tiles", "data-key": "tiles" },
    tile("Records/s", count(rate), sparkline(rates)),
    status.type === "source"
      ? tile("Delay", lagText(summary), "of the last record")
      : tile("Lag", lagText(summary), "records behind"),
    tile("Records written", count(written), since),
    tile("Bad records", count(summary.badRecords), since),
  );
}

/** @param {Summary} summary */
function tasks({ name, status, stats }) {
  if (!status.tasks.length)
    return section("Tasks", "It has no tasks at present.");
  const columns = [
    { title: "Task" },
    { title: "State" },
    { title: "Worker" },
    ...["Written", "Lag", "Last record", "Last commit"].map((title) => ({
      title,
      class: "number",
    })),
    { title: "Restart", class: "buttons" },
  ];
  const rows = status.tasks.map(({ id, state, worker_id }) => {
    const own = stats.tasks.find((it) => it.id === id);
    const figures = own
      ? [
          count(own.records_written),
          lagText({ lag: own.lag?.records ?? null, delayMs: own.delay_ms }),
          ago(own.last_record, own.time),
          ago(own.last_commit, own.time),
        ]
      : Array(4).fill(UNKNOWN);
    return [
      String(id),
      badge(state === "RUNNING" && own?.retrying ? "RETRYING" : state),
      worker_id,
      ...figures,
      iconButton("restart", `Restart task ${id}`, () =>
        perform(restartOfTask(id), name),
      ),
    ];
  });
  return section("Tasks", null, table("Table of tasks", columns, rows));
}

/**
 * @param {Summary} summary
 * @param {Config} config
 */
function badRecords({ stats }, config) {
  const title = "Bad records by reason";
  const reasons = byReason(stats.tasks.flatMap((it) => it.bad_records));
  if (!reasons.length)
    return section(title, "There are none since the tasks started.");
  const topic = config["errors.deadletterqueue.topic.name"];
  const letters = total(stats.tasks.map((it) => it.dead_letters)) ?? 0;
  const skipped = total(stats.tasks.map((it) => it.records_skipped)) ?? 0;
  const note = topic
    ? [`${counted(letters, "dead letter")} in `, html("code", {}, topic)]
    : `${count(skipped)} skipped, with no dead-letter topic`;
  const columns = [
    { title: "Reason", class: "wide" },
    { title: "Stage" },
    { title: "Records", class: "number" },
  ];
  const rows = reasons.map((it) => [
    prose(it.reason),
    words(it.stage),
    count(it.count),
  ]);
  return section(title, note, table("Table of reasons", columns, rows));
}

/**
 * Adds up the tasks' counts, with the most frequent reason first.
 *
 * @param {BadRecords[]} counts
 */
function byReason(counts) {
  /** @type {Map<string, BadRecords>} */
  const sums = new Map();
  for (const it of counts) {
    const key = `${it.stage} ${it.reason}`;
    sums.set(key, { ...it, count: it.count + (sums.get(key)?.count ?? 0) });
  }
  return [...sums.values()].sort((a, b) => b.count - a.count);
}

/** @param {Config} config */
function settings(config) {
  const pairs = Object.entries(config).map(([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value)),
  );
  return section("Settings", null, html("dl", { class: "settings" }, pairs));
}
