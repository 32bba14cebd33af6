// The parts that several pages have.

import { html, icon, svg } from "./dom.js";
import { words } from "./format.js";

/** @import { Attributes, Child, Icon } from "./dom.js" */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {HTMLElement} element
 * @property {() => boolean} [hasUnsavedChanges]
 */

/** @param {string} name */
export function connectorLink(name) {
  return `#/connectors/${encodeURIComponent(name)}`;
}

/**
 * The top of a page. The heading gets the focus when the page opens.
 *
 * @param {string} title
 * @param {{back?: {href: string, text: string}, beside?: Child, below?: Child[], actions?: Child[]}} parts
 */
export function pageHead(title, { back, beside, below, actions }) {
  const heading = html("h1", { tabindex: -1 }, title);
  return html(
    "div",
    { class: "page-head" },
    back &&
      html(
        "nav",
        {},
        html("a", { class: "back", href: back.href }, icon("back"), back.text),
      ),
    html(
      "div",
      { class: "titles" },
      html("div", { class: "title" }, heading, beside),
      below && html("p", { class: "muted" }, below),
    ),
    actions && html("div", { class: "actions" }, actions),
  );
}

export const BACK_TO_LIST = { href: "#/", text: "Connectors" };

/**
 * @param {string} text
 * @param {Attributes} attributes With an `href` it is a link.
 * @param {Icon} [picture]
 */
export function button(text, attributes, picture) {
  const all = { ...attributes, class: `button ${attributes.class ?? ""}` };
  const content = [picture && icon(picture), text];
  return attributes.href
    ? html("a", all, content)
    : html("button", { type: "button", ...all }, content);
}

/**
 * @param {Icon} picture
 * @param {string} label
 * @param {() => void} onclick
 */
export function iconButton(picture, label, onclick) {
  const attributes = { title: label, "aria-label": label, onclick };
  return button("", { class: "bare", ...attributes }, picture);
}

/**
 * One of several buttons, of which one is chosen.
 *
 * @param {Child[]} content
 * @param {{isChosen: boolean, choose: () => void}} choice
 */
export function segment(content, { isChosen, choose }) {
  const attributes = { "aria-pressed": String(isChosen), onclick: choose };
  return html("button", { type: "button", ...attributes }, content);
}

/** @param {string} state */
export function badge(state) {
  return html("span", { class: "badge", "data-state": state }, words(state));
}

/**
 * @param {string} label
 * @param {string} figure
 * @param {Child} note
 */
export function tile(label, figure, note) {
  return html(
    "div",
    { class: "card tile" },
    html("dt", {}, label),
    html("dd", { class: "figure" }, figure),
    html("dd", { class: "muted" }, note),
  );
}

/**
 * @param {string} title
 * @param {Child | Child[]} note
 * @param {Child[]} content
 */
export function section(title, note, ...content) {
  const head = [html("h2", {}, title), html("p", { class: "muted" }, note)];
  return html(
    "section",
    { class: "card", "data-key": title, "aria-label": title },
    html("div", { class: "card-head" }, head),
    content,
  );
}

/** @typedef {{title: string, class?: string}} Column */

/**
 * A table that scrolls if it is too long or too wide.
 *
 * @param {string} label
 * @param {Column[]} columns
 * @param {(Child | Child[])[][]} rows
 */
export function table(label, columns, rows) {
  const head = columns.map((it) => html("th", { class: it.class }, it.title));
  const body = rows.map((cells) => {
    const row = cells.map((it, n) =>
      html("td", { class: columns[n]?.class }, it),
    );
    return html("tr", {}, row);
  });
  return html(
    "div",
    { class: "scrolling", tabindex: 0, role: "group", "aria-label": label },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, head)),
      html("tbody", {}, body),
    ),
  );
}

/**
 * What stands in the place of a page's or a table's content.
 *
 * @param {string} title
 * @param {string} text
 * @param {Child} [action]
 */
export function emptyState(title, text, action) {
  const content = [
    html("h2", {}, title),
    html("p", { class: "muted" }, prose(text)),
  ];
  return html("div", { class: "empty" }, content, action);
}

export function noSuchConnector() {
  const text = "It has been deleted, or its name is misspelt.";
  return html(
    "div",
    { class: "card" },
    emptyState("There is no such connector", text),
  );
}

/**
 * @param {"bad" | "warning"} tone
 * @param {string} title
 * @param {string} message
 */
export function notice(tone, title, message) {
  const content = [html("strong", {}, title), html("p", {}, prose(message))];
  return html("div", { class: `notice ${tone}` }, content);
}

/**
 * A text of the worker's, with what stands between backticks set as code.
 *
 * @param {string} text
 */
export function prose(text) {
  const parts = text.replaceAll("\n help: ", "\nHelp: ").split(/`([^`]+)`/);
  return parts.map((part, index) =>
    index % 2 ? html("code", {}, part) : part,
  );
}

/**
 * A small chart of a rate, with the latest at the right.
 *
 * @param {number[]} rates
 */
export function sparkline(rates) {
  const [width, top] = [Math.max(1, rates.length - 1), Math.max(0, ...rates)];
  const frame = {
    class: "sparkline",
    viewBox: `0 0 ${width} 10`,
    preserveAspectRatio: "none",
  };
  if (top === 0 || rates.length < 2) return svg("svg", frame);
  const points = rates.map((it, x) => `${x},${10 - (9 * it) / top}`).join(" ");
  const area = svg("path", { d: `M0,10 ${points} ${width},10` });
  return svg("svg", frame, area, svg("polyline", { points }));
}
