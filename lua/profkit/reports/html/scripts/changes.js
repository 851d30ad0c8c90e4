// In a comparison: the table of what changed, and what the detail says about one function.

import { amount } from "./cells.js";
import { h } from "./dom.js";
import { listing, nameField } from "./listing.js";
import { columns, memo } from "./packed.js";
import { profile, words } from "./profile.js";
import { change, cost, signed } from "./units.js";

/** @typedef {import("./profile.js").Metric} Metric */

export const changes = columns(profile.changes?.rows ?? { count: 0 }, [
  ...["fn", "status", "was", "path", "low", "high"],
  ...["base", "new", "change", "base_total", "new_total", "change_total"],
]);

/** @param {number} row */
function badge(row) {
  const status = words[changes.status[row]];
  return h("span", { class: `badge is-${status}` }, status);
}

/**
 * @param {number} row
 * @param {Metric} metric
 */
function interval(row, { unit }) {
  const [low, high] = [changes.low[row], changes.high[row]];
  return Number.isNaN(low + high) ? "" : `${signed(low, unit)} to ${signed(high, unit)}`;
}

/**
 * @param {Metric} metric
 * @returns {import("./listing.js").Content}
 */
function contentOf(metric) {
  const digits = Math.max(cost(metric.total, metric.unit).length + 2, 9);
  const width = `calc(${digits}ch + 16px)`;
  /**
   * @param {string} key
   * @param {string} title
   * @returns {import("./listing.js").Field}
   */
  const figure = (key, title) => ({
    key,
    title,
    width: key === "change_total" ? `calc(${Math.max(digits, 12)}ch + 16px)` : width,
    value: (row) => changes[key][row],
    cell(row) {
      const value = changes[key][row];
      const isReal = key === "change" && !/same|renamed/.test(words[changes.status[row]]);
      const tone = isReal ? (value > 0 ? "rise" : "fall") : undefined;
      const sign = key.startsWith("change") && value > 0 && "+";
      return [h("span", { class: tone }, sign, amount(value, metric))];
    },
  });
  /** @type {import("./listing.js").Field[]} */
  const fields = [
    nameField(changes.fn),
    {
      key: "status",
      title: "Status",
      width: "84px",
      cell: (row) => [badge(row)],
      value: (row) => words[changes.status[row]],
    },
    figure("base", "Base"),
    figure("new", "New"),
    figure("change", "Change"),
  ];
  if (changes.low.some((low, row) => low < changes.high[row])) {
    fields.push({
      key: "interval",
      title: "Interval",
      width: `${2 * digits + 3}ch`,
      cell: (row) => [interval(row, metric)],
      value: (row) => changes.low[row],
    });
  }
  fields.push(figure("change_total", "With callees"));
  const notes = ["Self cost, as the mean per run."];
  return { fn: changes.fn, fields, order: "", notes };
}

export function changesView() {
  return listing("Changes", memo(contentOf));
}

/**
 * @param {number} fn
 * @param {Metric} metric
 */
export function changeDetail(fn, metric) {
  const row = changes.fn.indexOf(fn);
  if (row < 0) {
    return undefined;
  }
  /**
   * @param {number} base
   * @param {number} now
   */
  const step = (base, now, unit = metric.unit) =>
    !Number.isNaN(base + now) &&
    `${cost(base, unit)} → ${cost(now, unit)}, ${change(base, now, unit)}`;
  const facts = Object.entries({
    Was: words[changes.was[row]],
    Self: step(changes.base[row], changes.new[row]),
    Interval: interval(row, metric),
    Total: step(changes.base_total[row], changes.new_total[row]),
    "Mostly in": words[changes.path[row]],
  }).flatMap(([term, text]) => (text ? [h("dt", {}, term), h("dd", {}, text)] : []));
  return h("section", {}, h("h3", {}, "Change ", badge(row)), h("dl", { class: "facts" }, ...facts));
}
