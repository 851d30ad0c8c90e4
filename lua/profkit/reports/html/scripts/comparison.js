// In a comparison: each function's change, as it was judged or as the page's filters leave it.

import { attached } from "./model/memo.js";
import { blobs, functions, profile } from "./profile.js";

// prettier-ignore
const FIGURES = /** @type {const} */ ([
  "fn", "base", "new", "change", "low", "high", "base_total", "new_total", "change_total",
  "noise", "change_calls", "estimated", "self_estimated",
]);
const WORDS = /** @type {const} */ (["status", "word", "calls", "was", "via"]);

/**
 * @typedef {Record<(typeof FIGURES)[number], Float64Array> & Record<(typeof WORDS)[number], string[]>} Changes
 * @typedef {import("./model/model.js").Answer} Answer
 */

/** @param {string} name */
const listed = (name) => (profile.changes ? blobs.list(profile.changes[name]) : []);
const judged = /** @type {Changes} */ (
  Object.fromEntries([
    ...FIGURES.map((name) => [name, new Float64Array(listed(name).map(parseFloat))]),
    ...WORDS.map((name) => [name, listed(name)]),
  ])
);

/** By function, for those that were renamed. */
export const formerNames = new Map(
  judged.was.flatMap((name, row) => (name ? [[judged.fn[row], name]] : [])),
);

/**
 * The largest change first. The page has only the mean of each side's runs, so nothing is judged.
 * @param {Answer} now
 * @param {Answer} base
 * @returns {Changes}
 */
function subtract(now, base) {
  const [after, before] = [now, base].map((side) => {
    const figures = side.functions();
    const rowOf = new Int32Array(functions.count).fill(-1);
    figures.fn.forEach((fn, row) => (rowOf[fn] = row));
    /** @type {(name: keyof figures, fn: number) => number} */
    return (name, fn) => figures[name][rowOf[fn]] ?? 0;
  });
  /** @type {(name: "self" | "total", fn: number) => number} */
  const growth = (name, fn) => after(name, fn) - before(name, fn);
  const fn = Float64Array.from(new Set([...now.functions().fn, ...base.functions().fn])).sort(
    (a, b) => Math.abs(growth("self", b)) - Math.abs(growth("self", a)) || a - b,
  );
  const unknown = fn.map(() => NaN);
  return {
    ...{ fn, low: unknown, high: unknown, noise: unknown, change_calls: unknown },
    ...{ status: [], word: [], calls: [], via: [] },
    base: fn.map((id) => before("self", id)),
    new: fn.map((id) => after("self", id)),
    change: fn.map((id) => growth("self", id)),
    base_total: fn.map((id) => before("total", id)),
    new_total: fn.map((id) => after("total", id)),
    change_total: fn.map((id) => growth("total", id)),
    estimated: fn.map((id) => before("estimated", id) || after("estimated", id)),
    self_estimated: fn.map((id) => before("self_estimated", id) || after("self_estimated", id)),
    was: Array.from(fn, (id) => formerNames.get(id) ?? ""),
  };
}

const subtracted = attached(subtract);

/** @param {import("./state.js").State} state */
export function changesOf({ answer, base }) {
  return base && answer.isFiltered ? subtracted(answer, base) : judged;
}
