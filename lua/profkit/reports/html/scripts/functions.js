// The table of every function.

import { amount, calls, perCall, share, trackFor } from "./cells.js";
import { listing, nameField } from "./listing.js";
import { attached } from "./model/memo.js";

/**
 * @typedef {import("./model/model.js").Answer} Answer
 * @typedef {import("./listing.js").Field} Field
 */

const TITLES = { self: "Self", total: "Total" };

/** @param {Float64Array} column */
const isKnown = (column) => column.some((value) => !Number.isNaN(value));

/**
 * @param {Answer} answer
 * @param {"self" | "total"} figure
 * @returns {Field[]} the cost, and the cost per call
 */
function costFields(answer, figure) {
  const costs = answer.functions();
  const estimated = figure === "self" ? costs.self_estimated : costs.estimated;
  const values = costs[figure];
  return [
    {
      key: figure,
      title: TITLES[figure],
      width: trackFor(answer, true, values),
      cell: (row) => [amount(values[row], answer, estimated[row]), share(values[row], answer)],
      value: (row) => values[row],
    },
    {
      key: `${figure}_per_call`,
      title: `${TITLES[figure]}/call`,
      width: trackFor(answer, false, values),
      cell: (row) => [amount(perCall(costs, figure, row), answer, estimated[row])],
      value: (row) => perCall(costs, figure, row),
    },
  ];
}

/**
 * @param {Answer} answer
 * @returns {Field}
 */
function callsField(answer) {
  const costs = answer.functions();
  const widest = costs.calls.reduce(
    (most, value, row) => (value > 99 ? Math.max(most, calls(costs, row, answer).length) : most),
    7,
  );
  return {
    key: "calls",
    title: "Calls",
    width: `calc(${widest}ch + 12px)`,
    cell: (row) => [calls(costs, row, answer)],
    value: (row) => costs.calls[row],
  };
}

/**
 * @param {Answer} answer
 * @returns {import("./listing.js").Content}
 */
function contentOf(answer) {
  const costs = answer.functions();
  const pairs = [costFields(answer, "self")];
  if (isKnown(costs.total)) {
    pairs.push(costFields(answer, "total"));
  }
  const fields = [nameField(costs.fn), ...pairs.map(([whole]) => whole)];
  if (isKnown(costs.calls)) {
    fields.push(callsField(answer), ...pairs.map(([, each]) => each));
  }
  const notes = [
    costs.primitive_calls.some((primitive, row) => primitive < costs.calls[row]) &&
      "Recursive calls read all/primitive.",
    (costs.estimated.includes(1) || costs.self_estimated.includes(1)) && "~ marks an estimate.",
    answer.metric.waits &&
      "Totals include time suspended, so may pass the whole; their shares stop at 100%.",
  ];
  return { fn: costs.fn, fields, order: "self", notes };
}

export function functionsView() {
  const kept = attached(contentOf);
  return listing("Functions", ({ answer }) => kept(answer));
}
