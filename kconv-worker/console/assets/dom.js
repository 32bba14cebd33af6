// Building elements. A string always becomes text, and never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | undefined | ((event: never) => void)} Attribute */
/** @typedef {Record<string, Attribute>} Attributes */

/** Paths in a square of 16. */
const ICONS = {
  back: "M10 3 5 8l5 5",
  check: "m3 8.5 3.2 3.2L13 4.8",
  close: "m4 4 8 8m0-8-8 8",
  delete: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  edit: "m2.5 13.5.6-3.2 7.6-7.6 2.6 2.6-7.6 7.6zM9 4.5 11.5 7",
  pause: "M5.5 3.5v9m5-9v9",
  plus: "M8 3v10M3 8h10",
  restart: "M13.2 9A5.3 5.3 0 1 1 12 4.5l1.3 1.5m0-3.3V6H10",
  resume: "M5 3v10l8-5z",
  stop: "M4 4h8v8H4z",
};

/** @typedef {keyof typeof ICONS} Icon */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes A function under `onclick` or the like is a handler.
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children.flat());
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(element, attributes, children);
}

/** @param {Icon} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 16 16" };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * Gives `parent` these children. The elements that it has are kept where they
 * can be, and with them the focus, the selection and what has been typed.
 * Siblings are matched by `data-key`, or else by their place.
 *
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function update(parent, ...children) {
  const keyOf = (/** @type {Node} */ node, /** @type {number} */ index) =>
    `${node.nodeName} ${(node instanceof HTMLElement && node.dataset.key) || index}`;
  const old = new Map(
    [...parent.childNodes].map((it, n) => [keyOf(it, n), it]),
  );
  const wanted = nodes(children.flat()).map((node, index) => {
    const kept = old.get(keyOf(node, index));
    old.delete(keyOf(node, index));
    return kept ? copy(node, kept) : node;
  });
  old.forEach((node) => node.remove());

  const focused = document.activeElement;
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
  // An element that moves loses the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

/**
 * @param {Node} from
 * @param {Node} to
 */
function copy(from, to) {
  if (to instanceof HTMLElement && from instanceof HTMLElement) {
    to.onclick = from.onclick;
  }
  if (to instanceof Element && from instanceof Element) {
    for (const name of to.getAttributeNames()) {
      if (!from.hasAttribute(name)) to.removeAttribute(name);
    }
    for (const { name, value } of from.attributes) {
      if (to.getAttribute(name) !== value) to.setAttribute(name, value);
    }
    update(to, [...from.childNodes]);
  } else if (to.nodeValue !== from.nodeValue) {
    to.nodeValue = from.nodeValue;
  }
  return to;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      Object.assign(element, { [name]: value });
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flatMap((child) => {
    if (!child) return [];
    return typeof child === "string" ? new Text(child) : child;
  });
}
