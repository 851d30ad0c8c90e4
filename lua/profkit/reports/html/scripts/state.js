// What is on show. It lives in the URL's fragment, so that Back and links work.

import { h } from "./dom.js";
import { functions, profile } from "./profile.js";

/**
 * @typedef {"view" | "metric" | "fn" | "q" | "sort" | "zoom" | "inverted" | "file"} Key
 * @typedef {Partial<Record<Key, string | number | null>>} Changes
 * @typedef {ReturnType<typeof current>} State
 * @typedef {{ element: HTMLElement, show: (state: State) => void }} View
 */

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** The state, with -1 for a function or a file that is not chosen. */
export function current() {
  const given = parameters();
  /** @param {Key} key */
  const index = (key) => (/^\d+$/.test(given.get(key) ?? "") ? Number(given.get(key)) : -1);
  return {
    view: given.get("view") ?? "",
    metric: profile.metrics.find(({ name }) => name === given.get("metric")) ?? profile.metrics[0],
    fn: index("fn") < functions.count ? index("fn") : -1,
    q: given.get("q") ?? "",
    sort: given.get("sort") ?? "",
    zoom: Math.max(index("zoom"), 0),
    inverted: given.has("inverted"),
    file: index("file"),
  };
}

/**
 * A link to the present state with some changes. Null or "" puts back a default.
 * @param {Changes} changes
 */
export function href(changes) {
  const next = parameters();
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === "") {
      next.delete(key);
    } else {
      next.set(key, String(value));
    }
  }
  return `#${next}`;
}

/** @type {WeakMap<Element, Changes>} */
const targets = new WeakMap();

/**
 * A link that `relink` can bring up to date.
 * @param {Changes} changes
 * @param {Parameters<typeof h>[1]} attributes
 * @param {string} text
 */
export function link(changes, attributes, text) {
  const anchor = h("a", { ...attributes, href: href(changes) }, text);
  targets.set(anchor, changes);
  return anchor;
}

/** @param {Element} parent of links that were made in an earlier state */
export function relink(parent) {
  for (const anchor of parent.querySelectorAll("a")) {
    anchor.href = href(targets.get(anchor) ?? {});
  }
}

/** @param {Changes} changes */
export function go(changes) {
  location.hash = href(changes);
}

/**
 * For small steps, such as typing, which Back should not retrace.
 * @param {Changes} changes
 */
export function adjust(changes) {
  location.replace(href(changes));
}
