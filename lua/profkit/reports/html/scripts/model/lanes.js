// The flame chart: each thread's stacks in the order of time.

import { depthsOf } from "./nodes.js";
import { amountWithin } from "./time.js";
import { COST } from "./types.js";

/**
 * Intervals in order, which do not overlap or leave the range. Each has the node of its stack, and a cost.
 * @typedef {object} Lane
 * @property {string} title
 * @property {number} depth of its deepest stack
 * @property {number} sum of its costs
 * @property {number[]} start
 * @property {number[]} end
 * @property {number[]} node
 * @property {number[]} cost
 * @property {number[]} fresh the level from which its frames are new calls, even if the last had the same
 * @property {boolean[]} isMoment its cost is all at its start, however long it is drawn
 *
 * A function on the stack without a break, from interval `first` to interval `last`.
 * @typedef {{ fn: number, level: number, first: number, last: number }} Span
 */

/** A sample is drawn up to the next, unless that is so many times its usual length away. */
const IDLE_GAPS = 2.5;

/**
 * Puts a thread's events in order, and gives the time at which each is drawn to end.
 * @param {import("./types.js").Events} events
 * @param {number[]} list
 * @param {number} nanoseconds in one unit of cost, or 0
 */
function endsOf({ time, duration, amount }, list, nanoseconds) {
  list.sort((a, b) => time[a] - time[b]);
  const gaps = list.slice(1).map((event, i) => time[event] - time[list[i]]);
  const positive = new Float64Array(gaps.filter((gap) => gap > 0)).sort();
  const usual = positive[positive.length >> 1] ?? 1;
  return list.map((event, i) => {
    const gap = gaps[i] ?? Infinity;
    const least = Math.max(usual, amount[event] * nanoseconds);
    return time[event] + Math.min(duration[event] || (gap <= least * IDLE_GAPS ? gap : least), gap);
  });
}

/**
 * The title of the lane for a set of labels.
 * @param {Map<string, string>} set
 */
export function laneTitle(set) {
  const names = new Set(["process", "thread", "tid"].map((key) => set.get(key)).filter(Boolean));
  return [...names].join(" · ");
}

/**
 * Each thread's events in one metric. No filter changes them.
 * @param {import("./types.js").Stacks} stacks
 * @param {number} column the metric's place in `costs`
 * @param {number} nanoseconds in one unit of cost, or 0: a sample of time lasts at least its cost
 */
export function threadsOf({ events, labels, labelSets }, column, nanoseconds) {
  const titles = labelSets.map(laneTitle);
  const byTitle = new Map(titles.map((title) => [title, /** @type {number[]} */ ([])]));
  const bySet = titles.map((title) => byTitle.get(title));
  for (let event = 0; event < events.count; event++) {
    if (events.metric[event] === column + 1) {
      bySet[labels[events.sample[event]]]?.push(event);
    }
  }
  return [...byTitle].map(([title, list]) => ({
    title,
    list,
    ends: endsOf(events, list, nanoseconds),
  }));
}

/**
 * @param {import("./types.js").Stacks} stacks
 * @param {ReturnType<typeof threadsOf>[number]} thread
 */
function laneOf(stacks, { title, list, ends }) {
  const { time, duration, sample } = stacks.events;
  const { from, to } = stacks.range;
  const depths = depthsOf(stacks.nodes);
  /** @type {Lane} */
  const lane = {
    title,
    depth: 0,
    sum: 0,
    start: [],
    end: [],
    node: [],
    cost: [],
    fresh: [],
    isMoment: [],
  };
  list.forEach((event, i) => {
    const amount = amountWithin(stacks.events, event, from, to);
    if (stacks.parts[sample[event]] & COST && !Number.isNaN(amount)) {
      const node = stacks.node[sample[event]];
      lane.start.push(Math.max(time[event], from));
      lane.end.push(Math.min(Math.max(ends[i], from), to));
      lane.node.push(node);
      lane.cost.push(amount);
      lane.fresh.push(Infinity);
      lane.isMoment.push(duration[event] === 0);
      lane.sum += amount;
      lane.depth = Math.max(lane.depth, depths[node]);
    }
  });
  return lane;
}

/**
 * A lane for each thread that has a cost, the costliest first.
 * @param {import("./types.js").Stacks} stacks
 * @param {ReturnType<typeof threadsOf>} threads
 */
export function lanesOf(stacks, threads) {
  return threads
    .map((thread) => laneOf(stacks, thread))
    .filter((lane) => lane.depth > 0)
    .sort((a, b) => b.sum - a.sum);
}

/**
 * The first interval that ends after a time.
 * @param {Lane} lane
 * @param {number} time
 */
export function intervalAfter({ end }, time) {
  let [low, high] = [0, end.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = end[middle] > time ? [low, middle] : [middle + 1, high];
  }
  return low;
}

/**
 * Where a single call starts in the lanes, if it is among their frames: an async one is not.
 * @param {import("./types.js").Nodes} nodes
 * @param {Lane | undefined} lane
 * @param {{ time: number, fn: number, level: number }} call
 * @returns {number} the interval, or -1
 */
export function startOfCall(nodes, lane, { time, fn, level }) {
  const at = lane ? intervalAfter(lane, time) : -1;
  let node = lane?.start[at] === time ? lane.node[at] : 0;
  for (const depths = depthsOf(nodes); depths[node] > level + 1;) {
    node = nodes.parent[node];
  }
  return depthsOf(nodes)[node] === level + 1 && nodes.fn[node] === fn ? at : -1;
}

/**
 * Where a range must start to keep what the chart shows between two times. That is `from`, unless
 * the chart shows only the tails of samples: then it is the latest of those samples.
 * @param {Lane[]} lanes
 * @param {number} from
 * @param {number} to
 */
export function startToKeep(lanes, from, to) {
  const starts = lanes.flatMap((lane) => {
    const at = intervalAfter(lane, from);
    const isTail = lane.isMoment[at] && !(lane.start[at + 1] < to);
    return lane.start[at] < to ? [isTail ? Math.min(lane.start[at], from) : from] : [];
  });
  return starts.reduce((latest, start) => Math.max(latest, start), starts[0] ?? from);
}

/**
 * The functions of a stack, root first.
 * @param {import("./types.js").Nodes} nodes
 * @param {number} node
 */
export function pathOf({ parent, fn }, node) {
  const path = [];
  for (; node !== 0; node = parent[node]) {
    path.push(fn[node]);
  }
  return path.reverse();
}

/**
 * Visits the spans to draw between two times. Of the intervals in one `step`, only one is looked at.
 * @param {import("./types.js").Nodes} nodes
 * @param {Lane} lane
 * @param {{ from: number, to: number, step: number }} window
 * @param {(fn: number, level: number, start: number, end: number) => void} visit
 */
export function eachSpan(nodes, lane, { from, to, step }, visit) {
  /** @type {{ fn: number, start: number }[]} */
  const open = [];
  let reached = from;
  /** @param {number} kept */
  function closeTo(kept) {
    open.splice(kept).forEach(({ fn, start }, i) => visit(fn, kept + i, start, reached));
  }
  let at = intervalAfter(lane, from);
  for (let seen = at; lane.start[at] < to;) {
    let sharable = open.length;
    for (; seen <= at; seen++) {
      sharable = Math.min(sharable, lane.fresh[seen]);
    }
    const path = pathOf(nodes, lane.node[at]);
    const start = Math.max(lane.start[at], reached);
    let shared = 0;
    while (start === reached && shared < sharable && open[shared].fn === path[shared]) {
      shared++;
    }
    closeTo(shared);
    path.slice(shared).forEach((fn) => open.push({ fn, start }));
    reached = Math.max(lane.end[at], start + step);
    at = intervalAfter(lane, reached);
  }
  closeTo(0);
}

/**
 * The span at a level of one interval, if its stack is that deep.
 * @param {import("./types.js").Nodes} nodes
 * @param {Lane} lane
 * @param {number} at
 * @param {number} level
 * @returns {Span | undefined}
 */
export function spanAt(nodes, lane, at, level) {
  const path = pathOf(nodes, lane.node[at] ?? 0).slice(0, level + 1);
  if (path.length <= level) {
    return undefined;
  }
  /** @param {number} other */
  function continues(other) {
    const its = pathOf(nodes, lane.node[other]);
    return path.every((fn, i) => its[i] === fn);
  }
  /** @param {number} next an interval that may follow the one before with no gap and no new call */
  const isUnbroken = (next) => lane.end[next - 1] === lane.start[next] && lane.fresh[next] > level;
  let [first, last] = [at, at];
  while (isUnbroken(first) && continues(first - 1)) {
    first--;
  }
  while (isUnbroken(last + 1) && continues(last + 1)) {
    last++;
  }
  return { fn: path[level], level, first, last };
}

/**
 * The outermost spans of the marked functions, in order.
 * @param {import("./types.js").Nodes} nodes
 * @param {Lane[]} lanes
 * @param {Uint8Array} marks
 */
export function spansWith(nodes, lanes, marks) {
  const depths = depthsOf(nodes);
  const outermost = new Int32Array(nodes.count);
  for (let node = 1; node < nodes.count; node++) {
    outermost[node] = outermost[nodes.parent[node]] || marks[nodes.fn[node]] * node;
  }
  /** @type {(Span & { lane: number })[]} */
  const spans = [];
  lanes.forEach(({ node: nodeOf, start, end, fresh }, lane) =>
    nodeOf.forEach((leaf, at) => {
      const node = outermost[leaf];
      const goesOn = end[at - 1] === start[at] && fresh[at] >= depths[node];
      if (node !== 0 && node === outermost[nodeOf[at - 1]] && goesOn) {
        spans[spans.length - 1].last = at;
      } else if (node !== 0) {
        spans.push({ fn: nodes.fn[node], level: depths[node] - 1, first: at, last: at, lane });
      }
    }),
  );
  return spans.sort((a, b) => lanes[a.lane].start[a.first] - lanes[b.lane].start[b.first]);
}
