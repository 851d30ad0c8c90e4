// The flame graph's view: its controls, and what the pointer and the keys do.

import { ROW, forgetColours, paint } from "./canvas.js";
import { annotate, fill, h, swatch } from "./dom.js";
import { costUnder, frameAt, framesOf, stepFrom } from "./frames.js";
import { functions, profile } from "./profile.js";
import { picked } from "./search.js";
import { go, href } from "./state.js";
import { describe, place } from "./tooltip.js";
import { cost, percent } from "./units.js";

/** @param {import("./state.js").State} state */
function matchedShare({ metric, q }) {
  const frames = framesOf(metric.flame);
  const under = costUnder(frames, picked(q));
  const mark = (frames.pruned ? "at least " : "") + (frames.estimated ? "~" : "");
  return `Matched: ${mark}${cost(under, metric.unit)} (${percent(under, metric.total)})`;
}

/** @returns {import("./state.js").View} */
export function flameView() {
  /** @type {import("./canvas.js").Scene} */
  let scene;
  /** @type {import("./state.js").State} */
  let state;
  const canvas = h("canvas");
  const sheet = h("div", {}, canvas);
  const about = "Flame graph. The arrow keys move, Enter zooms and Escape resets.";
  const scroller = h(
    "div",
    { class: "flames", tabindex: 0, role: "application", "aria-label": about },
    sheet,
  );
  const tooltip = h("div", { class: "tooltip", role: "status", hidden: "" });
  const invert = h("button", {}, "Inverted");
  const reset = h("button", {}, "Reset zoom");
  const matched = h("output");
  const selection = h("a", { class: "selection" });
  const entries = profile.legend.map((entry) => h("span", {}, swatch(entry.paint), entry.label));
  const legend = h("div", { class: "legend" }, ...entries);
  const toolbar = h("div", { class: "toolbar" }, invert, reset, matched, selection, legend);
  const footer = h("footer");

  function draw() {
    canvas.style.height = `${Math.min(scroller.clientHeight, sheet.offsetHeight)}px`;
    paint(canvas, scene, scroller.scrollTop);
  }

  /** @param {number} frame */
  function pointAt(frame) {
    tooltip.hidden = frame < 0;
    canvas.style.cursor = frame < 0 ? "" : "pointer";
    if (frame !== scene.cursor) {
      scene.cursor = frame;
      if (frame >= 0) {
        describe(tooltip, scene.frames, frame, state.metric);
      }
      draw();
    }
  }

  /** @param {MouseEvent} event */
  function frameUnder({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + scroller.scrollTop) / ROW);
    return frameAt(scene.frames, scene.zoom, depth, offsetX / canvas.clientWidth);
  }

  /** @param {number} frame */
  function zoomTo(frame) {
    if (frame >= 0) {
      go({ zoom: frame || null, fn: frame ? scene.frames.fn[frame] : null, file: null });
    }
  }

  /** @param {number} frame */
  function moveTo(frame) {
    const { frames, zoom } = scene;
    const y = frames.depth[frame] * ROW;
    const lowest = y + 2 * ROW - scroller.clientHeight;
    scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, y - ROW), lowest);
    pointAt(frame);
    const box = canvas.getBoundingClientRect();
    const across = Math.max(frames.left[frame] - frames.left[zoom], 0) / frames.width[zoom];
    place(tooltip, box.left + across * box.width, box.top + y - scroller.scrollTop + ROW / 2);
  }

  canvas.addEventListener("mousemove", (event) => {
    pointAt(frameUnder(event));
    place(tooltip, event.clientX, event.clientY);
  });
  canvas.addEventListener("mouseleave", () => pointAt(-1));
  canvas.addEventListener("click", (event) => zoomTo(frameUnder(event)));
  scroller.addEventListener("blur", () => pointAt(-1));
  scroller.addEventListener("scroll", draw);
  scroller.addEventListener("keydown", (event) => {
    const from = scene.cursor < 0 ? scene.zoom : scene.cursor;
    if (event.key.startsWith("Arrow") && !event.altKey) {
      event.preventDefault();
      moveTo(stepFrom(scene.frames, scene.zoom, from, event.key));
    } else if (event.key === "Enter" || event.key === "Escape") {
      zoomTo(event.key === "Enter" ? from : 0);
    }
  });
  invert.addEventListener("click", () => go({ inverted: state.inverted ? null : 1, zoom: null }));
  reset.addEventListener("click", () => zoomTo(0));
  new ResizeObserver(draw).observe(scroller);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    forgetColours();
    draw();
  });

  /** @param {import("./state.js").State} next */
  function show(next) {
    state = next;
    const frames = framesOf(state.inverted ? state.metric.inverted : state.metric.flame);
    const zoom = state.zoom < frames.fn.length ? state.zoom : 0;
    const marks = state.q ? picked(state.q) : undefined;
    scene = { frames, zoom, cursor: -1, selected: state.fn, marks };
    tooltip.hidden = true;
    invert.ariaPressed = String(state.inverted);
    reset.disabled = zoom === 0;
    matched.textContent = state.q && matchedShare(state);
    selection.href = href({ view: "functions" });
    selection.hidden = state.fn < 0;
    fill(selection, [`Detail of ${functions.name[state.fn]}`]);
    annotate(footer, [frames.width[0] === 0 && "There is no cost to draw.", ...frames.notes]);
    sheet.style.height = `${frames.width[0] > 0 ? (frames.deepest[zoom] + 1) * ROW : 0}px`;
    const y = frames.depth[zoom] * ROW;
    if (y < scroller.scrollTop || y > scroller.scrollTop + scroller.clientHeight - 4 * ROW) {
      scroller.scrollTop = y - 3 * ROW;
    }
    draw();
  }

  return { element: h("div", { class: "view" }, toolbar, scroller, footer, tooltip), show };
}
