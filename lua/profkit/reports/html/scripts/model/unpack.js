// Turns the tables that costs.lua and catalog.lua packed into the shapes of types.js.

import { CALLS, COST } from "./types.js";

/**
 * @typedef {import("./blobs.js").Blobs} Blobs
 * @typedef {import("./blobs.js").Packed} Packed
 * @typedef {import("./blobs.js").Slice} Slice
 *
 * @typedef {{ nodes: Packed, samples: Packed, events: Packed[], costs: Packed[] }} PackedTree
 * `events` has a table for the calls, and then one for each metric.
 *
 * @typedef {object} PackedStacks
 * @property {PackedTree} tree
 * @property {PackedTree} [subset] of the stacks, if `tree` has merged branches
 * @property {Slice} files
 * @property {Slice} label_sets
 * @property {number} threshold branches below this percentage were merged
 * @property {boolean} counted
 *
 * @typedef {"short" | "file" | "line" | "module" | "paint"} Listed
 * @typedef {{ name: Slice } & Record<Listed, import("./blobs.js").PackedList>} PackedFunctions
 */

/**
 * @param {Blobs} blobs
 * @param {PackedFunctions} packed
 * @returns {import("./types.js").Functions}
 */
export function unpackFunctions(blobs, packed) {
  const columns = {
    name: blobs.lines(packed.name),
    short: blobs.list(packed.short),
    file: blobs.list(packed.file),
    module: blobs.list(packed.module),
    paint: blobs.list(packed.paint),
    line: blobs.list(packed.line).map(Number),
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

/** @param {Float64Array[]} parts */
function joined(parts) {
  const whole = new Float64Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/**
 * The paths by their number in a `file` column.
 * @param {Blobs} blobs
 * @param {Slice} [slice]
 */
export const unpackFiles = (blobs, slice) => ["", ...(slice ? blobs.lines(slice) : [])];

/**
 * @param {Blobs} blobs
 * @param {Slice} slice
 * @returns {Map<string, string>[]}
 */
export const unpackLabelSets = (blobs, slice) =>
  ["{}", ...blobs.lines(slice)].map((line) => new Map(Object.entries(JSON.parse(line))));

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
 * @param {number} merged the function of a node that has none
 * @returns {import("./types.js").Nodes}
 */
export function unpackNodes(blobs, packed, merged) {
  const count = packed.count + 1;
  const [parent, fn, line, file] = ["to_parent", "fn", "line", "file"].map((name) => {
    const column = new Int32Array(count);
    column.set(blobs.column(packed, name), 1);
    return column;
  });
  fn[0] = -1;
  for (let node = 1; node < count; node++) {
    parent[node] = node - parent[node];
    fn[node] = fn[node] > 0 ? fn[node] - 1 : merged;
  }
  return { count, parent, fn, line, file };
}

/**
 * @param {Blobs} blobs
 * @param {PackedStacks} packed
 * @param {PackedTree} tree one of its two
 * @param {number} merged
 * @param {{ estimated: boolean, selfEstimated: boolean }} marks
 * @returns {import("./types.js").Stacks}
 */
export function unpackStacks(blobs, packed, tree, merged, marks) {
  const { samples, events } = tree;
  /** @param {string} name */
  const ofEvents = (name) => joined(events.map((table) => blobs.column(table, name)));
  return {
    nodes: unpackNodes(blobs, tree.nodes, merged),
    node: new Int32Array(accumulate(blobs.column(samples, "node_step"))),
    line: new Int32Array(blobs.column(samples, "line")),
    file: new Int32Array(blobs.column(samples, "file")),
    labels: new Int32Array(blobs.column(samples, "labels")),
    parts: new Uint8Array(samples.count).fill(COST | CALLS),
    calls: blobs.column(samples, "calls"),
    costs: tree.costs.map((costs) => blobs.column(costs, "cost")),
    events: {
      count: events.reduce((sum, table) => sum + table.count, 0),
      time: joined(events.map((table) => accumulate(blobs.column(table, "time_step")))),
      duration: ofEvents("duration"),
      sample: ofEvents("sample").map((sample) => sample - 1),
      metric: joined(events.map(({ count }, metric) => new Float64Array(count).fill(metric))),
      amount: ofEvents("amount"),
      merged: ofEvents("merged"),
    },
    range: { from: 0, to: Infinity },
    files: unpackFiles(blobs, packed.files),
    labelSets: unpackLabelSets(blobs, packed.label_sets),
    counted: packed.counted,
    ...marks,
  };
}

/**
 * @param {Blobs} blobs
 * @param {Packed[]} tables of functions, arcs or lines, whose rows are joined
 * @param {{ estimated: boolean, selfEstimated: boolean }} marks that hold for every row
 * @returns {import("./types.js").Figures & Record<"caller" | "callee" | "file" | "line", Float64Array>}
 */
export function unpackFigures(blobs, tables, marks) {
  /** @param {string} name */
  const column = (name) => joined(tables.map((table) => blobs.column(table, name)));
  /** @param {string} name */
  function known(name) {
    const isUnknown = column(`no_${name}`);
    return column(name).map((value, row) => (isUnknown[row] ? NaN : value));
  }
  return {
    fn: column("fn").map((number) => number - 1),
    caller: column("caller").map((number) => number - 1),
    callee: column("callee").map((number) => number - 1),
    file: column("file"),
    line: column("line"),
    self: known("self"),
    total: known("total"),
    calls: known("calls"),
    primitive_calls: known("primitive_calls"),
    estimated: column("estimated").map((mark) => Number(marks.estimated || mark)),
    self_estimated: column("self_estimated").map((mark) => Number(marks.selfEstimated || mark)),
  };
}
