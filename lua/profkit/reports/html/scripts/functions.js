// The table of every function.

import { amount, calls, perCall, share, trackFor } from "./cells.js";
import { listing, nameField } from "./listing.js";
import { memo } from "./packed.js";
import { costsOf } from "./profile.js";

/**
 * @typedef {import("./profile.js").Metric} Metric
 * @typedef {import("./listing.js").Field} Field
 */

const TITLES = { self: "Self", total: "Total" };

/** @param {Float64Array} column */
const isKnown = (column) => column.some((value) => !Number.isNaN(value));

/**
 * @param {Metric} metric
 * @param {"self" | "total"} figure
 * @returns {Field[]} the cost, and the cost per call
 */
function costFields(metric, figure) {
  const costs = costsOf(metric);
  const estimated = figure === "self" ? costs.self_estimated : costs.estimated;
  const values = costs[figure];
  return [
    {
      key: figure,
      title: TITLES[figure],
      width: trackFor(metric, true),
      cell: (row) => [amount(values[row], metric, estimated[row]), share(values[row], metric)],
      value: (row) => values[row],
    },
    {
      key: `${figure}_per_call`,
      title: `${TITLES[figure]}/call`,
      width: trackFor(metric, false),
      cell: (row) => [amount(perCall(costs, figure, row), metric, estimated[row])],
      value: (row) => perCall(costs, figure, row),
    },
  ];
}

/**
 * @param {import("./profile.js").Figures} costs
 * @returns {Field}
 */
function callsField(costs) {
  const widest = costs.calls.reduce(
    (most, value, row) => (value > 99 ? Math.max(most, calls(costs, row).length) : most),
    7,
  );
  return {
    key: "calls",
    title: "Calls",
    width: `calc(${widest}ch + 12px)`,
    cell: (row) => [calls(costs, row)],
    value: (row) => costs.calls[row],
  };
}

/**
 * @param {Metric} metric
 * @returns {import("./listing.js").Content}
 */
function contentOf(metric) {
  const costs = costsOf(metric);
  const pairs = [costFields(metric, "self")];
  if (isKnown(costs.total)) {
    pairs.push(costFields(metric, "total"));
  }
  const fields = [nameField(costs.fn), ...pairs.map(([whole]) => whole)];
  if (isKnown(costs.calls)) {
    fields.push(callsField(costs), ...pairs.map(([, each]) => each));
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
