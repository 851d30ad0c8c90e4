// Zoom and search in the stand-alone flame graph. All it knows is read from the picture.

import { label } from "../shared/label.js";
import { QUERY_HINT, matcher } from "../shared/query.js";

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";
const MARGIN = 12;
const CHARACTER = 6.7;
const CONTROLS = 480;

const root = document.documentElement;
const layer = /** @type {Element} */ (document.getElementById("frames"));
const statusLine = /** @type {Element} */ (document.getElementById("status"));

const frames = [...layer.children].map((group) => {
  const [title, rect] = group.children;
  const [name, figures] = (title.textContent ?? "").split("\n");
  const [x, y, width] = ["x", "y", "width"].map((key) => Number(rect.getAttribute(key)));
  return { group, rect, name, figures, x, y, width, paint: rect.getAttribute("class") ?? "" };
});
/** @typedef {(typeof frames)[number]} Frame */

const shortNames = (document.getElementById("short-names")?.textContent ?? "").split("\n");
const names = [...new Set(frames.map((frame) => frame.name))];
const shortOf = new Map(names.map((name, i) => [name, shortNames[i]]));
const frameOf = new Map(frames.map((frame) => [frame.group, frame]));
/** @param {Frame} frame */
const depthOf = (frame) => Math.abs(frame.y - frames[0].y);
let zoomed = frames[0];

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
  set(controls, { x: span + MARGIN - CONTROLS, y: 6, width: CONTROLS, height: 34 });
}

/** A match inside another match is counted once. */
function highlight() {
  const matches = matcher(search.value);
  let width = 0;
  let within = Infinity;
  for (const frame of frames) {
    const isMatch = search.value !== "" && frame !== frames[0] && matches(frame.name);
    frame.rect.setAttribute("class", isMatch ? "match" : frame.paint);
    if (depthOf(frame) <= within) {
      within = isMatch ? depthOf(frame) : Infinity;
      width += isMatch ? frame.width : 0;
    }
  }
  const bound = layer.classList.contains("pruned") ? "at least " : "";
  const share = ((100 * width) / frames[0].width).toFixed(1);
  matched.textContent = search.value && `Matched: ${bound}${share}%`;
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
  root.append(controls);
  zoom(zoomed);

  layer.addEventListener("click", (event) => zoom(frameAt(event) ?? zoomed));
  root.addEventListener("mouseover", (event) => {
    const frame = frameAt(event);
    statusLine.textContent = frame ? `${frame.figures}  ${frame.name}` : "";
  });
  reset.addEventListener("click", () => zoom(frames[0]));
  search.addEventListener("input", highlight);
  addEventListener("resize", () => zoom(zoomed));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      zoom(frames[0]);
    } else if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
}

if (frames.length > 0) {
  start();
}
