// When cost arose: ranges of time, and sums over them.

import { CALLS, COST } from "./types.js";

/** @typedef {import("./types.js").Stacks} Stacks */

/** @type {Map<string, number>} */
const NANOSECONDS = new Map(
  Object.entries({ ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9, min: 6e10, h: 3.6e12 }),
);

/**
 * The argument of `between`, such as `1.5s..3s` or `..40%`.
 * @param {string} text
 * @param {number} duration
 */
export function parseRange(text, duration) {
  const bounds = text.split("..").map((bound, isEnd) => {
    const [, numeral, unit] = /^ *(?:(\d+(?:\.\d+)?|\.\d+) *([^ .]*))? *$/.exec(bound) ?? ["", "?"];
    if (numeral === undefined) {
      return isEnd ? Infinity : 0;
    }
    const amount = Number(numeral);
    if (unit === "%") {
      return amount >= 100 ? Infinity : Math.round(amount * (duration / 100));
    }
    return amount === 0 ? 0 : Math.round(amount * (NANOSECONDS.get(unit ?? "") ?? NaN));
  });
  const [from, to] = bounds;
  if (bounds.length !== 2 || !(from <= to)) {
    throw new Error(`expected a range such as 1.5s..3s, not ${text}`);
  }
  return { from, to };
}

/**
 * A time as `between` takes it, rounded to the power of ten that is at most `precision` ns.
 * @param {number} time
 * @param {number} precision
 */
export function spellTime(time, precision) {
  const digits = Math.max(Math.floor(Math.log10(precision)), 0);
  const rounded = Math.round(time / 10 ** digits) * 10 ** digits;
  const power = Math.min(Math.max(Math.floor(Math.log10(rounded) / 3), 0), 3);
  return `${rounded / 1000 ** power}${["ns", "us", "ms", "s"][power]}`;
}

/**
 * The part of an interval's amount that arose in its first `elapsed` ns. A whole one stays whole.
 * @param {number} amount
 * @param {number} elapsed
 * @param {number} duration
 */
function amountBefore(amount, elapsed, duration) {
  const part = elapsed >= duration ? amount : (amount * Math.max(elapsed, 0)) / duration;
  return Number.isInteger(amount) ? Math.sign(part) * Math.round(Math.abs(part)) : part;
}

/**
 * An event's amount within a range, or NaN if it lies outside.
 * @param {import("./types.js").Events} events
 * @param {number} event
 * @param {number} from
 * @param {number} to
 */
export function amountWithin({ time, duration, amount }, event, from, to) {
  const start = time[event];
  const length = duration[event];
  if (start >= from && start < to && start + length <= to) {
    return amount[event];
  } else if (Math.max(start, from) >= Math.min(start + length, to)) {
    return NaN;
  }
  return (
    amountBefore(amount[event], to - start, length) -
    amountBefore(amount[event], from - start, length)
  );
}

/**
 * The samples as they are within a range.
 * @param {Stacks} stacks
 * @param {{ from: number, to: number }} wanted
 * @returns {Stacks}
 */
export function clip(stacks, wanted) {
  const { events, parts } = stacks;
  const from = Math.max(stacks.range.from, wanted.from);
  const to = Math.min(stacks.range.to, wanted.to);
  const node = new Int32Array(stacks.node.length);
  const sums = [stacks.calls, ...stacks.costs].map(() => new Float64Array(node.length));
  let isEstimate = false;
  for (let event = 0; event < events.count; event++) {
    const sample = events.sample[event];
    const metric = events.metric[event];
    const amount = amountWithin(events, event, from, to);
    if (parts[sample] & (metric === 0 ? CALLS : COST) && !Number.isNaN(amount)) {
      node[sample] = stacks.node[sample];
      sums[metric][sample] += amount;
      isEstimate ||=
        events.merged[event] > 0 &&
        (events.time[event] < from || events.time[event] + events.duration[event] > to);
    }
  }
  return {
    ...stacks,
    node,
    calls: sums[0],
    costs: sums.slice(1),
    range: { from, to },
    estimated: stacks.estimated || isEstimate,
    selfEstimated: stacks.selfEstimated || isEstimate,
  };
}

/**
 * Cost in equal buckets of time, for each of some series. A sample of time is spread over its cost.
 * @param {Stacks} stacks
 * @param {number} column the metric's place in `costs`
 * @param {(sample: number) => number} seriesOf from 0, or -1 for none
 * @param {{ series: number, buckets: number, duration: number, nanoseconds: number }} sizes
 *   the last in one unit of cost, or 0
 */
export function activity(stacks, column, seriesOf, { series, buckets, duration, nanoseconds }) {
  const { events, parts } = stacks;
  const sums = Array.from({ length: series }, () => new Float64Array(buckets));
  const step = (duration + 1) / buckets;
  for (let event = 0; event < events.count; event++) {
    const sample = events.sample[event];
    const sum = sums[seriesOf(sample)];
    if (sum && events.metric[event] === column + 1 && parts[sample] & COST) {
      const start = events.time[event];
      const length = events.duration[event] || Math.max(events.amount[event] * nanoseconds, 0);
      const last = Math.min(Math.floor((start + length) / step), buckets - 1);
      for (let bucket = Math.floor(start / step); bucket <= last; bucket++) {
        const overlap =
          Math.min(start + length, (bucket + 1) * step) - Math.max(start, bucket * step);
        sum[bucket] += events.amount[event] * (length > 0 ? overlap / length : 1);
      }
    }
  }
  return sums;
}

/**
 * The highest level that each function's self cost reaches, for those that have any: the highest first.
 * @param {Stacks} stacks
 * @param {number} column the place in `costs` of a metric that is a level
 */
export function peaksOf({ events, parts, nodes, node }, column) {
  const own = [...events.time.keys()].filter(
    (event) => events.metric[event] === column + 1 && parts[events.sample[event]] & COST,
  );
  own.sort((a, b) => events.time[a] - events.time[b]);
  /** @type {Map<number, { fn: number, level: number, peak: number }>} */
  const byFunction = new Map();
  for (const event of own) {
    const fn = nodes.fn[node[events.sample[event]]];
    const entry = byFunction.get(fn) ?? { fn, level: 0, peak: 0 };
    entry.level += events.amount[event];
    entry.peak = Math.max(entry.peak, Math.abs(entry.level));
    byFunction.set(fn, entry);
  }
  return [...byFunction.values()].sort((a, b) => b.peak - a.peak);
}
