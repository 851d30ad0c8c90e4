// The flame graph's view: its controls, and what the pointer and the keys do.

import { ROW } from "./canvas.js";
import { costAndShare } from "./cells.js";
import { annotate, button } from "./dom.js";
import { paint } from "./flame_drawing.js";
import { FlamePane } from "./flame_pane.js";
import { mergedNote, noStacksNote } from "./header.js";
import { offerFilters, subjectsOf } from "./menu.js";
import { INVERTED_DEPTH, frameAt, framesOf, framesWith, stepFrom } from "./model/frames.js";
import { attached, memo } from "./model/memo.js";
import { functions, profile } from "./profile.js";
import { adjust, current, go } from "./state.js";
import { change, cost, count } from "./units.js";

/**
 * @typedef {import("./state.js").State} State
 * @typedef {import("./model/frames.js").Frames} Frames
 */

/** A frame with less of the width than this is hard to find without a zoom. */
const NOTICEABLE = 0.02;

/**
 * An inverted graph starts from the ends of stacks, so it needs them whole.
 * @param {State["answer"] | undefined} side
 * @param {boolean} inverted
 */
const treeOf = (side, inverted) => (inverted ? side?.summed() : side?.tree());

const laidOut = attached((/** @type {State["answer"]} */ answer) => {
  const sides = answer.tree() ? [answer, current().base] : [];
  return memo((/** @type {boolean} */ inverted) => {
    const trees = sides.map((side) => treeOf(side, inverted)).filter((tree) => tree !== undefined);
    return framesOf(trees, functions.name, inverted);
  });
});

/**
 * @param {State} state
 * @param {Frames} frames
 * @param {number} frame
 * @returns {import("./dom.js").Facts}
 */
function factsOf({ answer, base, inverted }, frames, frame) {
  const { unit } = answer.metric;
  const [now, before] = [frames.total[frame], frames.base[frame]];
  const isEstimate = [answer, base].some((side) => treeOf(side, inverted)?.stacks.estimated);
  if (base) {
    const [Base, New] = [before, now].map((value) => (isEstimate ? "~" : "") + cost(value, unit));
    return { Base, New, Change: change(before, now, unit) };
  }
  return {
    Total: costAndShare(now, answer, isEstimate),
    Self: frame > 0 && !inverted && costAndShare(frames.self[frame], answer, isEstimate),
  };
}

/**
 * @param {State} state
 * @param {Frames} frames
 */
function notesOn({ answer, base, inverted }, frames) {
  if (!answer.tree()) {
    return [noStacksNote(answer)];
  }
  const omitted = [
    frames.threshold > 0 && `narrower than ${count(frames.threshold)}%`,
    frames.isTooDeep && `deeper than ${INVERTED_DEPTH} frames`,
  ].filter(Boolean);
  return [
    frames.width[0] === 0 && "There is no cost to draw.",
    (profile.shape === "graph" || profile.estimated) &&
      "These stacks are estimated: the profile records callers and callees, not whole paths.",
    profile.shape === "flat" && "This profile is flat: it does not say who called whom.",
    base && "Each stack is as wide as on its costlier side. Colours show change, noise included.",
    frames.isSigned &&
      "Some costs are negative. Widths add up their sizes; figures keep their signs.",
    treeOf(answer, inverted) === answer.merged()
      ? mergedNote(answer)
      : answer.threshold > 0 &&
        "To keep the page small, it has a random subset of the lighter stacks.",
    omitted.length > 0 &&
      `Not drawn: branches ${omitted.join(" or ")}. The frames they grow from include them.`,
  ];
}

/**
 * The least zoom at which a frame is wide enough to notice.
 * @param {Frames} frames
 * @param {number} frame
 */
function zoomFor({ parent, width }, frame) {
  let zoom = frame;
  while (zoom > 0 && width[frame] >= NOTICEABLE * width[parent[zoom]]) {
    zoom = parent[zoom];
  }
  return zoom;
}

/**
 * Goes to the widest frame of a function.
 * @param {number} fn
 */
export function showInFlameGraph(fn) {
  const frames = laidOut(current().answer)(false);
  const [widest = 0] = framesWith(frames, (other) => other === fn);
  go({ view: "flame", fn, zoom: zoomFor(frames, widest) || null, inverted: null });
}

/** @returns {import("./state.js").View} */
export function flameView() {
  /** @type {import("./flame_drawing.js").Scene} */
  let scene;
  /** @type {State} */
  let state;
  /** @type {MouseEvent | undefined} where the mouse is, while it is over the picture */
  let mouse;
  const invert = button("Inverted", () => go({ inverted: state.inverted ? null : 1, zoom: null }));
  const reset = button("Reset zoom", () => zoomTo(0));
  /** @type {FlamePane<number>} */
  const pane = new FlamePane({
    label: "Flame graph. The arrow keys move, Enter zooms, Escape resets and F filters.",
    controls: [invert, reset],
    paint: (scrolled) => paint(canvas, scene, scrolled),
    functionUnder: (event) => scene.frames.fn[frameUnder(event)] ?? -1,
  });
  const { element, canvas, sheet, scroller, footer, tooltip, readout, stepper, draw } = pane;

  /** @param {number} frame */
  function pointAt(frame) {
    canvas.style.cursor = frame < 0 ? "" : "pointer";
    if (frame < 0) {
      tooltip.hide();
    } else {
      tooltip.describe(scene.frames.fn[frame], factsOf(state, scene.frames, frame));
    }
    if (frame !== scene.cursor) {
      scene.cursor = frame;
      draw();
    }
  }

  /** @param {MouseEvent} event */
  function frameUnder({ clientX, clientY }) {
    const { left, top, width } = canvas.getBoundingClientRect();
    const depth = Math.floor((clientY - top + scroller.scrollTop) / ROW);
    return frameAt(scene.frames, scene.zoom, depth, (clientX - left) / width);
  }

  function followMouse() {
    if (mouse) {
      pointAt(frameUnder(mouse));
      tooltip.place(mouse.clientX, mouse.clientY);
    }
  }

  /** @param {number} frame */
  function pointOf(frame) {
    const { frames, zoom } = scene;
    const box = canvas.getBoundingClientRect();
    const across = Math.max(frames.left[frame] - frames.left[zoom], 0) / frames.width[zoom];
    const y = box.top + (frames.depth[frame] + 0.5) * ROW - scroller.scrollTop;
    return { x: box.left + across * box.width, y };
  }

  /** @param {number} frame */
  function zoomTo(frame) {
    if (frame >= 0) {
      stepper.at = -1;
      go({ zoom: frame || null, fn: frame ? scene.frames.fn[frame] : null });
    }
  }

  /** @param {number} frame */
  function moveTo(frame) {
    const y = scene.frames.depth[frame] * ROW;
    const lowest = y + 2 * ROW - scroller.clientHeight;
    scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, y - ROW), lowest);
    mouse = undefined;
    pointAt(frame);
    tooltip.place(pointOf(frame).x, pointOf(frame).y);
  }

  /** The frame of the selected function that the view is about: the zoomed one, or its widest. */
  function chosenFrame() {
    const { frames, zoom } = scene;
    const stepped = stepper.matches[stepper.at];
    const known = [stepped, zoom].find((frame) => frames.fn[frame] === state.fn);
    /** @param {number} frame */
    const isInside = (frame) => frame > zoom && frame < frames.end[zoom];
    return known ?? framesWith(frames, (fn) => fn === state.fn).find(isInside) ?? zoom;
  }

  const cursorFrame = () => (scene.cursor < 0 ? chosenFrame() : scene.cursor);

  canvas.addEventListener("pointermove", (event) => {
    mouse = event.pointerType === "touch" ? undefined : event;
    followMouse();
  });
  canvas.addEventListener("pointerleave", () => {
    mouse = undefined;
    pointAt(-1);
  });
  canvas.addEventListener("click", (event) => zoomTo(frameUnder(event)));
  scroller.addEventListener("blur", () => pointAt(-1));
  scroller.addEventListener("scroll", () => {
    if (mouse) {
      followMouse();
    } else if (scene.cursor >= 0) {
      const { x, y } = pointOf(scene.cursor);
      const { top, bottom } = scroller.getBoundingClientRect();
      tooltip.place(x, y);
      tooltip.element.hidden = y < top || y > bottom;
    }
  });
  scroller.addEventListener("keydown", (event) => {
    const from = cursorFrame();
    if (event.key.startsWith("Arrow") && !event.altKey) {
      event.preventDefault();
      moveTo(stepFrom(scene.frames, scene.zoom, from, event.key));
    } else if (event.key === "Enter" || event.key === "Escape") {
      zoomTo(event.key === "Enter" ? from : 0);
    }
  });

  /** @param {State} next */
  function show(next) {
    state = next;
    const frames = laidOut(state.answer)(state.inverted);
    const zoom = state.zoom < frames.count ? state.zoom : 0;
    const found = pane.search(state, frames, (marks) => framesWith(frames, (fn) => marks[fn]));
    const isCompared = Boolean(state.base);
    scene = { frames, isCompared, zoom, cursor: -1, selected: state.fn, ...found };
    tooltip.hide();
    invert.ariaPressed = String(state.inverted);
    reset.disabled = zoom === 0;
    const chosen = chosenFrame();
    readout.show(chosen > 0 ? frames.fn[chosen] : -1, factsOf(state, frames, chosen));
    annotate(footer, notesOn(state, frames));
    sheet.style.height = `${frames.width[0] > 0 ? (frames.deepest[zoom] + 1) * ROW : 0}px`;
    const y = frames.depth[chosen] * ROW;
    if (y < scroller.scrollTop || y > scroller.scrollTop + scroller.clientHeight - 4 * ROW) {
      scroller.scrollTop = y - Math.min(3 * ROW, scroller.clientHeight / 2);
    }
    draw();
  }

  /** @param {number} direction */
  function step(direction) {
    const frame = stepper.step(direction);
    if (frame !== undefined) {
      adjust({ zoom: zoomFor(scene.frames, frame) || null, fn: scene.frames.fn[frame] });
      show(current());
    }
  }

  function offerForCursor() {
    const frame = cursorFrame();
    offerFilters(frame > 0 ? subjectsOf(scene.frames.fn[frame]) : [], pointOf(frame));
  }

  return { element, show, step, offerFilters: offerForCursor };
}
