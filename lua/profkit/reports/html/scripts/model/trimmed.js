// Filters on a page that had no room for every stack. It holds two trees in their place.
//
// In the merged tree, light branches are one frame. Its frames, threads and times are exact, but it
// cannot tell which functions are inside that frame. The subset has whole stacks, drawn at random and
// scaled up, so its figures are near the truth under any filter. Where the filtered total is known
// exactly, the subset is scaled to it.

import { costedTree } from "./figures.js";
import { sumOf } from "./lists.js";
import { select } from "./selector.js";

/**
 * @typedef {import("./types.js").Filter} Filter
 * @typedef {import("./figures.js").CostedTree} CostedTree
 */

/** @param {Filter} filter */
const usesLabelsOrTime = ({ name }) => name === "where-label" || name === "between";

/** @param {Filter} filter */
const choosesStacks = ({ name }) => ["focus", "from", "ignore"].includes(name);

/**
 * Whether the merged tree is right under some filters.
 * @param {Filter[]} filters
 */
export const needNoFunctions = (filters) => filters.every(usesLabelsOrTime);

/**
 * The total that some filters leave, or NaN if it has to be estimated.
 * @param {Filter[]} filters
 * @param {object} known
 * @param {import("./types.js").Functions} known.functions
 * @param {import("./types.js").Figures} known.figures of every function, unfiltered
 * @param {number} known.mergedTotal what the filters leave of the merged tree
 */
export function exactTotal(filters, { functions, figures, mergedTotal }) {
  const [first, ...rest] = filters;
  if (!filters.some(choosesStacks)) {
    return mergedTotal;
  } else if (rest.some((filter) => choosesStacks(filter) || usesLabelsOrTime(filter))) {
    return NaN;
  }
  const marks = select(first.argument, functions);
  const totals = figures.total.filter((_, row) => marks[figures.fn[row]]);
  const through = totals.length > 1 ? NaN : (totals[0] ?? 0);
  return first.name === "ignore" ? sumOf(figures.self) - through : through;
}

/**
 * @param {CostedTree} tree
 * @param {number} total
 */
export function scaledTo({ stacks, column, total: [own] }, total) {
  const factor = total / own > 0 && own !== 0 ? total / own : 1;
  const costs = stacks.costs.map((list) => list.map((cost) => cost * factor));
  return costedTree({ ...stacks, costs }, column);
}

/**
 * @param {CostedTree} tree
 * @returns {CostedTree}
 */
export function asEstimate(tree) {
  return { ...tree, stacks: { ...tree.stacks, estimated: true, selfEstimated: true } };
}
