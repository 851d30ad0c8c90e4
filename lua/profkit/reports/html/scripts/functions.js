// The table of every function.

import { amount, calls, perCall, share } from "./cells.js";
import { listing, nameField } from "./listing.js";
import { memo } from "./packed.js";
import { costsOf } from "./profile.js";
import { cost } from "./units.js";

/**
 * @param {import("./profile.js").Metric} metric
 * @returns {import("./listing.js").Content}
 */
function contentOf(metric) {
  const costs = costsOf(metric);
  /** @param {Float64Array} column */
  const isKnown = (column) => column.some((value) => !Number.isNaN(value));
  const isCounted = isKnown(costs.calls);
  const digits = Math.max(cost(metric.total, metric.unit).length + 1, 8);
  const fields = [nameField(costs.fn)];
  if (isCounted) {
    const most = costs.calls.reduce((best, value, row) => {
      const isWider = value > 9999 && calls(costs, row).length > best;
      return isWider ? calls(costs, row).length : best;
    }, 9);
    fields.push({
      key: "calls",
      title: "Calls",
      width: `calc(${most}ch + 16px)`,
      cell: (row) => [calls(costs, row)],
      value: (row) => costs.calls[row],
    });
  }
  for (const figure of /** @type {const} */ (["self", "total"])) {
    const title = figure === "self" ? "Self" : "Total";
    const estimated = figure === "self" ? costs.self_estimated : costs.estimated;
    const values = costs[figure];
    if (figure === "self" || isKnown(values)) {
      fields.push({
        key: figure,
        title,
        width: `calc(${digits}ch + var(--share-width) + 24px)`,
        cell: (row) => [amount(values[row], metric, estimated[row]), share(values[row], metric)],
        value: (row) => values[row],
      });
    }
    if (isCounted && isKnown(values)) {
      fields.push({
        key: `${figure}_per_call`,
        title: `${title}/call`,
        width: `calc(${Math.max(digits, 9)}ch + 16px)`,
        cell: (row) => [amount(perCall(costs, figure, row), metric, estimated[row])],
        value: (row) => perCall(costs, figure, row),
      });
    }
  }
  const notes = [
    costs.primitive_calls.some((primitive, row) => primitive < costs.calls[row]) &&
      "Recursive calls read all/primitive.",
    (isKnown(costs.estimated) || isKnown(costs.self_estimated)) && "~ marks an estimate.",
    metric.waits &&
      "Totals include time suspended, so may pass the whole; their shares stop at 100%.",
  ];
  return { fn: costs.fn, fields, order: "self", notes };
}

export function functionsView() {
  return listing("Functions", memo(contentOf));
}
