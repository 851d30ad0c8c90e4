// What the flame graph, the flame chart and the strip of activity draw with.

import { label } from "../../shared/label.js";
import { swatch } from "./dom.js";
import { functions } from "./profile.js";
import { count } from "./units.js";

export const ROW = 20;
const PADDING = 4;
const TICK_GAP = 90;

/** @type {Map<string, string>} */
const colours = new Map();
const darkMode = matchMedia("(prefers-color-scheme: dark)");
darkMode.addEventListener("change", () => colours.clear());

/**
 * Draws again whenever an element's size or the colour scheme changes.
 * @param {Element} element
 * @param {() => void} draw
 */
export function keepDrawn(element, draw) {
  new ResizeObserver(draw).observe(element);
  darkMode.addEventListener("change", draw);
}

/** @param {string} paint a class of palette.css */
export function colour(paint) {
  if (!colours.has(paint)) {
    const probe = document.body.appendChild(swatch(paint));
    colours.set(paint, getComputedStyle(probe).fill);
    probe.remove();
  }
  return colours.get(paint) ?? "";
}

/**
 * Round times to label an axis with.
 * @param {number} from in ns
 * @param {number} to
 * @param {number} pixels
 */
export function ticksFor(from, to, pixels) {
  const least = Math.max(((to - from) * TICK_GAP) / Math.max(pixels, 1), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const scale = Math.min(Math.max(Math.floor(Math.log10(to) / 3), 0), 3);
  const ticks = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    const [whole, fraction] = String(time / 1000 ** scale).split(".");
    const numeral = count(Number(whole)) + (fraction ? `.${fraction}` : "");
    ticks.push({ time, text: `${numeral} ${["ns", "us", "ms", "s"][scale]}` });
  }
  return ticks;
}

/**
 * Clears a canvas at its present size, and gives the means to draw frames on it.
 * @param {HTMLCanvasElement} canvas
 * @param {Uint8Array} [marks] the functions that a search picks
 */
export function startDrawing(canvas, marks) {
  const { clientWidth: span, clientHeight: height } = canvas;
  canvas.width = Math.round(span * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { color: ink, fontSize, fontFamily } = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `${fontSize} ${fontFamily}`, strokeStyle: ink, lineWidth: 1.5 });
  const character = pen.measureText("0").width;

  /**
   * @param {number} fn -1 for the root
   * @param {{ x: number, y: number, width: number }} box
   * @param {{ paint?: string, isFaint?: boolean, isOutlined?: boolean }} manner
   */
  function frame(fn, { x, y, width }, { paint, isFaint, isOutlined }) {
    if (y < -ROW || y > height) {
      return;
    }
    const inner = width > 3 ? width - 1 : width;
    pen.globalAlpha = isFaint || (marks && !marks[fn]) ? 0.45 : 1;
    pen.fillStyle = colour(marks?.[fn] ? "match" : (paint ?? functions.paint[fn] ?? "plain"));
    pen.fillRect(x, y, inner, ROW - 1);
    pen.globalAlpha = pen.globalAlpha < 1 ? 0.75 : 1;
    const room = Math.floor((inner - 2 * PADDING) / character);
    const text = label(functions.name[fn] ?? "all", functions.short[fn], room);
    if (text) {
      pen.fillStyle = ink;
      pen.fillText(text, x + PADDING, y + ROW - 6.5, inner - PADDING);
    }
    if (isOutlined) {
      pen.strokeRect(x + 0.75, y + 0.75, Math.max(inner - 1.5, 0.1), ROW - 2.5);
    }
  }

  return { pen, span, height, ink, frame };
}
