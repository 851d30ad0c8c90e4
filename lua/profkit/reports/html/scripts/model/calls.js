// Single calls. Each is held as a sample that falls when the call starts, so the filters apply as they are.

import { apply } from "./filters.js";
import { groupedBy, sumOf } from "./lists.js";
import { lazy, memoByValue } from "./memo.js";
import { CALLS, COST } from "./types.js";
import { unpackLabelSets, unpackNodes } from "./unpack.js";

/**
 * @typedef {import("./blobs.js").Packed} Packed
 * @typedef {import("./blobs.js").Slice} Slice
 *
 * As calls.lua writes it.
 * @typedef {object} PackedCalls
 * @property {number} count of all the profile's
 * @property {boolean} is_estimate the load dropped the shortest
 * @property {boolean} has_arguments whether or not they are in the page
 * @property {Slice} [arguments]
 * @property {Packed} nodes
 * @property {Packed} longest the longest first
 * @property {Slice} label_sets
 * @property {Packed} [latency] of them all, if `longest` lacks some
 *
 * @typedef {Record<"fn" | "calls" | "total" | "p50" | "p90" | "p99" | "max", Float64Array>} Latency
 * @typedef {ReturnType<ReturnType<typeof openCalls>["under"]>} Calls
 */

/**
 * Percentiles are by nearest rank.
 * @param {number[]} kept calls, the longest first
 * @param {(call: number) => number} fnOf
 * @param {Float64Array} duration
 * @returns {Latency}
 */
function latencyOf(kept, fnOf, duration) {
  const byFunction = groupedBy(kept, fnOf);
  const durations = [...byFunction.values()].map((calls) => calls.map((call) => duration[call]));
  /** @param {(list: number[]) => number} figure */
  const column = (figure) => Float64Array.from(durations, figure);
  /** @param {number} percent */
  const ranked = (percent) =>
    column((list) => list[list.length - Math.ceil((list.length * percent) / 100)]);
  return {
    fn: Float64Array.from(byFunction.keys()),
    calls: column((list) => list.length),
    total: column(sumOf),
    p50: ranked(50),
    p90: ranked(90),
    p99: ranked(99),
    max: ranked(100),
  };
}

/**
 * @param {import("./blobs.js").Blobs} blobs
 * @param {Packed} packed
 * @returns {Latency}
 */
function unpackLatency(blobs, packed) {
  const [fn, calls, total, p50, p90, p99, max] = "fn calls total p50 p90 p99 max"
    .split(" ")
    .map((name) => blobs.column(packed, name));
  return { fn: fn.map((number) => number - 1), calls, total, p50, p90, p99, max };
}

/**
 * @param {import("./blobs.js").Blobs} blobs
 * @param {PackedCalls} packed
 * @param {import("./filters.js").Context} context
 * @param {Map<string, string>[]} otherSets the labels of the profile's costs
 */
export function openCalls(blobs, packed, context, otherSets) {
  const { count } = packed.longest;
  const [time, duration, node, labels] = ["time", "duration", "node", "labels"].map((name) =>
    blobs.column(packed.longest, name),
  );
  const [zeros, ones] = [new Float64Array(count), new Float64Array(count).fill(1)];
  const sample = zeros.map((_, call) => call);
  /** @type {import("./types.js").Stacks} */
  const all = {
    nodes: unpackNodes(blobs, packed.nodes, context.functions.merged),
    node: new Int32Array(node),
    line: new Int32Array(count),
    file: new Int32Array(count),
    labels: new Int32Array(labels),
    parts: new Uint8Array(count).fill(COST | CALLS),
    calls: ones,
    costs: [ones],
    events: { count, time, duration: zeros, sample, metric: ones, amount: ones, merged: zeros },
    range: { from: 0, to: Infinity },
    files: [],
    // A label that no call has still means something if some cost has it.
    labelSets: [...unpackLabelSets(blobs, packed.label_sets), ...otherSets],
    counted: true,
    estimated: false,
    selfEstimated: false,
  };

  /** @param {import("./types.js").Filter[]} filters that the profile has accepted */
  function under(filters) {
    const stacks = filters.reduce((left, filter) => apply(left, filter, context), all);
    // With both parts, its stack has passed and its own frame has stayed.
    const list = [...sample].filter((call) => stacks.parts[call] === (COST | CALLS));
    /** @param {number} call */
    const fnOf = (call) => stacks.nodes.fn[stacks.node[call]];
    const whole = filters.length === 0 ? packed.latency : undefined;
    return {
      stacks,
      /** The longest first. */
      list,
      fnOf,
      latency: lazy(() => (whole ? unpackLatency(blobs, whole) : latencyOf(list, fnOf, duration))),
      /** The latency leaves out some short calls. */
      isEstimate: packed.is_estimate || (packed.latency !== undefined && !whole),
    };
  }

  return {
    time,
    duration,
    arguments: packed.arguments ? blobs.lines(packed.arguments) : [],
    /** @param {number} call */
    labelsOf: (call) => all.labelSets[labels[call]],
    under: memoByValue(under, 2),
  };
}
