// Turns the tables that costs.lua and catalog.lua packed into the shapes of types.js.

import { CALLS, COST } from "./types.js";

/**
 * @typedef {import("./blobs.js").Blobs} Blobs
 * @typedef {import("./blobs.js").Packed} Packed
 * @typedef {import("./blobs.js").Slice} Slice
 *
 * @typedef {{ nodes: Packed, samples: Packed, events: Packed, costs: Packed[] }} PackedTree
 *
 * @typedef {object} PackedStacks
 * @property {PackedTree} tree
 * @property {PackedTree} [subset] of the stacks, if `tree` has merged branches
 * @property {Slice} files
 * @property {Slice} label_sets
 * @property {number} threshold branches below this percentage were merged
 * @property {boolean} counted
 *
 * @typedef {Record<"name" | "short" | "file" | "line" | "module" | "paint" | "words", Slice>} PackedFunctions
 */

/** The bits of a row's `flags`. */
const HAS = { self: 1, total: 2, calls: 4, primitive_calls: 8 };
const ESTIMATED = 16;
const SELF_ESTIMATED = 32;

/**
 * @param {Blobs} blobs
 * @param {PackedFunctions} packed
 * @returns {import("./types.js").Functions}
 */
export function unpackFunctions(blobs, packed) {
  const words = blobs.lines(packed.words);
  /** @param {Slice} slice */
  const wordsAt = (slice) => blobs.lines(slice).map((index) => words[Number(index)]);
  const columns = {
    name: blobs.lines(packed.name),
    short: blobs.lines(packed.short),
    file: wordsAt(packed.file),
    module: wordsAt(packed.module),
    paint: wordsAt(packed.paint),
    line: blobs.lines(packed.line).map(Number),
  };
  /** @param {string} name of a function that the page itself may need */
  function numberFor(name) {
    const known = columns.name.indexOf(name);
    if (known >= 0 && !columns.file[known] && !columns.module[known]) {
      return known;
    }
    [columns.short, columns.file, columns.module].forEach((column) => column.push(""));
    columns.paint.push("plain");
    columns.line.push(0);
    return columns.name.push(name) - 1;
  }
  const [hidden, merged] = ["(hidden)", "(merged small calls)"].map(numberFor);
  return { ...columns, count: columns.name.length, hidden, merged };
}

/**
 * The page's number for each id in one side's tables.
 * @param {Blobs} blobs
 * @param {{ id: Slice, fn?: Slice }} packed without `fn`, the ids are in the page's order
 * @param {number} merged the function for the id 0
 */
export function unpackNumbering(blobs, packed, merged) {
  const [ids, numbers] = [blobs.numbers(packed.id), packed.fn && blobs.numbers(packed.fn)];
  const numbering = new Int32Array(ids.reduce((a, b) => Math.max(a, b), 0) + 1).fill(merged);
  ids.forEach((id, i) => (numbering[id] = numbers ? numbers[i] : i));
  return numbering;
}

/** @param {Float64Array} steps */
function accumulate(steps) {
  for (let i = 1; i < steps.length; i++) {
    steps[i] += steps[i - 1];
  }
  return steps;
}

/**
 * @param {Blobs} blobs
 * @param {Packed} packed
 * @param {Int32Array} numbering
 * @returns {import("./types.js").Nodes}
 */
function unpackNodes(blobs, packed, numbering) {
  const count = packed.count + 1;
  const [parent, fn, line, file] = ["to_parent", "fn", "line", "file"].map((name) => {
    const column = new Int32Array(count);
    column.set(blobs.column(packed, name), 1);
    return column;
  });
  fn[0] = -1;
  for (let node = 1; node < count; node++) {
    parent[node] = node - parent[node];
    fn[node] = numbering[fn[node]];
  }
  return { count, parent, fn, line, file };
}

/**
 * @param {Blobs} blobs
 * @param {PackedStacks} packed
 * @param {PackedTree} tree one of its two
 * @param {Int32Array} numbering
 * @param {{ estimated: boolean, selfEstimated: boolean }} marks
 * @returns {import("./types.js").Stacks}
 */
export function unpackStacks(blobs, packed, tree, numbering, marks) {
  const { samples, events } = tree;
  /** @type {[number, Record<string, string>][]} */
  const sets = [[0, {}], ...JSON.parse(blobs.text(packed.label_sets))];
  return {
    nodes: unpackNodes(blobs, tree.nodes, numbering),
    node: new Int32Array(accumulate(blobs.column(samples, "node_step"))),
    line: new Int32Array(blobs.column(samples, "line")),
    file: new Int32Array(blobs.column(samples, "file")),
    labels: new Int32Array(blobs.column(samples, "labels")),
    parts: new Uint8Array(samples.count).fill(COST | CALLS),
    calls: blobs.column(samples, "calls"),
    costs: tree.costs.map((costs) => blobs.column(costs, "cost")),
    events: {
      count: events.count,
      time: accumulate(blobs.column(events, "time_step")),
      duration: blobs.column(events, "duration"),
      sample: blobs.column(events, "sample").map((sample) => sample - 1),
      metric: blobs.column(events, "metric"),
      amount: blobs.column(events, "amount"),
      merged: blobs.column(events, "merged"),
    },
    range: { from: 0, to: Infinity },
    files: new Map(JSON.parse(blobs.text(packed.files))),
    labelSets: new Map(sets.map(([id, set]) => [id, new Map(Object.entries(set))])),
    counted: packed.counted,
    ...marks,
  };
}

/**
 * @param {Blobs} blobs
 * @param {Packed} packed functions, arcs or lines
 * @param {Int32Array} numbering
 * @param {{ estimated: boolean, selfEstimated: boolean }} marks that hold for every row
 * @returns {import("./types.js").Figures}
 */
export function unpackFigures(blobs, packed, numbering, marks) {
  const flags = blobs.column(packed, "flags");
  /** @param {keyof HAS} name */
  const known = (name) =>
    blobs.column(packed, name).map((value, row) => (flags[row] & HAS[name] ? value : NaN));
  return {
    fn: blobs.column(packed, "fn").map((id) => numbering[id]),
    self: known("self"),
    total: known("total"),
    calls: known("calls"),
    primitive_calls: known("primitive_calls"),
    estimated: flags.map((bits) => Number(marks.estimated || (bits & ESTIMATED) > 0)),
    self_estimated: flags.map((bits) => Number(marks.selfEstimated || (bits & SELF_ESTIMATED) > 0)),
  };
}
