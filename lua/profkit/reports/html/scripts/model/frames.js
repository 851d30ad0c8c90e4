// The frames of a flame graph, and where they lie. A frame is its index in preorder, widest child
// first; 0 is the root. A stack is as wide as the size of its cost, on the costlier side if there
// are two, so that nothing cancels out.

import { ascending, sumOf } from "./lists.js";
import { NodeBuilder, depthsOf, rollUp } from "./nodes.js";

/**
 * A tree with the costs of the stacks that end at each node.
 * @typedef {object} Weighted
 * @property {import("./types.js").Nodes} nodes
 * @property {Float64Array} self
 * @property {Float64Array} base
 * @property {Float64Array} width
 *
 * @typedef {ReturnType<typeof layOut>} Frames
 */

export const INVERTED_DEPTH = 500;
/** An inverted tree can be as large as all the stacks written out. Past these, it is pruned. */
const WHOLE_FRAMES = 250000;
const INVERTED_FRAMES = 62500;
const THRESHOLDS = [0, 0.01, 0.1, 1];

/**
 * The least and the largest of 0 and some values. A loop is several times as quick as `some`.
 * @param {Float64Array | Int32Array} values
 */
function boundsOf(values) {
  let least = 0;
  let most = 0;
  for (let i = 0; i < values.length; i++) {
    least = Math.min(least, values[i]);
    most = Math.max(most, values[i]);
  }
  return { least, most };
}

/**
 * One node for each path of functions on either side, whatever lines the calls were made from.
 * @param {import("./figures.js").CostedTree[]} sides the new one, and perhaps a base
 * @returns {Weighted}
 */
function overlay(sides) {
  if (sides.length === 1 && boundsOf(sides[0].stacks.nodes.line).most === 0) {
    const { stacks, self } = sides[0];
    return {
      nodes: stacks.nodes,
      self,
      base: new Float64Array(self.length),
      width: boundsOf(self).least < 0 ? self.map(Math.abs) : self,
    };
  }
  const room = sides.reduce((sum, side) => sum + side.self.length, 0);
  const tree = new NodeBuilder(room);
  const [self, base, width] = [0, 0, 0].map(() => new Float64Array(room + 1));
  sides.forEach((side, isBase) => {
    const { count, parent, fn } = side.stacks.nodes;
    const [placed, sums] = [new Int32Array(count), isBase ? base : self];
    for (let node = 1; node < count; node++) {
      placed[node] = tree.add(placed[parent[node]], fn[node]);
      sums[placed[node]] += side.self[node];
    }
  });
  for (let node = 1; node < tree.count; node++) {
    width[node] = Math.max(Math.abs(self[node]), Math.abs(base[node]));
  }
  return { nodes: tree.finish(), self, base, width };
}

/**
 * Climbs all stacks a level at a time, and stops each where its frame is narrower than `least`.
 * @param {Weighted} from
 * @param {number} least
 * @param {number} room for frames
 * @returns {Weighted | undefined} nothing if there is not enough room
 */
function climb(from, least, room) {
  const { count, parent, fn } = from.nodes;
  const tree = new NodeBuilder(room + count);
  const [self, base, width, arrived] = [0, 0, 0, 0].map(() => new Float64Array(room + count + 1));
  const reached = Int32Array.from({ length: count }, (_, node) => node);
  let climbers = reached.filter((node) => from.width[node]);
  const frameOf = new Int32Array(count);
  for (let depth = 1; climbers.length > 0; depth++) {
    if (tree.count > room) {
      return undefined;
    }
    for (const leaf of climbers) {
      frameOf[leaf] = tree.add(frameOf[leaf], fn[reached[leaf]]);
      arrived[frameOf[leaf]] += from.width[leaf];
      reached[leaf] = parent[reached[leaf]];
    }
    climbers = climbers.filter((leaf) => {
      const frame = frameOf[leaf];
      if (reached[leaf] !== 0 && arrived[frame] >= least && depth <= INVERTED_DEPTH) {
        return true;
      }
      self[frame] += from.self[leaf];
      base[frame] += from.base[leaf];
      width[frame] += from.width[leaf];
      return false;
    });
  }
  return { nodes: tree.finish(), self, base, width };
}

/**
 * Each node's children that are drawn, as a list: widest first, then by cost, and then by name.
 * Links number the frames in this order, so it must stay.
 * @param {import("./types.js").Nodes} nodes
 * @param {{ width: Float64Array, total: Float64Array }} sums
 * @param {(node: number) => boolean} isDrawn
 * @param {string[]} names
 */
function sortedLinks({ count, parent, fn }, { width, total }, isDrawn, names) {
  const [first, next] = [new Int32Array(count), new Int32Array(count)];
  for (let node = count - 1; node > 0; node--) {
    if (isDrawn(node)) {
      next[node] = first[parent[node]];
      first[parent[node]] = node;
    }
  }
  /** @type {(a: number, b: number) => number} */
  const widestFirst = (a, b) =>
    width[b] - width[a] || total[b] - total[a] || ascending(names[fn[a]], names[fn[b]]);
  for (let node = 0; node < count; node++) {
    if (next[first[node]] !== 0) {
      const children = [];
      for (let child = first[node]; child !== 0; child = next[child]) {
        children.push(child);
      }
      children.sort(widestFirst);
      first[node] = children[0];
      for (let i = 0; i < children.length; i++) {
        next[children[i]] = children[i + 1] ?? 0;
      }
    }
  }
  return { first, next };
}

/**
 * @param {Weighted} weighted
 * @param {string[]} names
 * @param {{ threshold: number, deepest: number }} limits the first in percent
 */
function layOut({ nodes, ...own }, names, limits) {
  const [totals, bases, widths] = [own.self, own.base, own.width].map((costs) =>
    rollUp(nodes, costs.slice()),
  );
  const least = Math.max((widths[0] * limits.threshold) / 100, Number.MIN_VALUE);
  const depths = depthsOf(nodes);
  /** @param {number} node */
  const isDrawn = (node) => widths[node] >= least && depths[node] <= limits.deepest;
  const { first, next } = sortedLinks(nodes, { width: widths, total: totals }, isDrawn, names);
  const [fn, depth, parent, end, deepest] = [0, 0, 0, 0, 0].map(() => new Int32Array(nodes.count));
  const [self, total, base, width, left, free] = [0, 0, 0, 0, 0, 0].map(
    () => new Float64Array(nodes.count),
  );
  const frameOf = new Int32Array(nodes.count);
  const pending = [0];
  let count = 0;
  for (let node; (node = pending.pop()) !== undefined; count++) {
    const above = node === 0 ? -1 : frameOf[nodes.parent[node]];
    frameOf[node] = count;
    parent[count] = above;
    fn[count] = nodes.fn[node];
    depth[count] = deepest[count] = depths[node];
    self[count] = own.self[node];
    total[count] = totals[node];
    base[count] = bases[node];
    width[count] = widths[node];
    end[count] = count + 1;
    if (node !== 0) {
      left[count] = free[count] = free[above];
      free[above] += widths[node];
    }
    if (next[node] !== 0) {
      pending.push(next[node]);
    }
    if (first[node] !== 0) {
      pending.push(first[node]);
    }
  }
  for (let frame = count - 1; frame > 0; frame--) {
    end[parent[frame]] = Math.max(end[parent[frame]], end[frame]);
    deepest[parent[frame]] = Math.max(deepest[parent[frame]], deepest[frame]);
  }
  return {
    ...{ count, fn: fn.subarray(0, count), depth, parent, end, deepest },
    ...{ self, total, base, width, left },
    threshold: limits.threshold,
    isTooDeep:
      limits.deepest < Infinity &&
      depths.some((level, node) => level > limits.deepest && widths[node] >= least),
    isSigned: boundsOf(own.self).least < 0 || boundsOf(own.base).least < 0,
  };
}

/**
 * @param {import("./figures.js").CostedTree[]} sides
 * @param {string[]} names
 * @param {boolean} inverted
 * @returns {Frames}
 */
export function framesOf(sides, names, inverted) {
  const whole = overlay(sides);
  if (!inverted) {
    return layOut(whole, names, { threshold: 0, deepest: Infinity });
  }
  const depths = depthsOf(whole.nodes);
  const spelledOut = depths.reduce((sum, depth, node) => sum + (whole.width[node] ? depth : 0), 0);
  const span = sumOf(whole.width);
  let room = Math.min(spelledOut + 1, WHOLE_FRAMES);
  for (let step = spelledOut > WHOLE_FRAMES ? 1 : 0; ; room *= 2) {
    const threshold = THRESHOLDS[step];
    const tree = climb(whole, (span * threshold) / 100, room);
    const frames = tree && layOut(tree, names, { threshold, deepest: INVERTED_DEPTH });
    if (frames && (frames.count <= INVERTED_FRAMES + 1 || ++step === THRESHOLDS.length)) {
      return frames;
    }
  }
}

/**
 * The frame at a depth and a share of the way across, when `zoom` fills the width; or -1.
 * @param {Frames} frames
 * @param {number} zoom
 * @param {number} depth
 * @param {number} across from 0 to 1
 */
export function frameAt(frames, zoom, depth, across) {
  const point = frames.left[zoom] + across * frames.width[zoom];
  let frame = zoom;
  while (frame > 0 && frames.depth[frame] > depth) {
    frame = frames.parent[frame];
  }
  while (frames.depth[frame] < depth) {
    let child = frame + 1;
    while (child < frames.end[frame] && frames.left[child] + frames.width[child] <= point) {
      child = frames.end[child];
    }
    if (child >= frames.end[frame]) {
      return -1;
    }
    frame = child;
  }
  return frame;
}

/**
 * The frame that an arrow key leads to, or the same one if there is none.
 * @param {Frames} frames
 * @param {number} zoom
 * @param {number} frame
 * @param {string} key
 */
export function stepFrom({ parent, end, depth }, zoom, frame, key) {
  if (key === "ArrowUp") {
    return Math.max(parent[frame], 0);
  } else if (key === "ArrowDown") {
    let next = frame < zoom ? zoom : frame + 1;
    while (frame < zoom && parent[next] !== frame) {
      next = parent[next];
    }
    return next < end[frame] ? next : frame;
  }
  const step = key === "ArrowLeft" ? -1 : 1;
  for (let next = frame + step; frame > zoom && next > zoom && next < end[zoom]; next += step) {
    if (depth[next] === depth[frame]) {
      return next;
    }
  }
  return frame;
}

/**
 * The frames of some functions, the widest first.
 * @param {Frames} frames
 * @param {(fn: number) => unknown} isWanted
 */
export function framesWith({ count, fn, width }, isWanted) {
  const found = [];
  for (let frame = 1; frame < count; frame++) {
    if (isWanted(fn[frame])) {
      found.push(frame);
    }
  }
  return found.sort((a, b) => width[b] - width[a]);
}
