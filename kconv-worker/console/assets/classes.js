// The page on which a new connector's class is chosen.

import { get } from "./api.js";
import { html, update } from "./dom.js";
import { shortClass } from "./format.js";
import { poll } from "./poll.js";
import { BACK_TO_LIST, button, pageHead } from "./widgets.js";

/** @import { Plugin } from "./api.js" */
/** @import { Page } from "./widgets.js" */

const KINDS = [
  { type: "source", title: "Sources", note: "They bring records into Kafka." },
  { type: "sink", title: "Sinks", note: "They read Kafka's topics." },
];

/**
 * @param {AbortSignal} closed
 * @returns {Page}
 */
export function classesPage(closed) {
  const title = "New connector";
  const head = pageHead(title, {
    back: BACK_TO_LIST,
    below: ["Choose one of the classes that this worker has."],
    actions: [button("Paste JSON", { href: "#/paste" })],
  });
  const kinds = html("div", { class: "stack" });
  poll(closed, async () => {
    /** @type {Plugin[]} */
    const plugins = await get("connector-plugins");
    const sections = KINDS.map(({ type, title, note }) => {
      const cards = plugins.filter((it) => it.type === type).map(card);
      const heading = [
        html("h2", {}, title),
        html("p", { class: "muted" }, note),
      ];
      return html(
        "section",
        {},
        heading,
        html("div", { class: "classes" }, cards),
      );
    });
    update(kinds, sections);
  });
  return { title, element: html("div", {}, head, kinds) };
}

/** @param {Plugin} plugin */
function card(plugin) {
  return html(
    "a",
    { class: "card", href: `#/new/${encodeURIComponent(plugin.class)}` },
    html("strong", {}, shortClass(plugin.class)),
    html("span", { class: "muted" }, plugin.class.replace(/\.?[^.]*$/, "")),
  );
}
