// Paints the part of a flame chart that is in sight, and finds what is at a point of it.

import { ROW, colour, startDrawing, ticksFor } from "./canvas.js";
import { eachSpan, intervalAfter, spanAt } from "./model/lanes.js";

/** In pixels: the axis above all lanes, and the title above each. */
export const AXIS = 20;
const TITLE = 22;

/**
 * @typedef {import("./model/lanes.js").Lane} Lane
 * @typedef {import("./model/lanes.js").Span & { lane: number }} Spot
 *
 * @typedef {object} Scene
 * @property {import("./model/types.js").Nodes} nodes
 * @property {Lane[]} lanes
 * @property {number[]} tops of each lane's first row, and then where a further one's would be
 * @property {number} from
 * @property {number} to
 * @property {number} selected the function to outline, or -1
 * @property {{ fn: number, start: number, end: number }} [apart] a call that is in no lane
 * @property {Uint8Array} [marks] the functions that the search picks
 * @property {Spot[]} matches their outermost spans
 */

/** @param {Lane[]} lanes */
export function topsOf(lanes) {
  const title = lanes.length > 1 ? TITLE : 2;
  const tops = [AXIS + title];
  lanes.forEach(({ depth }, i) => tops.push(tops[i] + depth * ROW + title));
  return tops;
}

/**
 * @param {Scene} scene
 * @param {number} time
 * @param {number} y from the top of the whole chart
 * @returns {Spot | undefined}
 */
export function spotAt({ nodes, lanes, tops }, time, y) {
  const lane = tops.findIndex((top) => top > y) - 1;
  if (lane < 0) {
    return undefined;
  }
  const at = intervalAfter(lanes[lane], time);
  const level = Math.floor((y - tops[lane]) / ROW);
  const span = lanes[lane].start[at] <= time ? spanAt(nodes, lanes[lane], at, level) : undefined;
  return span && { ...span, lane };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {number} scrolled
 */
export function paintChart(canvas, scene, scrolled) {
  const { nodes, lanes, tops, from, to, selected, marks, matches } = scene;
  const { pen, span, height, ink, frame } = startDrawing(canvas, marks);
  const step = (to - from) / span;
  /** @param {number} time */
  const xOf = (time) => Math.min(Math.max((time - from) / step, 0), span);
  const ticks = ticksFor(from, to, span);
  Object.assign(pen, { globalAlpha: 0.5, fillStyle: colour("plain") });
  ticks.forEach(({ time }) => pen.fillRect(xOf(time), 0, 1, height));
  lanes.forEach((lane, i) => {
    const top = tops[i] - scrolled;
    if (top - TITLE < height && top + lane.depth * ROW > 0 && span > 0) {
      Object.assign(pen, { globalAlpha: 1, fillStyle: ink });
      pen.fillText(lanes.length > 1 ? lane.title || "(no thread)" : "", 0, top - 6);
      eachSpan(nodes, lane, { from, to, step }, (fn, level, start, end) => {
        const box = { x: xOf(start), y: top + level * ROW, width: xOf(end) - xOf(start) };
        frame(fn, box, { isOutlined: fn === selected && box.width > 3 });
      });
    }
  });
  Object.assign(pen, { globalAlpha: 1, fillStyle: colour("match") });
  for (const { lane, level, first, last } of matches) {
    const [start, end] = [lanes[lane].start[first], lanes[lane].end[last]];
    const y = tops[lane] + level * ROW - scrolled;
    if (end - start < step && start >= from && start < to && y > 0 && y < height) {
      pen.fillRect(xOf(start), y, 1, ROW - 1);
    }
  }
  pen.clearRect(0, 0, span, AXIS + (scene.apart ? ROW : 0));
  if (scene.apart) {
    const { fn, start, end } = scene.apart;
    frame(fn, { x: xOf(start), y: AXIS, width: xOf(end) - xOf(start) }, { isOutlined: true });
  }
  Object.assign(pen, { globalAlpha: 0.7, fillStyle: ink });
  for (const { time, text } of ticks) {
    pen.fillRect(xOf(time), 4, 1, AXIS - 4);
    pen.fillText(text, xOf(time) + 4, 13);
  }
}
