// Paints the rows of a flame graph that are in sight.

import { ROW, colour, startDrawing } from "./canvas.js";

/** Frames narrower than this many pixels wait for a zoom. */
const THINNEST = 0.25;
/** A match is marked at least this wide. */
const MARK = 2;
const MAX_STRENGTH = 4;

/**
 * @typedef {object} Scene
 * @property {import("./model/frames.js").Frames} frames
 * @property {boolean} isCompared
 * @property {number} zoom the frame that fills the width
 * @property {number} cursor the frame that is pointed at, or -1
 * @property {number} selected the function to outline, or -1
 * @property {Uint8Array} [marks] the functions that the search picks
 * @property {number[]} matches their frames
 */

/**
 * The paint that a frame has for its change or its sign, as `by_figures` in paints.lua.
 * @param {Scene} scene
 * @param {number} frame
 */
function paintOf({ frames: { total, base, width }, isCompared }, frame) {
  if (!isCompared) {
    return total[frame] < 0 ? "negative" : undefined;
  } else if (total[frame] === 0 && base[frame] !== 0) {
    return "gone";
  }
  const change = (total[frame] - base[frame]) / (width[frame] + width[0] / 25);
  const strength = Math.min(Math.round(Math.abs(change) * 10), MAX_STRENGTH);
  return strength === 0 ? "plain" : (change > 0 ? "up" : "down") + strength;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {number} top how far the graph is scrolled
 */
export function paint(canvas, scene, top) {
  const { frames, zoom, cursor, selected, marks, matches } = scene;
  const { pen, span, height, frame: drawFrame } = startDrawing(canvas, marks);
  const scale = span / frames.width[zoom];
  /** @param {number} frame */
  const xOf = (frame) => (frames.left[frame] - frames.left[zoom]) * scale;
  /** @param {number} frame */
  const yOf = (frame) => frames.depth[frame] * ROW - top;

  /** @param {number} frame */
  function draw(frame, x = xOf(frame), width = frames.width[frame] * scale) {
    const fn = frames.fn[frame];
    const isOutlined = frame === cursor || (frame > 0 && fn === selected);
    const manner = { paint: paintOf(scene, frame), isFaint: frame < zoom, isOutlined };
    drawFrame(fn, { x, y: yOf(frame), width }, manner);
  }

  /**
   * A thin frame and its later siblings, which are thinner still, as one faint strip.
   * @param {number} first
   */
  function drawRest(first) {
    let last = first;
    while (frames.end[last] < frames.end[frames.parent[first]]) {
      last = frames.end[last];
    }
    const width = xOf(last) + frames.width[last] * scale - xOf(first);
    Object.assign(pen, { globalAlpha: 0.6, fillStyle: colour("plain") });
    pen.fillRect(xOf(first), yOf(first), width, ROW - 1);
  }

  if (span === 0 || height === 0) {
    return;
  }
  for (let frame = frames.parent[zoom]; frame >= 0; frame = frames.parent[frame]) {
    draw(frame, 0, span);
  }
  for (let frame = zoom; frame < frames.end[zoom];) {
    if (yOf(frame) > height) {
      frame = frames.end[frame];
    } else if (frames.width[frame] * scale < THINNEST) {
      drawRest(frame);
      frame = frames.end[frames.parent[frame]];
    } else {
      draw(frame++);
    }
  }
  Object.assign(pen, { globalAlpha: 1, fillStyle: colour("match") });
  const marked = new Set();
  for (const frame of matches) {
    const x = Math.min(Math.round(xOf(frame)), span - MARK);
    const spot = frames.depth[frame] * span + x;
    const isThin = frame > zoom && frame < frames.end[zoom] && frames.width[frame] * scale < MARK;
    if (isThin && yOf(frame) > -ROW && yOf(frame) < height && !marked.has(spot)) {
      marked.add(spot);
      pen.fillRect(x, yOf(frame), MARK, ROW - 1);
    }
  }
}
