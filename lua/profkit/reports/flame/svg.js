// Zoom and search in the stand-alone flame graph. All it knows is read from the picture.

import { BREAK, label } from "../shared/label.js";
import { QUERY_HINT, parseQuery } from "../shared/query.js";

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";
const MARGIN = 12;
const CHARACTER = 6.7;
const CONTROLS = 560;
/** The header with its controls and status line, which stays in the window. */
const HEADER = 78;
/** In a narrower window, the controls get a row of their own. */
const NARROW = 860;
const CONTROLS_ROW = 30;

const root = document.documentElement;
const layer = /** @type {Element} */ (document.getElementById("frames"));
const header = /** @type {Element} */ (document.getElementById("top"));
const body = document.createElementNS(SVG, "g");
const fullHeight = Number(root.getAttribute("height"));
const captions = [...header.querySelectorAll("text")].map((element) => ({
  element,
  text: element.textContent ?? "",
}));
const statusLine = /** @type {Element} */ (document.getElementById("status"));

const frames = [...layer.children].map((group) => {
  const [title, rect] = group.children;
  const [name, figures, where = ""] = (title.textContent ?? "").split("\n");
  const [x, y, width] = ["x", "y", "width"].map((key) => Number(rect.getAttribute(key)));
  const costs = group.getAttribute("data-costs")?.split(" ").map(Number) ?? [width];
  const paint = rect.getAttribute("class") ?? "";
  return { group, rect, name, figures, where, costs, x, y, width, paint };
});
/** @typedef {(typeof frames)[number]} Frame */

const shortNames = (document.getElementById("short-names")?.textContent ?? "").split("\n");
const names = [...new Set(frames.map((frame) => frame.name))];
const shortOf = new Map(names.map((name, i) => [name, shortNames[i]]));
const frameOf = new Map(frames.map((frame) => [frame.group, frame]));
/** @param {Frame} frame */
const depthOf = (frame) => Math.abs(frame.y - frames[0].y);
let zoomed = frames[0];
let cursor = frames[0];

/**
 * @param {string} tag
 * @param {object} properties
 */
const control = (tag, properties) => Object.assign(document.createElementNS(HTML, tag), properties);
const controls = document.createElementNS(SVG, "foreignObject");
const matched = control("output", {});
const reset = /** @type {HTMLButtonElement} */ (control("button", { textContent: "Reset zoom" }));
const search = /** @type {HTMLInputElement} */ (
  control("input", { type: "search", placeholder: QUERY_HINT, ariaLabel: "Search" })
);

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
function set(element, attributes) {
  for (const [key, value] of Object.entries(attributes)) {
    element.setAttribute(key, String(value));
  }
}

/**
 * @param {Frame} frame
 * @param {number} x
 * @param {number} width
 * @param {string} state
 */
function place(frame, x, width, state) {
  frame.group.setAttribute("class", state);
  set(frame.rect, { x, width, "stroke-width": width > 3 ? 1 : 0 });
  const words = label(frame.name, shortOf.get(frame.name), Math.floor((width - 6) / CHARACTER));
  if (words || frame.group.children[2]) {
    const text =
      frame.group.children[2] ?? frame.group.appendChild(document.createElementNS(SVG, "text"));
    set(text, { x: x + 3, y: frame.y + 13 });
    text.textContent = words;
  }
}

/**
 * Cuts the middle out of a caption until it fits.
 * @param {(typeof captions)[number]} caption
 * @param {number} pixels
 */
function fit({ element, text }, pixels) {
  element.textContent = text;
  for (let room = text.length - 1; room > 0 && element.getComputedTextLength() > pixels; room--) {
    element.textContent = label(text, "", room);
  }
}

const extraRow = () => (innerWidth < NARROW ? CONTROLS_ROW : 0);

function layOutHeader() {
  const [span, extra] = [root.getBoundingClientRect().width - 2 * MARGIN, extraRow()];
  const width = extra ? span : Math.min(CONTROLS, span / 2);
  const bottom = HEADER - MARGIN + extra;
  set(controls, { x: span + MARGIN - width, y: extra ? bottom - 46 : 2, width, height: 32 });
  fit(captions[0], extra ? span : span - width);
  fit(captions[1], span);
  set(header.children[0], { height: bottom });
  set(statusLine, { y: bottom - 4 });
  set(body, { transform: `translate(0 ${MARGIN / 2 + extra})` });
  set(root, { height: fullHeight + extra });
}

/** @param {Frame} target */
function zoom(target) {
  zoomed = target;
  const span = root.getBoundingClientRect().width - 2 * MARGIN;
  const scale = span / target.width;
  const first = frames.indexOf(target);
  let last = first;
  while (last + 1 < frames.length && depthOf(frames[last + 1]) > depthOf(target)) {
    last++;
  }
  let outermost = depthOf(target);
  for (let i = frames.length - 1; i >= 0; i--) {
    const frame = frames[i];
    if (i >= first && i <= last) {
      place(frame, MARGIN + (frame.x - target.x) * scale, frame.width * scale, "");
    } else if (i < first && depthOf(frame) < outermost) {
      outermost = depthOf(frame);
      place(frame, MARGIN, span, "outer");
    } else {
      frame.group.setAttribute("class", "hidden");
    }
  }
  reset.disabled = first === 0;
  pointAt(target);
}

/** @param {Frame} frame */
function pointAt(frame) {
  cursor.group.classList.remove("cursor");
  cursor = frame;
  statusLine.textContent = `${frame.figures}  ${frame.name}`;
}

/**
 * The frame that an arrow key leads to, if any.
 * @param {string} key
 */
function neighbour(key) {
  const shown = frames.filter(({ group }) => !group.classList.contains("hidden"));
  const at = shown.indexOf(cursor);
  const [before, after] = [shown.slice(0, at).reverse(), shown.slice(at + 1)];
  /** @param {Frame} frame */
  const isLevel = (frame) => frame.y === cursor.y;
  const parent = before.find((frame) => depthOf(frame) < depthOf(cursor));
  const child = after.slice(0, 1).find((frame) => depthOf(frame) > depthOf(cursor));
  const [up, down] = frames[1]?.y < frames[0].y ? [child, parent] : [parent, child];
  const [left, right] = [before.find(isLevel), after.find(isLevel)];
  return { ArrowUp: up, ArrowDown: down, ArrowLeft: left, ArrowRight: right }[key];
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.key === "Escape") {
    zoom(frames[0]);
  } else if (event.target === search || event.target === reset || event.altKey) {
    return;
  } else if (event.key === "/") {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Enter") {
    zoom(cursor);
  } else if (event.key.startsWith("Arrow")) {
    event.preventDefault();
    pointAt(neighbour(event.key) ?? cursor);
    cursor.group.classList.add("cursor");
    const { top, bottom } = cursor.rect.getBoundingClientRect();
    scrollBy(0, Math.min(top - HEADER - extraRow(), 0) + Math.max(bottom - innerHeight, 0));
  }
}

/** A match inside another match is counted once. */
function highlight() {
  const { isActive, problem, matches } = parseQuery(search.value);
  const sums = frames[0].costs.map(() => 0);
  let within = Infinity;
  for (const frame of frames) {
    const short = shortOf.get(frame.name)?.replaceAll(BREAK, "") ?? "";
    const texts = [frame.name, short, ...frame.where.split(" · ")].filter(Boolean);
    const isMatch = isActive && frame !== frames[0] && texts.some(matches);
    frame.rect.setAttribute("class", isMatch ? "match" : frame.paint);
    if (depthOf(frame) <= within) {
      within = isMatch ? depthOf(frame) : Infinity;
      frame.costs.forEach((cost, side) => (sums[side] += isMatch ? cost : 0));
    }
  }
  const bound = layer.classList.contains("pruned") ? "at least " : "";
  const shares = sums.map((sum, side) => {
    const whole = frames[0].costs[side];
    return whole === 0 ? "-" : `${((100 * sum) / whole).toFixed(1)}%`;
  });
  matched.textContent = isActive ? `Matched: ${bound}${shares.join(" → ")}` : problem;
}

/** @param {Event} event */
function frameAt(event) {
  const group = /** @type {Element} */ (event.target).closest("g");
  return group ? frameOf.get(group) : undefined;
}

function start() {
  root.removeAttribute("viewBox");
  root.setAttribute("width", "100%");
  controls.id = "controls";
  controls.appendChild(control("div", {})).append(matched, search, reset);
  header.append(controls, statusLine);
  body.append(...root.querySelectorAll(":scope > :is(g, text, rect):not(#paper, #top)"));
  root.append(body, header);
  layOutHeader();
  zoom(zoomed);
  addEventListener("scroll", () => set(header, { transform: `translate(0 ${scrollY})` }));
  scrollTo(0, frames[0].y + 2 * HEADER + extraRow() - innerHeight);

  layer.addEventListener("click", (event) => zoom(frameAt(event) ?? zoomed));
  root.addEventListener("mouseover", (event) => {
    const frame = frameAt(event);
    statusLine.textContent = frame ? `${frame.figures}  ${frame.name}` : "";
  });
  reset.addEventListener("click", () => zoom(frames[0]));
  search.addEventListener("input", highlight);
  addEventListener("resize", () => {
    layOutHeader();
    zoom(zoomed);
  });
  addEventListener("keydown", press);
}

if (frames.length > 0) {
  start();
}
