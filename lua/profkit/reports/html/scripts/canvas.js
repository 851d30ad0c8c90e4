// Paints the rows of a flame graph that are in sight.

import { label } from "../../shared/label.js";
import { swatch } from "./dom.js";
import { memo } from "./packed.js";
import { functions, words } from "./profile.js";

export const ROW = 20;
const PADDING = 4;
/** Frames narrower than this many pixels wait for a zoom. */
const THINNEST = 0.25;

/**
 * @typedef {object} Scene
 * @property {import("./frames.js").Frames} frames
 * @property {number} zoom the frame that fills the width
 * @property {number} cursor the frame that is pointed at, or -1
 * @property {number} selected the function to outline, or -1
 * @property {Uint8Array} [marks] the functions that the search picks
 */

/** @param {string} name of a paint */
function colourOf(name) {
  const probe = document.body.appendChild(swatch(name));
  const colour = getComputedStyle(probe).fill;
  probe.remove();
  return colour;
}

let colour = memo(colourOf);

export function forgetColours() {
  colour = memo(colourOf);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {number} top how far the graph is scrolled
 */
export function paint(canvas, { frames, zoom, cursor, selected, marks }, top) {
  const { clientWidth: span, clientHeight: height } = canvas;
  canvas.width = Math.round(span * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  if (span === 0 || height === 0) {
    return;
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { color: ink, fontSize, fontFamily } = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `${fontSize} ${fontFamily}`, strokeStyle: ink, lineWidth: 1.5 });
  const character = pen.measureText("0").width;

  /**
   * @param {number} frame
   * @param {number} x
   * @param {number} width
   */
  function draw(frame, x, width) {
    const fn = frames.fn[frame];
    const y = frames.depth[frame] * ROW - top;
    if (y < -ROW || y > height) {
      return;
    }
    const own = words[frames.paint[frame]] ?? words[functions.paint[fn]] ?? "plain";
    const inner = width > 3 ? width - 1 : width;
    pen.globalAlpha = frame < zoom || (marks && !marks[fn]) ? 0.45 : 1;
    pen.fillStyle = colour(marks?.[fn] ? "match" : own);
    pen.fillRect(x, y, inner, ROW - 1);
    pen.globalAlpha = pen.globalAlpha < 1 ? 0.75 : 1;
    const room = Math.floor((inner - 2 * PADDING) / character);
    const text = label(functions.name[fn] ?? "all", functions.short[fn], room);
    if (text) {
      pen.fillStyle = ink;
      pen.fillText(text, x + PADDING, y + ROW - 6.5, inner - PADDING);
    }
    if (frame === cursor || fn === selected) {
      pen.strokeRect(x + 0.75, y + 0.75, Math.max(inner - 1.5, 0.1), ROW - 2.5);
    }
  }

  for (let frame = frames.parent[zoom]; frame >= 0; frame = frames.parent[frame]) {
    draw(frame, 0, span);
  }
  const scale = span / frames.width[zoom];
  /** @param {number} frame */
  const xOf = (frame) => (frames.left[frame] - frames.left[zoom]) * scale;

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
    pen.fillRect(xOf(first), frames.depth[first] * ROW - top, width, ROW - 1);
  }

  for (let frame = zoom; frame < frames.end[zoom];) {
    const width = frames.width[frame] * scale;
    if (frames.depth[frame] * ROW - top > height) {
      frame = frames.end[frame];
    } else if (width < THINNEST) {
      drawRest(frame);
      frame = frames.end[frames.parent[frame]];
    } else {
      draw(frame, xOf(frame), width);
      frame++;
    }
  }
}
