// What stacks say about functions, their callers and callees, their lines, and labels.

import { groupedBy } from "./lists.js";
import { outermostOf, rollUp, walkOf } from "./nodes.js";
import { CALLS, COST } from "./types.js";

/**
 * @typedef {import("./types.js").Stacks} Stacks
 * @typedef {import("./types.js").Figures} Figures
 * @typedef {ReturnType<typeof costedTree>} CostedTree
 */

const FIGURES = /** @type {const} */ ([
  "fn",
  "self",
  "total",
  "calls",
  "primitive_calls",
  "estimated",
  "self_estimated",
]);

/**
 * The figures of each node, in one metric.
 * @param {Stacks} stacks
 * @param {number} column the metric's place in `costs`
 */
export function costedTree(stacks, column) {
  const { nodes, node, parts } = stacks;
  const costs = stacks.costs[column];
  const [self, calls] = [new Float64Array(nodes.count), new Float64Array(nodes.count)];
  const samples = new Int32Array(nodes.count);
  for (let sample = 0; sample < node.length; sample++) {
    samples[node[sample]]++;
    self[node[sample]] += parts[sample] & COST ? costs[sample] : 0;
    calls[node[sample]] += parts[sample] & CALLS ? stacks.calls[sample] : 0;
  }
  const total = rollUp(nodes, self.slice());
  // A filter can leave a node with no samples at or under it.
  return { stacks, column, costs, self, calls, total, samples: rollUp(nodes, samples) };
}

/**
 * @param {Figures} figures
 * @param {ArrayLike<number>} rows
 * @returns {Figures}
 */
export function pickRows(figures, rows) {
  const entries = FIGURES.map((name) => {
    const [from, to] = [figures[name], new Float64Array(rows.length)];
    for (let i = 0; i < rows.length; i++) {
      to[i] = from[rows[i]];
    }
    return [name, to];
  });
  return /** @type {Figures} */ (Object.fromEntries(entries));
}

/**
 * Sums nodes by a function of each.
 * @param {CostedTree} tree
 * @param {number} count of functions
 * @param {Int32Array} keys by node; -1 for one that does not count
 * @returns {Figures}
 */
function sumBy({ stacks, self, total, calls, samples }, count, keys) {
  const { order, size } = walkOf(stacks.nodes);
  const primitive = stacks.counted && outermostOf(stacks.nodes);
  const sums = /** @type {Figures} */ (
    Object.fromEntries(FIGURES.map((name) => [name, new Float64Array(count)]))
  );
  const onStackUntil = new Int32Array(count);
  for (let place = 1; place < order.length; place++) {
    const node = order[place];
    const key = keys[node];
    if (key >= 0 && samples[node] > 0) {
      sums.self[key] += self[node];
      if (primitive) {
        sums.calls[key] += calls[node];
        sums.primitive_calls[key] += primitive[node] * calls[node];
      }
      if (onStackUntil[key] <= place) {
        onStackUntil[key] = place + size[node];
        sums.total[key] += total[node];
      }
    }
  }
  const present = [];
  for (let fn = 0; fn < count; fn++) {
    sums.fn[fn] = fn;
    if (onStackUntil[fn] > 0) {
      present.push(fn);
    }
  }
  if (!stacks.counted) {
    sums.calls.fill(NaN);
    sums.primitive_calls.fill(NaN);
  }
  sums.estimated.fill(Number(stacks.estimated));
  sums.self_estimated.fill(Number(stacks.selfEstimated));
  return pickRows(sums, present);
}

/**
 * @param {CostedTree} tree
 * @param {number} count of functions
 */
export function functionsIn(tree, count) {
  return sumBy(tree, count, tree.stacks.nodes.fn);
}

/**
 * The part of a callee's figures that arose under each caller.
 * @param {CostedTree} tree
 * @param {number} count of functions
 * @param {number} subject
 * @param {"caller" | "callee"} role of the functions to list
 */
export function neighboursIn(tree, count, subject, role) {
  const { fn, parent, count: nodes } = tree.stacks.nodes;
  const [keys, listsCallers] = [new Int32Array(nodes).fill(-1), role === "caller"];
  for (let node = 1; node < nodes; node++) {
    if (fn[listsCallers ? node : parent[node]] === subject) {
      keys[node] = fn[listsCallers ? parent[node] : node];
    }
  }
  return sumBy(tree, count, keys);
}

/**
 * The lines of one file that have a cost, and the calls from them.
 * @param {CostedTree} tree
 * @param {string[]} fileOf each function
 * @param {string} path
 * @returns {import("./types.js").Line[]}
 */
export function linesIn({ stacks, costs, total, calls, samples }, fileOf, path) {
  const { nodes, counted, estimated } = stacks;
  const wanted = stacks.files.indexOf(path);
  /** @type {Map<string, import("./types.js").Line & { onStackUntil: number }>} */
  const rows = new Map();
  /** @param {number[]} key a function, its line, and the callee or -1 */
  function rowFor(...key) {
    const [fn, line, callee] = key;
    const known = callee >= 0 && counted ? 0 : NaN;
    const blank = { self: 0, total: 0, calls: known, estimated, onStackUntil: 0 };
    const row = rows.get(key.join()) ?? { fn, line, callee, ...blank };
    rows.set(key.join(), row);
    return row;
  }
  const inFile = [...stacks.node.keys()].filter(
    (sample) => stacks.file[sample] === wanted && stacks.parts[sample] & COST,
  );
  const samplesAt = groupedBy(inFile, (sample) => stacks.node[sample]);
  /** By node, the nearest of its callers that has a line. */
  const placedCaller = new Int32Array(nodes.count);
  /**
   * As in the core: a function with no source, such as a C function under Lua, may have its cost on
   * the line that called it. That line has one row, which is its own function's.
   * @type {(node: number, line: number) => number}
   */
  function ownerOf(node, line) {
    const [fn, at] = [nodes.fn[node], placedCaller[node]];
    const isSame = nodes.line[at] === line && nodes.file[at] === wanted;
    return !fileOf[fn] && isSame && fileOf[nodes.fn[at]] === path ? nodes.fn[at] : fn;
  }
  const { order, size } = walkOf(nodes);
  for (let place = 1; place < order.length; place++) {
    const node = order[place];
    const caller = nodes.parent[node];
    placedCaller[node] = nodes.line[caller] > 0 ? caller : placedCaller[caller];
    const isCall = nodes.file[caller] === wanted && samples[node] > 0;
    for (const callee of isCall ? [-1, nodes.fn[node]] : []) {
      const row = rowFor(nodes.fn[caller], nodes.line[caller], callee);
      row.calls += calls[node];
      if (row.onStackUntil <= place) {
        row.onStackUntil = place + size[node];
        row.total += total[node];
      }
    }
    for (const sample of samplesAt.get(node) ?? []) {
      const row = rowFor(ownerOf(node, stacks.line[sample]), stacks.line[sample], -1);
      row.self += costs[sample];
      row.total += row.onStackUntil <= place ? costs[sample] : 0;
    }
  }
  return [...rows.values()];
}

/**
 * The cost of each value of a label, the largest first. Cost without the label is under undefined.
 * @param {Stacks} stacks
 * @param {number} column
 * @param {string} key
 */
export function labelCosts({ labels, labelSets, parts, costs }, column, key) {
  /** @type {Map<number, number>} */
  const bySet = new Map();
  labels.forEach((set, sample) => {
    bySet.set(set, (bySet.get(set) ?? 0) + (parts[sample] & COST ? costs[column][sample] : 0));
  });
  /** @type {Map<string | undefined, number>} */
  const byValue = new Map();
  for (const [set, cost] of bySet) {
    const value = labelSets[set].get(key);
    byValue.set(value, (byValue.get(value) ?? 0) + cost);
  }
  return [...byValue].map(([value, cost]) => ({ value, cost })).sort((a, b) => b.cost - a.cost);
}

/**
 * The cost of the stacks that have a marked function.
 * @param {CostedTree} tree
 * @param {Uint8Array} marks
 */
export function costUnder({ stacks: { nodes }, self }, marks) {
  const isUnder = new Uint8Array(nodes.count);
  let sum = 0;
  for (let node = 1; node < nodes.count; node++) {
    isUnder[node] = isUnder[nodes.parent[node]] | marks[nodes.fn[node]];
    sum += isUnder[node] * self[node];
  }
  return sum;
}
