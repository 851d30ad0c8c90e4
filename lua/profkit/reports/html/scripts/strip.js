// Each thread's activity over time, or a level, under the phases. Dragging or the keys select a range.

import { colour, keepDrawn, ticksFor } from "./canvas.js";
import { fill, h, refill } from "./dom.js";
import { keptValues, labelKeys, picking, picksBy } from "./labels.js";
import { levelNames, levelOf, paintLevel } from "./level.js";
import { labelCosts } from "./model/figures.js";
import { withoutRange } from "./model/filters.js";
import { attached, changeDetector } from "./model/memo.js";
import { activity, spellTime } from "./model/time.js";
import { model, profile } from "./profile.js";
import { current, currentFilters, go, link } from "./state.js";
import { cost, nanosecondsIn, percent, plural } from "./units.js";

const MOST_LANES = 6;
const BAR = 3;
/** Few samples get wider bars, or they would show only when each was taken. */
const FEWEST_BARS = 50;
/** In pixels: a shorter drag is a click. */
const SHORTEST_DRAG = 4;
const KEY_STEP = 0.02;

/** The label that makes the lanes. Threads often all have their program's name. */
const KEY = ["thread", "tid"].find((key) => labelKeys().includes(key)) ?? "thread";

/** @param {string | undefined} value */
function titleOf(value) {
  return value === undefined ? "(no thread)" : KEY === "tid" ? `thread ${value}` : value;
}

const duration = profile.time?.duration ?? 0;

/**
 * As in the command, a range turns from a metric that has no time to the level.
 * @param {string} argument of the filter `between`, which takes the place of any other
 * @returns {import("./state.js").Changes}
 */
function withRange(argument) {
  const others = withoutRange(currentFilters());
  const { timed } = current().answer.metric;
  return argument
    ? { filters: [...others, { name: "between", argument }], ...(timed && { metric: timed }) }
    : { filters: others };
}

/**
 * Filters by a range of time, with its ends rounded to at most `precision` ns.
 * @param {number} from
 * @param {number} to
 * @param {number} precision
 */
export function keepRange(from, to, precision) {
  const start = from > 0 ? spellTime(from, precision) : "";
  const end = to <= duration ? spellTime(to, precision) : "";
  go(withRange(start || end ? `${start}..${end}` : ""));
}

const costsOf = attached((/** @type {import("./model/figures.js").CostedTree} */ tree) =>
  labelCosts(tree.stacks, tree.column, KEY).filter((lane) => lane.cost !== 0),
);

/** The costliest threads, and then the others as one. */
const lanesOf = attached((/** @type {import("./model/figures.js").CostedTree} */ tree) => {
  const lanes = costsOf(tree).map(({ value }) => ({ value, title: titleOf(value) }));
  const others = lanes.length > MOST_LANES ? lanes.splice(MOST_LANES - 1) : [];
  const placeOf = new Map(lanes.map(({ value }, i) => [value, i]));
  const seriesOf = tree.stacks.labelSets.map((set) => placeOf.get(set.get(KEY)) ?? lanes.length);
  if (others.length > 0) {
    lanes.push({ value: undefined, title: plural(others.length, "other") });
  } else if (lanes.length === 1 && lanes[0].value === undefined) {
    lanes[0].title = "all";
  }
  return { lanes, seriesOf, placeOf };
});

/**
 * @param {number} from a share of the duration
 * @param {number} to
 */
const extent = (from, to) => `left: ${from * 100}%; width: ${(Math.min(to, 1) - from) * 100}%`;

/**
 * A lane must stay in sight for its range or its thread to be picked again.
 * @param {import("./state.js").State} state
 */
function contentOf(state) {
  const others = withoutRange(state.filters).filter((filter) => !picksBy(filter, KEY));
  const tree = model.ask(state.metric, others).tree();
  const { lanes, seriesOf } = tree ? lanesOf(tree) : { lanes: [], seriesOf: [] };
  return { tree, lanes, seriesOf, isKept: keptValues(state, KEY) };
}

/**
 * Each lane's share of the cost within the range.
 * @param {import("./state.js").State} state
 * @param {ReturnType<typeof lanesOf>} content
 */
function sharesOf({ metric, filters }, { lanes, placeOf }) {
  const others = filters.filter((filter) => !picksBy(filter, KEY));
  const answer = model.ask(metric, others);
  const [tree, sums] = [answer.tree(), lanes.map(() => 0)];
  for (const thread of tree ? costsOf(tree) : []) {
    sums[placeOf.get(thread.value) ?? lanes.length - 1] += thread.cost;
  }
  return sums.map((sum) => percent(sum, answer.total));
}

export function activityStrip() {
  /** @type {import("./state.js").State} */
  let state;
  /** The ends of a range that is being selected, as shares of the duration. */
  let draft = { anchor: 0, caret: 0, isShown: false };
  const hasChanged = changeDetector();
  const names = h("div", { class: "names" });
  const marks = h("div", { class: "phases" });
  const axis = h("div", { class: "axis" });
  const canvas = h("canvas");
  const range = h("div", { class: "range" });
  const about =
    "Activity. The arrow keys move, with Shift they select, Enter applies and Escape clears.";
  const tracks = h(
    "div",
    { class: "tracks", tabindex: 0, role: "application", "aria-label": about },
    canvas,
    range,
  );

  const element = h("div", { class: "strip" }, marks, names, tracks, axis);

  function drawRange() {
    const { from = 0, to = Infinity } = state.answer.tree()?.stacks.range ?? {};
    const ends = draft.isShown ? [draft.anchor, draft.caret] : [from / duration, to / duration];
    range.hidden = !draft.isShown && from === 0 && to === Infinity;
    const [left, right] = ends.map((end) => Math.min(end, 1)).sort((a, b) => a - b);
    range.style.cssText = extent(left, right);
    range.dataset.length = right > left ? cost((right - left) * duration, "ns") : "";
  }

  function threadNames() {
    const { tree, lanes, isKept } = contentOf(state);
    const isOnlyOne = lanes.filter(({ value }) => isKept(value)).length === 1;
    const shares = tree ? sharesOf(state, lanesOf(tree)) : [];
    return lanes.map(({ value, title }, lane) => {
      const content = [h("span", {}, title), h("small", {}, shares[lane])];
      const attributes = { title, class: isKept(value) ? "lane" : "lane off" };
      const values = value === undefined || (isOnlyOne && isKept(value)) ? [] : [value];
      return value === undefined || lanes.length === 1
        ? h("div", attributes, ...content)
        : link({ filters: picking(KEY, values) }, attributes, ...content);
    });
  }

  function drawNames() {
    const level = levelOf(state);
    const labels = level ? levelNames(state, level) : threadNames();
    element.classList.toggle("level", Boolean(level));
    refill(names, labels).style.setProperty("--lanes", String(labels.length));
  }

  /** @param {number} width in the page's pixels */
  function paintThreads(width) {
    const { tree, lanes, seriesOf, isKept } = contentOf(state);
    const events = (tree?.stacks.events.count ?? 0) / lanes.length;
    const buckets = Math.ceil(Math.min(width / BAR, Math.max(events / 4, FEWEST_BARS))) || 1;
    const nanoseconds = nanosecondsIn(state.answer.metric.unit);
    const sizes = { series: lanes.length, buckets, duration, nanoseconds };
    const laneOf = (/** @type {number} */ at) => seriesOf[tree?.stacks.labels[at] ?? 0];
    const sums = tree ? activity(tree.stacks, tree.column, laneOf, sizes) : [];
    const most = Math.max(...sums.map((sum) => Math.max(...sum.map(Math.abs))));
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const [across, down] = [canvas.width / sizes.buckets, canvas.height / lanes.length];
    sums.forEach((sum, lane) => {
      pen.fillStyle = colour(isKept(lanes[lane].value) ? "active" : "plain");
      sum.forEach((value, bucket) => {
        const bar = value && Math.max((Math.abs(value) / most) * (down - 2), 1);
        const [left, right] = [bucket, bucket + 1].map((edge) => Math.round(edge * across));
        pen.fillRect(left, (lane + 1) * down - bar, right - left, bar);
      });
    });
  }

  function draw() {
    const { clientWidth: width, clientHeight: height } = tracks;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const level = levelOf(state);
    if (level) {
      tracks.dataset.scale = paintLevel(canvas, level);
    } else {
      paintThreads(width);
    }
    const ticks = ticksFor(0, duration, width).filter(
      ({ time }) => time < duration * (1 - 40 / width),
    );
    fill(
      axis,
      ticks.map(({ time, text }) =>
        h("span", { style: `left: ${(100 * time) / duration}%` }, text),
      ),
    );
  }

  function applyDraft() {
    const [from, to] = [draft.anchor, draft.caret].sort((a, b) => a - b);
    draft.isShown = false;
    if ((to - from) * tracks.clientWidth >= SHORTEST_DRAG) {
      keepRange(from * duration, to < 1 ? to * duration : Infinity, duration / tracks.clientWidth);
    }
    drawRange();
  }

  /** @param {number} share */
  const bounded = (share) => Math.max(0, Math.min(share, 1));
  /** @param {PointerEvent} event */
  const shareAt = ({ clientX }) =>
    bounded((clientX - tracks.getBoundingClientRect().left) / tracks.clientWidth);

  tracks.addEventListener("pointerdown", (event) => {
    if (event.button === 0) {
      tracks.setPointerCapture(event.pointerId);
      draft = { anchor: shareAt(event), caret: shareAt(event), isShown: true };
    }
  });
  tracks.addEventListener("pointermove", (event) => {
    if (tracks.hasPointerCapture(event.pointerId)) {
      draft.caret = shareAt(event);
      drawRange();
    }
  });
  tracks.addEventListener("pointerup", () => draft.isShown && applyDraft());
  for (const type of ["pointercancel", "blur"]) {
    tracks.addEventListener(type, () => {
      draft.isShown = false;
      drawRange();
    });
  }
  tracks.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -KEY_STEP, ArrowRight: KEY_STEP, Home: -1, End: 1 }[event.key];
    if (step && !event.altKey) {
      event.preventDefault();
      const caret = bounded(draft.caret + step);
      draft = { anchor: event.shiftKey ? draft.anchor : caret, caret, isShown: true };
      drawRange();
    } else if (event.key === "Enter" && draft.isShown) {
      applyDraft();
    } else if (event.key === "Escape") {
      draft.isShown = false;
      go(withRange(""));
      drawRange();
    }
  });
  keepDrawn(tracks, () => state && draw());

  /** @param {import("./state.js").State} next */
  function show(next) {
    state = next;
    const { phases = [] } = state.answer.metric;
    const links = (phases.length > 1 ? phases : []).map(({ from, to, between, name = "" }) => {
      const attributes = { style: extent(from / duration, to / duration), title: `Phase: ${name}` };
      return link(withRange(between), attributes, name);
    });
    refill(marks, links).hidden = links.length === 0;
    drawNames();
    // The bars do not depend on the range.
    if (hasChanged(state.metric, JSON.stringify(withoutRange(state.filters)))) {
      draw();
    }
    drawRange();
  }

  return { element, show };
}
