// The frames of a flame graph, and where they lie. A frame is its index in preorder; 0 is the root.

import { columns, memo } from "./packed.js";
import { linksOf } from "./profile.js";

export const framesOf = memo((/** @type {import("./profile.js").Flame} */ flame) => {
  const frames = columns(flame.frames, ["fn", "depth", "self", "total", "width", "base", "paint"]);
  const width = flame.frames.width === undefined ? frames.total : frames.width;
  const { parent, end } = linksOf(frames.depth);
  const left = new Float64Array(width.length);
  const free = new Float64Array(width.length);
  const deepest = Int32Array.from(frames.depth);
  for (let frame = 1; frame < width.length; frame++) {
    left[frame] = free[frame] = free[parent[frame]];
    free[parent[frame]] += width[frame];
  }
  for (let frame = width.length - 1; frame > 0; frame--) {
    deepest[parent[frame]] = Math.max(deepest[parent[frame]], deepest[frame]);
  }
  return { ...flame, ...frames, width, parent, end, left, deepest };
});
/** @typedef {ReturnType<typeof framesOf>} Frames */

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
 * The widest frame of a function, or -1.
 * @param {Frames} frames
 * @param {number} wanted
 */
export function widestOf({ fn, width }, wanted) {
  let widest = fn.indexOf(wanted);
  for (let frame = widest; frame >= 0; frame = fn.indexOf(wanted, frame + 1)) {
    widest = width[frame] > width[widest] ? frame : widest;
  }
  return widest;
}

/**
 * The cost under the marked functions. One that lies under another is counted once.
 * @param {Frames} frames top-down
 * @param {Uint8Array} marks
 */
export function costUnder({ fn, total, end }, marks) {
  let sum = 0;
  for (let frame = 1; frame < fn.length; frame = marks[fn[frame]] ? end[frame] : frame + 1) {
    sum += marks[fn[frame]] ? total[frame] : 0;
  }
  return sum;
}
