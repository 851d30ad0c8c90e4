// Trees of call paths: making one, and walking it.

import { attached } from "./memo.js";

/** Makes `Nodes`, in which equal paths are one node. */
export class NodeBuilder {
  count = 1;

  /** @param {number} room the most nodes that will be added */
  constructor(room) {
    this.parent = new Int32Array(room + 1);
    this.fn = new Int32Array(room + 1).fill(-1, 0, 1);
    this.line = new Int32Array(room + 1);
    this.file = new Int32Array(room + 1);
    this.shift = Math.clz32(room + 1) - 1;
    this.slots = new Int32Array(2 ** (32 - this.shift));
  }

  /**
   * @param {number} parent
   * @param {number} fn
   */
  add(parent, fn, line = 0, file = 0) {
    const { slots } = this;
    const hash = Math.imul(Math.imul(parent, 0x2545f491) + fn + (line << 16), 0x9e3779b1);
    const mask = slots.length - 1;
    const stride = (hash >>> this.shift) | 1;
    // The first slot tried is near those of the last few nodes, so it is in the cache: hiding takes a
    // quarter less time.
    let slot = (2 * parent + (hash >>> 27)) & mask;
    for (let node; (node = slots[slot]) !== 0; slot = (slot + stride) & mask) {
      const isSameCall = this.parent[node] === parent && this.fn[node] === fn;
      if (isSameCall && this.line[node] === line && this.file[node] === file) {
        return node;
      }
    }
    const node = (slots[slot] = this.count++);
    this.parent[node] = parent;
    this.fn[node] = fn;
    this.line[node] = line;
    this.file[node] = file;
    return node;
  }

  /** @returns {import("./types.js").Nodes} */
  finish() {
    const { count, parent, fn, line, file } = this;
    return { count, parent, fn, line, file };
  }
}

/**
 * Adds each node's amount to those of its ancestors, in place.
 * @template {Float64Array | Int32Array} Amounts
 * @param {{ count: number, parent: Int32Array }} nodes
 * @param {Amounts} amounts
 */
export function rollUp({ count, parent }, amounts) {
  for (let node = count - 1; node > 0; node--) {
    amounts[parent[node]] += amounts[node];
  }
  return amounts;
}

/** The nodes depth first, and each one's `size`: it and its descendants take so many places. */
export const walkOf = attached((/** @type {import("./types.js").Nodes} */ nodes) => {
  const { count, parent } = nodes;
  const size = rollUp(nodes, new Int32Array(count).fill(1));
  const order = new Int32Array(count);
  const free = new Int32Array(count).fill(1, 0, 1);
  for (let node = 1; node < count; node++) {
    const place = free[parent[node]];
    order[place] = node;
    free[parent[node]] += size[node];
    free[node] = place + 1;
  }
  return { order, size };
});

/** How many frames each node's path has. */
export const depthsOf = attached((/** @type {import("./types.js").Nodes} */ { count, parent }) => {
  const depth = new Int32Array(count);
  for (let node = 1; node < count; node++) {
    depth[node] = depth[parent[node]] + 1;
  }
  return depth;
});

/** For each node, 1 unless its function is already on the stack. */
export const outermostOf = attached((/** @type {import("./types.js").Nodes} */ nodes) => {
  const { order, size } = walkOf(nodes);
  const outermost = new Uint8Array(nodes.count);
  let functions = 0;
  for (let node = 1; node < nodes.count; node++) {
    functions = Math.max(functions, nodes.fn[node] + 1);
  }
  const onStackUntil = new Int32Array(functions);
  for (let place = 1; place < nodes.count; place++) {
    const node = order[place];
    if (onStackUntil[nodes.fn[node]] <= place) {
      onStackUntil[nodes.fn[node]] = place + size[node];
      outermost[node] = 1;
    }
  }
  return outermost;
});
