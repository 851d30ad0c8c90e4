// What is on show. It lives in the URL's fragment, so that Back and links work. A filter is there
// under its flag's name, in the order that it applies.

import { h } from "./dom.js";
import { isFilter } from "./model/filters.js";
import { functions, model, profile } from "./profile.js";

/**
 * @typedef {import("./model/types.js").Filter} Filter
 * @typedef {"view" | "metric" | "fn" | "q" | "sort" | "zoom" | "inverted" | "file" | "line" | "closed" | "window" | "call"} Key
 * @typedef {Partial<Record<Key, string | number | null>> & { filters?: Filter[] }} Changes
 * @typedef {ReturnType<typeof current>} State
 *
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(state: State) => void} show
 * @property {(direction: number) => void} [step] brings the next match of the search into sight
 * @property {() => void} [offerFilters] for what the keys are on, if that is not the selection
 */

const parameters = () => new URLSearchParams(location.hash.slice(1));

/** @returns {Filter[]} */
export function currentFilters() {
  return [...parameters()].flatMap(([name, argument]) =>
    isFilter(name) ? [{ name, argument }] : [],
  );
}

/** The state, with -1 for a function, a file or a line that is not chosen. */
export function current() {
  const given = parameters();
  /** @param {Key} key */
  const index = (key) => (/^\d+$/.test(given.get(key) ?? "") ? Number(given.get(key)) : -1);
  const metric = Math.max(
    profile.metrics.findIndex(({ name }) => name === given.get("metric")),
    0,
  );
  const filters = currentFilters();
  return {
    view: given.get("view") ?? "",
    metric,
    filters,
    answer: model.ask(metric, filters),
    base: profile.base && model.ask(metric, filters, 1),
    fn: index("fn") < functions.count ? index("fn") : -1,
    q: given.get("q") ?? "",
    sort: given.get("sort") ?? "",
    zoom: Math.max(index("zoom"), 0),
    inverted: given.has("inverted"),
    file: index("file"),
    line: index("line"),
    /** The detail is out of the way, though a function is selected. */
    closed: given.has("closed"),
    /** A single call that was jumped to. */
    call: index("call") < (profile.calls?.longest.count ?? 0) ? index("call") : -1,
    window: given.get("window") ?? "",
  };
}

/**
 * A link to the present state with some changes. Null or "" puts back a default.
 * @param {Changes} changes
 */
export function href({ filters, ...changes }) {
  const next = parameters();
  const implied = {
    ...("fn" in changes && { file: null, line: null, closed: null, call: null }),
    ...(filters && { zoom: null, window: null }),
  };
  for (const [key, value] of Object.entries({ ...implied, ...changes })) {
    if (value === null || value === "") {
      next.delete(key);
    } else {
      next.set(key, String(value));
    }
  }
  if (filters) {
    [...next.keys()].filter(isFilter).forEach((name) => next.delete(name));
    filters.forEach(({ name, argument }) => next.append(name, argument));
  }
  return `#${next}`;
}

/** @type {WeakMap<Element, Changes>} */
const targets = new WeakMap();

/**
 * A link that `relink` can bring up to date.
 * @param {Changes} changes
 * @param {import("./dom.js").Attributes} attributes
 * @param {...import("./dom.js").Child} content
 */
export function link(changes, attributes, ...content) {
  const anchor = h("a", { ...attributes, href: href(changes) }, ...content);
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
