// How figures and names look, wherever they are listed.

import { label } from "../../shared/label.js";
import { h, swatch } from "./dom.js";
import { functions, lastStep, placeOf, profile } from "./profile.js";
import { link } from "./state.js";
import { cost, count, percent } from "./units.js";

/** @typedef {import("./model/model.js").Answer} Answer */

/**
 * A cost, with its exact value as a tooltip.
 * @param {number} value
 * @param {Answer} answer
 * @param {unknown} [isEstimate]
 */
export function amount(value, answer, isEstimate) {
  const exact = answer.metric.unit === "count" ? `${value}` : `${value} ${answer.metric.unit}`;
  return Number.isNaN(value)
    ? ""
    : h("data", { value, title: exact }, isEstimate ? "~" : "", cost(value, answer.metric.unit));
}

/**
 * A cost's share of the whole, as a figure on a bar.
 * @param {number} value
 * @param {Answer} answer
 */
export function share(value, answer) {
  const part = answer.metric.waits ? Math.min(value, answer.whole) : value;
  const length = Math.min(Math.abs(part / answer.whole) || 0, 1) * 100;
  const attributes = { class: value < 0 ? "share below" : "share", style: `--length: ${length}%` };
  return Number.isNaN(value) ? "" : h("span", attributes, percent(part, answer.whole));
}

/**
 * "~1.20 ms (3.0%)"
 * @param {number} value
 * @param {Answer} answer
 * @param {unknown} isEstimate
 */
export const costAndShare = (value, { metric, whole }, isEstimate) =>
  `${isEstimate ? "~" : ""}${cost(value, metric.unit)} (${percent(value, whole)})`;

/**
 * The greatest size among some figures.
 * @param {Float64Array} values
 */
export const largestIn = (values) =>
  values.reduce((most, it) => Math.max(most, Math.abs(it) || 0), 0);

/**
 * The width of a column of costs, as a CSS grid track. A cost may pass the whole, as in a comparison.
 * @param {Answer} answer
 * @param {boolean} withShares
 * @param {Float64Array} values by default the functions' totals
 */
export function trackFor(answer, withShares, values = answer.functions().total) {
  const largest = Math.max(Math.abs(answer.metric.percent_base), largestIn(values));
  const mark = answer.selfEstimated || profile.estimated ? "~" : "";
  const digits = Math.max((mark + cost(-largest, answer.metric.unit)).length, withShares ? 8 : 10);
  return `calc(${digits}ch + ${withShares ? "var(--share-width) + 24px" : "16px"})`;
}

/**
 * "all/primitive" where there is recursion.
 * @param {import("./model/types.js").Figures} figures
 * @param {number} row
 * @param {Answer} answer
 */
export function calls(figures, row, { callsEstimated }) {
  const [all, primitive] = [figures.calls[row], figures.primitive_calls[row]].map(Math.round);
  const isRecursive = !Number.isNaN(primitive) && primitive !== all;
  const text = count(all) + (isRecursive ? `/${count(primitive)}` : "");
  return Number.isNaN(all) ? "" : (callsEstimated ? "~" : "") + text;
}

/**
 * A total counts recursion once, so it is spread over the outermost calls.
 * @param {import("./model/types.js").Figures} figures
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
 * @param {number} manner.room the characters that the name must fit in
 * @param {number} [manner.tabindex]
 * @param {boolean} [manner.inFile] its file is said elsewhere, so only its line is given
 */
export function named(fn, { room, tabindex, inFile }) {
  const [name, place] = [functions.name[fn], placeOf(fn)];
  const line = functions.line[fn] > 0 && `line ${functions.line[fn]}`;
  return h(
    "span",
    { class: "named", title: `${name}\n${place}`.trim(), "data-fn": fn },
    swatch(functions.paint[fn]),
    link({ fn }, { tabindex }, label(name, functions.short[fn], Math.max(Math.floor(room), 12))),
    h("small", {}, inFile ? line : lastStep(place)),
  );
}
