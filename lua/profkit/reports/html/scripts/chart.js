// The flame chart's view: stacks in the order of time, to pan and zoom.

import { ROW } from "./canvas.js";
import { costAndShare } from "./cells.js";
import { AXIS, paintChart, spotAt, topsOf } from "./chart_drawing.js";
import { annotate, button } from "./dom.js";
import { FlamePane } from "./flame_pane.js";
import { onGestures } from "./gestures.js";
import { mergedNote } from "./header.js";
import {
  laneTitle,
  lanesOf,
  spanAt,
  spansWith,
  startOfCall,
  startToKeep,
  threadsOf,
} from "./model/lanes.js";
import { sumOf } from "./model/lists.js";
import { attached, memo } from "./model/memo.js";
import { depthsOf } from "./model/nodes.js";
import { callsUnder, model, profile, singleCalls } from "./profile.js";
import { adjust, current, go } from "./state.js";
import { keepRange } from "./strip.js";
import { cost, nanosecondsIn } from "./units.js";

/** @typedef {import("./chart_drawing.js").Spot} Spot */

const ZOOM_STEP = 2;
const PAN_STEP = 0.15;
/** In ns. */
const SHORTEST = 1;
/** In ms: the URL follows once the chart has been still for this long. */
const SETTLING = 150;

/** @param {import("./model/model.js").Answer} answer of a profile with time, which has stacks */
const treeOf = (answer) => /** @type {import("./model/figures.js").CostedTree} */ (answer.merged());

const threadsIn = memo((/** @type {import("./model/model.js").Metric} */ metric) => {
  const { stacks, column } = treeOf(model.ask(profile.metrics.indexOf(metric), []));
  return threadsOf(stacks, column, nanosecondsIn(metric.unit));
});

/**
 * Finds where each single call starts, and parts it from one of the same function just before it.
 * @param {import("./model/types.js").Nodes} nodes
 * @param {import("./model/lanes.js").Lane[]} lanes
 */
function placeCalls(nodes, lanes) {
  /** @type {Map<number, { lane: number, at: number, level: number }>} */
  const places = new Map();
  const [all, left] = [singleCalls(), callsUnder(current())];
  const byTitle = new Map(lanes.map(({ title }, lane) => [title, lane]));
  const laneFor = memo(
    (/** @type {Map<string, string>} */ set) => byTitle.get(laneTitle(set)) ?? -1,
  );
  for (const call of left?.list ?? []) {
    if (all && left && all.duration[call] > 0) {
      const lane = laneFor(all.labelsOf(call));
      const level = depthsOf(left.stacks.nodes)[left.stacks.node[call]] - 1;
      const at = startOfCall(nodes, lanes[lane], {
        time: all.time[call],
        fn: left.fnOf(call),
        level,
      });
      if (at >= 0) {
        lanes[lane].fresh[at] = Math.min(lanes[lane].fresh[at], level);
        places.set(call, { lane, at, level });
      }
    }
  }
  return places;
}

/** @param {number} call */
function factsOfCall(call) {
  const { time = [], duration = [], arguments: words = [] } = singleCalls() ?? {};
  return { From: cost(time[call], "ns"), For: cost(duration[call], "ns"), With: words[call] };
}

const chartOf = attached((/** @type {import("./model/model.js").Answer} */ answer) => {
  const tree = treeOf(answer);
  const { nodes, range, events } = tree.stacks;
  const lanes = lanesOf(tree.stacks, threadsIn(answer.metric));
  const end = lanes.reduce((most, lane) => Math.max(most, lane.end[lane.end.length - 1]), 0);
  const last = Math.min(range.to, Math.max(end, profile.time?.duration ?? 0));
  const bounds = { from: range.from, to: Math.max(last, range.from + 1) };
  const calls = placeCalls(nodes, lanes);
  return { nodes, lanes, calls, tops: topsOf(lanes), bounds, isMerged: events.merged.includes(1) };
});

/** @returns {import("./state.js").View} */
export function chartView() {
  /** @type {import("./chart_drawing.js").Scene & ReturnType<typeof chartOf>} */
  let scene;
  /** @type {import("./state.js").State} */
  let state;
  /** @type {Spot | undefined} */
  let chosen;
  /** @type {number | undefined} until the URL has followed a move */
  let timer;
  const reset = button("Reset zoom", () => move(-Infinity, Infinity));
  // The window may have the very ends of a call, so it is not rounded.
  const keep = button("Keep this range", () =>
    keepRange(startToKeep(scene.lanes, scene.from, scene.to), scene.to, 1),
  );
  const zoomIn = button("+", () => zoom(ZOOM_STEP), { "aria-label": "Zoom in" });
  const zoomOut = button("−", () => zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" });
  /** @type {FlamePane<Spot>} */
  const pane = new FlamePane({
    label: "Flame chart. The arrow keys pan, plus and minus zoom, and Escape resets.",
    controls: [zoomIn, zoomOut, reset, keep],
    paint(scrolled) {
      reset.disabled = keep.disabled = isWhole();
      paintChart(canvas, scene, scrolled);
      tooltip.hide();
    },
    functionUnder: (event) => spotUnder(event)?.fn ?? -1,
  });
  const { element, canvas, sheet, scroller, footer, tooltip, readout, stepper, draw } = pane;
  scroller.classList.add("chart");

  const isWhole = () => scene.from === scene.bounds.from && scene.to === scene.bounds.to;
  const windowText = () => (isWhole() ? null : `${scene.from}..${scene.to}`);

  /**
   * @param {number} from
   * @param {number} to
   */
  function setWindow(from, to) {
    const { bounds } = scene;
    const length = Math.round(Math.min(Math.max(to - from, SHORTEST), bounds.to - bounds.from));
    scene.from = Math.round(Math.max(Math.min(from, bounds.to - length), bounds.from));
    scene.to = scene.from + length;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  function move(from, to) {
    setWindow(from, to);
    draw();
    clearTimeout(timer);
    const { hash } = location;
    timer = setTimeout(() => {
      timer = undefined;
      if (location.hash === hash) {
        adjust({ window: windowText() });
      }
    }, SETTLING);
  }

  /** @param {number} x in the window */
  function timeAt(x) {
    const { left, width } = canvas.getBoundingClientRect();
    return scene.from + ((x - left) / width) * (scene.to - scene.from);
  }

  /** @param {number} factor */
  function zoom(factor, fixed = (scene.from + scene.to) / 2) {
    move(fixed - (fixed - scene.from) / factor, fixed + (scene.to - fixed) / factor);
  }

  /** @param {number} share of the width */
  function pan(share) {
    const shift = share * (scene.to - scene.from);
    move(scene.from + shift, scene.to + shift);
  }

  /** @param {MouseEvent} event */
  function spotUnder({ clientX, clientY }) {
    const y = clientY - canvas.getBoundingClientRect().top;
    return y < AXIS + (scene.apart ? ROW : 0)
      ? undefined
      : spotAt(scene, timeAt(clientX), y + scroller.scrollTop);
  }

  /** @param {Spot} spot */
  const endsOf = ({ lane, first, last }) => [
    scene.lanes[lane].start[first],
    scene.lanes[lane].end[last],
  ];

  /** @param {Spot} spot */
  function factsOf(spot) {
    const [start, end] = endsOf(spot);
    const sum = sumOf(scene.lanes[spot.lane].cost.slice(spot.first, spot.last + 1));
    const isEstimate = scene.isMerged || treeOf(state.answer).stacks.selfEstimated;
    return {
      From: cost(start, "ns"),
      For: cost(end - start, "ns"),
      Cost: costAndShare(sum, state.answer, isEstimate),
    };
  }

  /**
   * @param {Spot | undefined} spot
   * @param {(changes: import("./state.js").Changes) => void} navigate
   */
  function choose(spot, navigate) {
    chosen = spot;
    navigate({ fn: spot?.fn ?? null, window: windowText() });
    show(current());
  }

  onGestures(canvas, {
    drag(dx, dy) {
      scroller.scrollTop -= dy;
      pan(-dx / canvas.clientWidth);
    },
    pinch: (factor, x) => zoom(factor, timeAt(x)),
  });
  canvas.addEventListener("pointermove", (event) => {
    const spot = event.buttons === 0 ? spotUnder(event) : undefined;
    if (spot) {
      tooltip.describe(spot.fn, factsOf(spot));
      tooltip.place(event.clientX, event.clientY);
    } else {
      tooltip.hide();
    }
  });
  canvas.addEventListener("pointerleave", () => tooltip.hide());
  canvas.addEventListener("click", (event) => choose(spotUnder(event), go));
  canvas.addEventListener("dblclick", () => {
    const [start, end] = chosen ? endsOf(chosen) : [scene.from, scene.to];
    move(start, end);
  });
  canvas.addEventListener("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      zoom(2 ** Math.max(Math.min(-event.deltaY / 100, 1), -1), timeAt(event.clientX));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      event.preventDefault();
      pan(event.deltaX / canvas.clientWidth);
    }
  });
  scroller.addEventListener("keydown", (event) => {
    const action = {
      ArrowLeft: () => pan(-PAN_STEP),
      ArrowRight: () => pan(PAN_STEP),
      "+": () => zoom(ZOOM_STEP),
      "=": () => zoom(ZOOM_STEP),
      "-": () => zoom(1 / ZOOM_STEP),
      Escape: () => move(-Infinity, Infinity),
    }[event.key];
    if (action && !event.altKey && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      action();
    }
  });

  /** @param {import("./state.js").State} next */
  function show(next) {
    const chart = chartOf(next.answer);
    const isSame = scene?.lanes === chart.lanes;
    const isMoving = isSame && timer !== undefined && state.window === next.window;
    const [from, to] = isMoving ? [scene.from, scene.to] : next.window.split("..").map(Number);
    const isJump = next.call >= 0 && (next.call !== state?.call || !isSame);
    state = next;
    const found = pane.search(state, chart, (marks) => spansWith(chart.nodes, chart.lanes, marks));
    chosen = isSame && chosen?.fn === state.fn ? chosen : undefined;
    scene = { ...chart, ...chart.bounds, selected: state.fn, ...found };
    if (from < to) {
      setWindow(from, to);
    }
    const place = chart.calls.get(state.call);
    const span = place && spanAt(chart.nodes, chart.lanes[place.lane], place.at, place.level);
    const all = singleCalls();
    if (all && state.call >= 0 && !place) {
      const start = all.time[state.call];
      scene.apart = { fn: state.fn, start, end: start + all.duration[state.call] };
      scene.tops = chart.tops.map((top) => top + ROW);
    }
    chosen = span ? { ...span, lane: place.lane } : chosen;
    readout.show(
      state.fn,
      state.call >= 0 ? factsOfCall(state.call) : chosen ? factsOf(chosen) : {},
    );
    annotate(footer, [
      chart.lanes.length === 0 && "No cost here has a time.",
      scene.apart && "The call at the top is in no thread's stacks; they show what ran meanwhile.",
      "Drag to pan; pinch, or turn the wheel with Ctrl, to zoom.",
      "A sample is drawn up to its thread's next one.",
      chart.isMerged && "Neighbouring events were merged to save room, so their order is rough.",
      mergedNote(state.answer),
    ]);
    sheet.style.height = `${scene.tops[chart.lanes.length]}px`;
    if (isJump && place) {
      scroller.scrollTop = chart.tops[place.lane] + place.level * ROW - scroller.clientHeight / 2;
    }
    draw();
  }

  /** @param {number} direction */
  function step(direction) {
    const spot = stepper.step(direction);
    if (spot) {
      const [start, end] = endsOf(spot);
      setWindow(start - 2 * (end - start), end + 2 * (end - start));
      scroller.scrollTop = scene.tops[spot.lane] + spot.level * ROW - scroller.clientHeight / 2;
      choose(spot, adjust);
    }
  }

  return { element, show, step };
}
