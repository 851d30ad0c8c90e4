// In a comparison: the table of what changed, and what the detail says about one function.

import { amount, largestIn, trackFor } from "./cells.js";
import { changesOf } from "./comparison.js";
import { h, termsOf } from "./dom.js";
import { listing, nameField } from "./listing.js";
import { attached } from "./model/memo.js";
import { change, cost, percent, signed } from "./units.js";

/**
 * @typedef {import("./model/model.js").Answer} Answer
 * @typedef {import("./comparison.js").Changes} Changes
 */

/**
 * @param {Changes} changes
 * @param {number} row
 */
function badge({ status, word }, row) {
  return status[row] && h("span", { class: `badge is-${status[row]}` }, word[row]);
}

/**
 * @param {Changes} changes
 * @param {number} row
 * @param {string} unit
 */
function interval(changes, row, unit) {
  const [low, high] = [changes.low[row], changes.high[row]];
  return low < high && `${signed(low, unit)} to ${signed(high, unit)}`;
}

/**
 * @param {Answer} answer
 * @param {Answer} base
 * @param {Changes} changes
 * @returns {import("./listing.js").Content}
 */
function contentOf(answer, base, changes) {
  /**
   * @param {"change" | "base" | "new" | "change_total"} key
   * @param {string} title
   * @returns {import("./listing.js").Field}
   */
  const figure = (key, title) => ({
    key,
    title,
    width: trackFor(answer, false, changes[key]),
    value: (row) => changes[key][row],
    cell(row) {
      const value = changes[key][row];
      const isReal = key === "change" && !/same|renamed/.test(changes.status[row] ?? "same");
      const tone = isReal ? (value > 0 ? "rise" : "fall") : undefined;
      const sign = key.startsWith("change") && value > 0 && "+";
      const mark = changes[key === "change_total" ? "estimated" : "self_estimated"][row] > 0 && "~";
      return [
        !Number.isNaN(value) && h("span", { class: tone }, mark, sign, amount(value, answer)),
      ];
    },
  });
  /** @param {number} growth */
  const ofBase = (growth) =>
    (growth > 0 && base.total !== 0 ? "+" : "") + percent(growth, Math.abs(base.total));
  const longest = changes.calls.reduce((most, text) => Math.max(most, text.length), 0);
  /** @type {(import("./listing.js").Field | false)[]} */
  const fields = [
    nameField(changes.fn),
    !answer.isFiltered && {
      key: "status",
      title: "Status",
      width: "84px",
      cell: (row) => [badge(changes, row)],
      value: (row) => changes.word[row],
    },
    figure("change", "Change"),
    changes.noise.some((noise) => noise > 0) && {
      key: "noise",
      title: "Noise",
      width: trackFor(answer, false, changes.noise),
      cell: (row) => [changes.noise[row] > 0 && `±${cost(changes.noise[row], answer.metric.unit)}`],
      value: (row) => changes.noise[row] || NaN,
    },
    {
      key: "of_base",
      title: "Of base",
      width: `calc(${Math.max(ofBase(largestIn(changes.change)).length + 1, 7)}ch + 16px)`,
      cell: (row) => [ofBase(changes.change[row])],
      value: (row) => changes.change[row],
    },
    figure("base", "Base"),
    figure("new", "New"),
    figure("change_total", "Inclusive"),
    longest > 0 && {
      key: "calls",
      title: "Calls",
      width: `calc(${longest + 1}ch + 16px)`,
      cell: (row) => [changes.calls[row]],
      value: (row) => changes.change_calls[row],
    },
  ];
  const notes = [
    "Self cost as the mean per run; Inclusive is the change with callees.",
    answer.isFiltered &&
      "The page cannot tell a filtered change from noise: Copy as command gives the line that can.",
  ];
  return { fn: changes.fn, fields: fields.filter((it) => it !== false), order: "", notes };
}

export function changesView() {
  const kept = attached(contentOf);
  return listing("Changes", (state) =>
    kept(state.answer, state.base ?? state.answer, changesOf(state)),
  );
}

/**
 * @param {number} fn
 * @param {import("./state.js").State} state
 */
export function changeDetail(fn, state) {
  const [changes, { unit }] = [changesOf(state), state.answer.metric];
  const row = changes.fn.indexOf(fn);
  if (row < 0) {
    return undefined;
  }
  /**
   * @param {number} base
   * @param {number} now
   * @param {number} isEstimate
   */
  const step = (base, now, isEstimate, mark = isEstimate ? "~" : "") =>
    !Number.isNaN(base + now) &&
    `${mark}${cost(base, unit)} → ${mark}${cost(now, unit)}, ${change(base, now, unit)}`;
  const facts = termsOf({
    Was: changes.was[row],
    Self: step(changes.base[row], changes.new[row], changes.self_estimated[row]),
    Interval: interval(changes, row, unit),
    Total: step(changes.base_total[row], changes.new_total[row], changes.estimated[row]),
    "Grew most": changes.via[row],
  });
  return h(
    "section",
    {},
    h("h3", {}, "Change ", badge(changes, row)),
    h("dl", { class: "facts" }, ...facts),
  );
}
