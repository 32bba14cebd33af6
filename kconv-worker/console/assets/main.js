// Opens the page that the address names after its `#`.

import { get } from "./api.js";
import { classesPage } from "./classes.js";
import { connectorPage } from "./connector.js";
import { confirmed } from "./dialogs.js";
import { editorPage } from "./editor.js";
import { listPage } from "./list.js";
import { poll, showOutage } from "./poll.js";

/** @import { Page } from "./widgets.js" */

/** @type {[RegExp, (closed: AbortSignal, part: string) => Page][]} */
const ROUTES = [
  [/^#\/new$/, classesPage],
  [
    /^#\/new\/([^/]+)$/,
    (closed, javaClass) => editorPage(closed, { javaClass }),
  ],
  [/^#\/paste$/, (closed) => editorPage(closed, {})],
  [/^#\/connectors\/([^/]+)$/, connectorPage],
  [
    /^#\/connectors\/([^/]+)\/edit$/,
    (closed, name) => editorPage(closed, { name }),
  ],
];

const WORKER_INTERVAL_MS = 30_000;

let current = open();

addEventListener("hashchange", async () => {
  if (current.page.hasUnsavedChanges?.() && !(await mayDiscard())) {
    history.pushState(null, "", current.hash);
    return;
  }
  current.closing.abort();
  current = open();
  scrollTo(0, 0);
  current.page.element.querySelector("h1")?.focus();
});

addEventListener("beforeunload", (event) => {
  if (current.page.hasUnsavedChanges?.()) event.preventDefault();
});

addEventListener("keydown", (event) => {
  const isTyping = document.activeElement?.matches("input, textarea, select");
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && !isTyping && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});

poll(new AbortController().signal, describeWorker, {
  intervalMs: WORKER_INTERVAL_MS,
  report: () => {},
});

function open() {
  const [closing, { hash }] = [new AbortController(), location];
  const page = pageAt(hash, closing.signal);
  showOutage();
  document.title = `${page.title} · kconv`;
  document.querySelector("main")?.replaceChildren(page.element);
  return { page, closing, hash };
}

/**
 * @param {string} hash
 * @param {AbortSignal} closed
 */
function pageAt(hash, closed) {
  for (const [pattern, page] of ROUTES) {
    const match = pattern.exec(hash);
    if (match) return page(closed, decoded(match[1] ?? ""));
  }
  return listPage(closed);
}

/** @param {string} part One that was typed by hand may have a bare `%`. */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function mayDiscard() {
  return confirmed({
    title: "Discard your changes?",
    text: "They have not been saved.",
    action: "Discard",
  });
}

async function describeWorker() {
  /** @type {{version: string, kafka_cluster_id: string}} */
  const { version, kafka_cluster_id } = await get("");
  const text = `Kafka cluster ${kafka_cluster_id} · version ${version}`;
  document.getElementById("worker")?.replaceChildren(text);
}
