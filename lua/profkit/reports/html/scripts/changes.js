// In a comparison: the table of what changed, and what the detail says about one function.

import { amount, trackFor } from "./cells.js";
import { h } from "./dom.js";
import { listing, nameField } from "./listing.js";
import { columns, memo } from "./packed.js";
import { profile, words } from "./profile.js";
import { change, cost, signed } from "./units.js";

/** @typedef {import("./profile.js").Metric} Metric */

export const changes = columns(profile.changes?.rows ?? { count: 0 }, [
  ...["fn", "status", "was", "path", "low", "high", "estimated", "self_estimated"],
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
  return low < high && `${signed(low, unit)} to ${signed(high, unit)}`;
}

/**
 * @param {Metric} metric
 * @returns {import("./listing.js").Content}
 */
function contentOf(metric) {
  const width = `max(${trackFor(metric, false)}, 94px)`;
  /**
   * @param {string} key
   * @param {string} title
   * @returns {import("./listing.js").Field}
   */
  const figure = (key, title) => ({
    key,
    title,
    width,
    value: (row) => changes[key][row],
    cell(row) {
      const value = changes[key][row];
      const isReal = key === "change" && !/same|renamed/.test(words[changes.status[row]]);
      const tone = isReal ? (value > 0 ? "rise" : "fall") : undefined;
      const sign = key.startsWith("change") && value > 0 && "+";
      const mark = changes[key === "change_total" ? "estimated" : "self_estimated"][row] > 0 && "~";
      return [h("span", { class: tone }, mark, sign, amount(value, metric))];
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
    figure("change", "Change"),
  ];
  /** @param {number} row */
  const noise = (row) => changes.high[row] - changes.change[row] || NaN;
  if (changes.high.some((_, row) => noise(row) > 0)) {
    fields.push({
      key: "noise",
      title: "Noise",
      width,
      cell: (row) => [noise(row) > 0 && `±${cost(noise(row), metric.unit)}`],
      value: noise,
    });
  }
  fields.push(figure("base", "Base"), figure("new", "New"), figure("change_total", "Inclusive"));
  const notes = ["Self cost as the mean per run; Inclusive is the change with callees."];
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
   * @param {number} isEstimate
   */
  const step = (base, now, isEstimate, unit = metric.unit, mark = isEstimate ? "~" : "") =>
    !Number.isNaN(base + now) &&
    `${mark}${cost(base, unit)} → ${mark}${cost(now, unit)}, ${change(base, now, unit)}`;
  const facts = Object.entries({
    Was: words[changes.was[row]],
    Self: step(changes.base[row], changes.new[row], changes.self_estimated[row]),
    Interval: interval(row, metric),
    Total: step(changes.base_total[row], changes.new_total[row], changes.estimated[row]),
    "Grew most": words[changes.path[row]],
  }).flatMap(([term, text]) => (text ? [h("dt", {}, term), h("dd", {}, text)] : []));
  return h(
    "section",
    {},
    h("h3", {}, "Change ", badge(row)),
    h("dl", { class: "facts" }, ...facts),
  );
}
