// A level in the strip of activity: how much each function holds, stacked, over the whole run.

import { colour } from "./canvas.js";
import { h, swatch } from "./dom.js";
import { withoutRange } from "./model/filters.js";
import { attached } from "./model/memo.js";
import { activity, peaksOf } from "./model/time.js";
import { functions, model, profile } from "./profile.js";
import { link } from "./state.js";
import { cost, plural, signed } from "./units.js";

/** @typedef {import("./state.js").State} State */

const MOST_BANDS = 6;

/** The functions that held the most, and then the others as one. */
const bandsOf = attached((/** @type {import("./model/figures.js").CostedTree} */ tree) => {
  const { nodes, node } = tree.stacks;
  const fns = peaksOf(tree.stacks, tree.column).map(({ fn }) => fn);
  const others = fns.length > MOST_BANDS ? fns.splice(MOST_BANDS - 1) : [];
  const bands = fns.map((fn, i) => ({ fn, title: functions.name[fn], paint: `hue${i + 1}` }));
  if (others.length > 0) {
    bands.push({ fn: -1, title: plural(others.length, "other"), paint: "plain" });
  }
  /** @param {number} fn */
  const bandFor = (fn) => (fns.includes(fn) ? fns.indexOf(fn) : bands.length - 1);
  return { bands, bandFor, seriesOf: (/** @type {number} */ at) => bandFor(nodes.fn[node[at]]) };
});

/**
 * The level that goes with the metric on show, if there is one. A range does not change it.
 * @param {State} state
 */
export function levelOf({ answer, filters }) {
  const { name, timed = name } = answer.metric;
  const metric = profile.metrics.findIndex((it) => it.name === timed && it.level);
  const tree = metric >= 0 ? model.ask(metric, withoutRange(filters)).merged() : undefined;
  return tree && { metric, tree, ...bandsOf(tree) };
}

/** @typedef {NonNullable<ReturnType<typeof levelOf>>} Level */

/**
 * Each band's name, with what it holds at the end or what it gained in the range. The top one is first.
 * @param {State} state
 * @param {Level} level
 */
export function levelNames({ filters }, { metric, bands, bandFor }) {
  const answer = model.ask(metric, filters);
  const [tree, sums] = [answer.merged(), bands.map(() => 0)];
  tree?.self.forEach((self, node) => self && (sums[bandFor(tree.stacks.nodes.fn[node])] += self));
  const hasRange = filters.some(({ name }) => name === "between");
  const names = bands.map(({ fn, title, paint }, band) => {
    const figure = (hasRange ? signed : cost)(sums[band], answer.metric.unit);
    const about = `${title}: ${figure} ${hasRange ? "in the range" : "at the end"}`;
    const attributes = { class: "lane", title: about };
    const content = [swatch(paint), h("span", {}, title), h("small", {}, figure)];
    return fn < 0 ? h("div", attributes, ...content) : link({ fn }, attributes, ...content);
  });
  return names.reverse();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Level} level
 * @returns {string} the height of the drawing, in words
 */
export function paintLevel(canvas, { metric, tree, bands, seriesOf }) {
  const { width, height } = canvas;
  const duration = profile.time?.duration ?? 0;
  const sizes = { series: bands.length, buckets: width || 1, duration, nanoseconds: 0 };
  const tops = activity(tree.stacks, tree.column, seriesOf, sizes);
  tops.forEach((top, band) => {
    let level = 0;
    top.forEach((change, x) => {
      level += change;
      top[x] = Math.max(level, 0) + (tops[band - 1]?.[x] ?? 0);
    });
  });
  const most = Math.max(0, ...(tops.at(-1) ?? []));
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  for (let band = bands.length - 1; band >= 0; band--) {
    pen.fillStyle = colour(bands[band].paint);
    tops[band].forEach((top, x) => pen.fillRect(x, height, 1, (-top / most) * height));
  }
  const { name, unit } = profile.metrics[metric];
  return `${name}, up to about ${cost(Math.round(most), unit)}`;
}
