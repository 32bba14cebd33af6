// The page that lists all connectors.

import { ACTIONS, pauseOrResume, perform } from "./actions.js";
import { get } from "./api.js";
import { html, update } from "./dom.js";
import { count, counted, shortClass, words } from "./format.js";
import { poll } from "./poll.js";
import {
  forgetDeleted,
  isHalted,
  lagText,
  needsAttention,
  summarize,
  total,
} from "./summary.js";
import {
  badge,
  button,
  connectorLink,
  emptyState,
  iconButton,
  pageHead,
  prose,
  segment,
  sparkline,
  tile,
} from "./widgets.js";

/** @import { Config, Stats, Status } from "./api.js" */
/** @import { Summary } from "./summary.js" */
/** @import { Page } from "./widgets.js" */

/** @typedef {Summary & {javaClass: string}} Row */
/** @typedef {{title: string, admits: (row: Row) => boolean}} Filter */
/** @typedef {{title: string, class?: string, rank: (row: Row) => number}} Order */

/** @type {[Filter, ...Filter[]]} */
const FILTERS = [
  { title: "All", admits: () => true },
  { title: "Running", admits: (it) => it.state === "RUNNING" },
  { title: "Failing", admits: needsAttention },
  { title: "Paused", admits: isHalted },
];

const STATES = [
  "RUNNING",
  "STOPPED",
  "PAUSED",
  "UNASSIGNED",
  "RETRYING",
  "FAILED",
];

/**
 * The columns. The highest rank comes first, and equals go by name.
 *
 * @type {[Order, ...Order[]]}
 */
const ORDERS = [
  { title: "Name", rank: () => 0 },
  { title: "State", rank: (it) => STATES.indexOf(it.state) },
  { title: "Records/s", class: "number", rank: (it) => it.rate ?? -1 },
  { title: "Lag", class: "number", rank: (it) => it.lag ?? -1 },
  { title: "Bad records", class: "number", rank: (it) => it.badRecords },
];

const NAMES = new Intl.Collator("en", { numeric: true });

/** It outlives the page, so that the way back from a connector finds the list as it was. */
const view = { search: "", filter: FILTERS[0], order: ORDERS[0] };

/**
 * @param {AbortSignal} closed
 * @returns {Page}
 */
export function listPage(closed) {
  /** @type {Row[]} */
  let rows = [];
  const tiles = html("dl", { class: "tiles" });
  const filters = html("div", {
    class: "segments",
    role: "group",
    "aria-label": "State",
  });
  const content = html(
    "div",
    { onkeydown: moveByArrows },
    html("p", { class: "empty muted" }, "Loading…"),
  );
  const search = html("input", {
    type: "search",
    value: view.search,
    placeholder: "Search by name or class",
    "aria-label": "Search connectors",
    "aria-keyshortcuts": "/",
    oninput: () => change({ search: search.value }),
  });
  const toolbar = html(
    "div",
    { class: "toolbar", hidden: true },
    search,
    filters,
  );

  /** @param {Partial<typeof view>} changes */
  function change(changes) {
    Object.assign(view, changes);
    toolbar.hidden = tiles.hidden = !rows.length;
    update(tiles, overview(rows));
    update(filters, filterButtons(rows, change));
    update(content, rows.length ? listing(rows, change) : welcome());
  }

  poll(closed, async () => {
    rows = await readRows(rows);
    change({});
  });
  const element = html(
    "div",
    { class: "stack" },
    pageHead("Connectors", { actions: [newConnectorButton()] }),
    tiles,
    html("div", { class: "card" }, toolbar, content),
  );
  return { title: "Connectors", element };
}

/**
 * @param {Row[]} before
 * @returns {Promise<Row[]>}
 */
async function readRows(before) {
  /** @type {Record<string, {status: Status, stats: Stats}>} */
  const all = await get("connectors?expand=status&expand=stats");
  const classes = new Map(before.map((it) => [it.name, it.javaClass]));
  // Settings are large and only the class is shown, so they are not read each time.
  if (Object.keys(all).some((name) => !classes.has(name))) {
    /** @type {Record<string, {info: {config: Config}}>} */
    const infos = await get("connectors?expand=info");
    for (const [name, { info }] of Object.entries(infos)) {
      classes.set(name, info.config["connector.class"] ?? "");
    }
  }
  forgetDeleted((name) => Object.hasOwn(all, name));
  return Object.entries(all).map(([name, { status, stats }]) => ({
    ...summarize(name, status, stats),
    javaClass: classes.get(name) ?? "",
  }));
}

/** @param {Row[]} rows */
function overview(rows) {
  const sum = (/** @type {(row: Row) => number | null} */ figure) =>
    count(total(rows.map(figure)));
  const running = rows.filter((it) => it.state === "RUNNING").length;
  const failing = rows.filter(needsAttention).length;
  const health = failing
    ? html("span", { class: "bad" }, `${count(failing)} failed or retrying`)
    : "none is failing";
  return [
    tile("Running", `${count(running)} of ${count(rows.length)}`, health),
    tile(
      "Throughput",
      sum((it) => it.rate),
      "records a second",
    ),
    tile(
      "Lag",
      sum((it) => it.lag),
      "records behind",
    ),
    tile(
      "Bad records",
      sum((it) => it.badRecords),
      "since tasks started",
    ),
  ];
}

/**
 * @param {Row[]} rows
 * @param {(changes: Partial<typeof view>) => void} change
 */
function filterButtons(rows, change) {
  return FILTERS.map((filter) => {
    const size = count(rows.filter(filter.admits).length);
    return segment(
      [filter.title, " ", html("span", { class: "muted" }, size)],
      {
        isChosen: filter === view.filter,
        choose: () => change({ filter }),
      },
    );
  });
}

/**
 * @param {Row[]} rows
 * @param {(changes: Partial<typeof view>) => void} change
 */
function listing(rows, change) {
  const [wanted, { rank }] = [view.search.trim().toLowerCase(), view.order];
  const shown = rows
    .filter(view.filter.admits)
    .filter((it) =>
      `${it.name} ${shortClass(it.javaClass)}`.toLowerCase().includes(wanted),
    )
    .sort((a, b) => rank(b) - rank(a) || NAMES.compare(a.name, b.name));
  if (!shown.length) {
    return emptyState(
      "No connector matches",
      "Try another search, or another state.",
    );
  }
  const headings = ORDERS.map((order) => {
    const direction = order === ORDERS[0] ? "ascending" : "descending";
    return html(
      "th",
      { class: order.class, "aria-sort": order === view.order && direction },
      html(
        "button",
        { type: "button", onclick: () => change({ order }) },
        order.title,
      ),
    );
  });
  const actions = html("th", {}, html("span", { class: "unseen" }, "Actions"));
  return html(
    "table",
    { class: "connectors" },
    html("thead", {}, html("tr", {}, headings, actions)),
    html("tbody", {}, shown.map(tableRow)),
  );
}

/** @param {Row} row */
function tableRow(row) {
  const { name, status, problem, badRecords } = row;
  const facts = [
    words(status.type),
    shortClass(row.javaClass),
    counted(status.tasks.length, "task"),
  ];
  const actions = [pauseOrResume(row), ACTIONS.restart].map((it) =>
    iconButton(it.icon, `${it.label} ${name}`, () => perform(it, name)),
  );
  return html(
    "tr",
    { "data-key": name },
    html(
      "td",
      { class: "name" },
      html("a", { href: connectorLink(name) }, name),
      html("p", { class: "muted" }, facts.join(" · ")),
      problem &&
        html(
          "p",
          { class: "problem", "data-state": row.state },
          prose(problem),
        ),
    ),
    html("td", { class: "state" }, badge(row.state)),
    html(
      "td",
      { class: "number rate", "data-label": "Records/s" },
      sparkline(row.rates),
      html("span", {}, count(row.rate)),
    ),
    html("td", { class: "number", "data-label": "Lag" }, lagText(row)),
    html(
      "td",
      {
        class: `number ${badRecords ? "warning" : "muted"}`,
        "data-label": "Bad records",
      },
      count(badRecords),
    ),
    html("td", { class: "buttons" }, actions),
  );
}

function welcome() {
  return emptyState(
    "No connectors yet",
    "A source brings records into Kafka, and a sink takes them somewhere else.",
    button("Create the first", { href: "#/new" }),
  );
}

function newConnectorButton() {
  return button("New connector", { class: "primary", href: "#/new" }, "plus");
}

/** @param {KeyboardEvent} event */
function moveByArrows(event) {
  const row =
    event.target instanceof Element && event.target.closest("tbody tr");
  if (!row || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
  event.preventDefault();
  const next =
    event.key === "ArrowDown"
      ? row.nextElementSibling
      : row.previousElementSibling;
  next?.querySelector("a")?.focus();
}
