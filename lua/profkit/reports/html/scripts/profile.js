// The profile, as data.lua describes it. A function is a number: its row in `functions`.

import { columns, memo, numbers, texts } from "./packed.js";

/**
 * @typedef {import("./packed.js").Packed} Packed
 * @typedef {{ frames: Packed, notes: string[], estimated: boolean, pruned: boolean }} Flame
 *
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit
 * @property {number} total
 * @property {string} caption
 * @property {boolean} [waits] totals include time suspended
 * @property {boolean} self_estimated
 * @property {Packed} costs
 * @property {Packed} arcs
 * @property {Flame} flame
 * @property {Flame} inverted
 * @property {{ nodes: Packed, note: string }} tree
 * @property {Packed} [lines]
 *
 * @typedef {object} Profile
 * @property {string} shape
 * @property {Metric[]} metrics the first is shown first
 * @property {Packed} functions
 * @property {Packed} words the files, modules, paints and such that columns refer to
 * @property {{ paint: string, label: string }[]} legend
 * @property {{ files: { path: number, lines: Packed }[], notes: string[] }} [sources]
 * @property {{ svg: string, note: string }} [picture]
 * @property {{ rows: Packed }} [changes]
 */

/** @type {Profile} */
export const profile = JSON.parse(document.getElementById("profile")?.textContent ?? "");

export const words = texts(profile.words, "text");

export const functions = {
  count: profile.functions.count,
  name: texts(profile.functions, "name"),
  short: texts(profile.functions, "short"),
  ...columns(profile.functions, ["file", "line", "module", "paint"]),
};

/**
 * Where a function is defined: its file and line, or else its module.
 * @param {number} fn
 */
export function placeOf(fn) {
  const file = words[functions.file[fn]];
  const line = functions.line[fn];
  return file ? file + (line ? `:${line}` : "") : (words[functions.module[fn]] ?? "");
}

/** @param {Packed} table of functions, or of arcs */
export function figuresOf(table) {
  return columns(table, [
    "self",
    "total",
    "calls",
    "primitive_calls",
    "estimated",
    "self_estimated",
  ]);
}
/** @typedef {ReturnType<typeof figuresOf>} Figures */

/** The figures of the functions, the largest self cost first. */
export const costsOf = memo((/** @type {Metric} */ metric) => {
  const fn = numbers(metric.costs, "fn");
  return { fn, ...figuresOf(metric.costs) };
});

/**
 * For a tree in preorder: each node's parent (-1 for none), and the index after its last descendant.
 * @param {Float64Array} depth
 */
export function linksOf(depth) {
  const parent = new Int32Array(depth.length);
  const end = new Int32Array(depth.length).fill(depth.length);
  for (let node = 0; node < depth.length; node++) {
    let above = node - 1;
    while (above >= 0 && depth[above] >= depth[node]) {
      end[above] = node;
      above = parent[above];
    }
    parent[node] = above;
  }
  return { parent, end };
}
