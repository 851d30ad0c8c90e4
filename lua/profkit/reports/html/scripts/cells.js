// How figures and names look, wherever they are listed.

import { BREAK } from "../../shared/label.js";
import { h, swatch } from "./dom.js";
import { functions, placeOf, words } from "./profile.js";
import { link } from "./state.js";
import { cost, count, percent } from "./units.js";

/** @typedef {import("./profile.js").Metric} Metric */

/**
 * A cost, with its exact value as a tooltip.
 * @param {number} value
 * @param {Metric} metric
 * @param {unknown} [isEstimate]
 */
export function amount(value, metric, isEstimate) {
  const exact = metric.unit === "count" ? `${value}` : `${value} ${metric.unit}`;
  return Number.isNaN(value)
    ? ""
    : h("data", { value, title: exact }, isEstimate ? "~" : "", cost(value, metric.unit));
}

/**
 * A cost's share of the whole, as a figure on a bar.
 * @param {number} value
 * @param {Metric} metric
 */
export function share(value, metric) {
  const part = metric.waits ? Math.min(value, metric.total) : value;
  const length = Math.min(Math.abs(part / metric.total) || 0, 1) * 100;
  const attributes = { class: value < 0 ? "share below" : "share", style: `--length: ${length}%` };
  return Number.isNaN(value) ? "" : h("span", attributes, percent(part, metric.total));
}

/**
 * The width of a column of costs, as a CSS grid track.
 * @param {Metric} metric
 * @param {boolean} withShares
 */
export function trackFor(metric, withShares) {
  const digits = Math.max(cost(metric.total, metric.unit).length, withShares ? 8 : 9);
  return `calc(${digits}ch + ${withShares ? "var(--share-width) + 24px" : "16px"})`;
}

/**
 * "all/primitive" where there is recursion.
 * @param {import("./profile.js").Figures} figures
 * @param {number} row
 */
export function calls(figures, row) {
  const [all, primitive] = [figures.calls[row], figures.primitive_calls[row]];
  const isRecursive = !Number.isNaN(primitive) && primitive !== all;
  return Number.isNaN(all) ? "" : count(all) + (isRecursive ? `/${count(primitive)}` : "");
}

/**
 * A total counts recursion once, so it is spread over the outermost calls.
 * @param {import("./profile.js").Figures} figures
 * @param {"self" | "total"} figure
 * @param {number} row
 */
export function perCall(figures, figure, row) {
  const primitive = figure === "total" ? figures.primitive_calls[row] : NaN;
  const divisor = Number.isNaN(primitive) ? figures.calls[row] : primitive;
  return divisor > 0 ? figures[figure][row] / divisor : NaN;
}

/**
 * A link that selects a function, followed by where it is.
 * @param {number} fn
 * @param {object} manner
 * @param {number} manner.room the characters beyond which the name loses its arguments
 * @param {number} [manner.tabindex]
 * @param {boolean} [manner.unplaced]
 */
export function named(fn, { room, tabindex, unplaced }) {
  const [name, place] = [functions.name[fn], placeOf(fn)];
  const folderEnd = Math.max(place.lastIndexOf("/"), place.lastIndexOf("\\"));
  const short = functions.short[fn].replaceAll(BREAK, "");
  const text = name.length > room && short ? short : name;
  return h(
    "span",
    { class: "named", title: `${name}\n${place}`.trim() },
    swatch(words[functions.paint[fn]]),
    link({ fn, file: null }, { tabindex }, text),
    !unplaced && h("small", {}, place.slice(folderEnd + 1)),
  );
}
