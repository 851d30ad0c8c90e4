// What is on show. It lives in the URL's fragment, so that Back and links work.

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
