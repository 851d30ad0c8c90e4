// The call graph that Graphviz drew: its boxes select functions, and it pans and zooms.

import { annotate, button, h } from "./dom.js";
import { onGestures } from "./gestures.js";
import { blobs, profile } from "./profile.js";
import { Stepper, searchFor } from "./search.js";
import { adjust, go } from "./state.js";

const STEP = 1.4;
/** The scale that it opens at, at least: the smallest text, of size 8, can then be read. */
const LEGIBLE = 0.9;

/**
 * Each box with its function, or -1 if it is not a function's.
 * @param {Element} svg
 */
function boxesOf(svg) {
  return [...svg.querySelectorAll(".node")].map((element) => ({
    element,
    fn: Number(/^fn(\d+)$/.exec(element.id)?.[1] ?? -1),
  }));
}

/** @returns {import("./state.js").View} */
export function pictureView() {
  const picture = blobs.text(/** @type {NonNullable<typeof profile.picture>} */ (profile.picture));
  const svg = new DOMParser().parseFromString(picture, "image/svg+xml").documentElement;
  const [, , naturalWidth, naturalHeight] = (svg.getAttribute("viewBox") ?? "")
    .split(" ")
    .map(Number);
  const scroller = h("div", { class: "picture", tabindex: 0, "aria-label": "Call graph" }, svg);
  const boxes = boxesOf(svg);
  // Functions are numbered by their self cost.
  const known = boxes.filter(({ fn }) => fn >= 0).sort((a, b) => a.fn - b.fn);
  for (const { element, fn } of known) {
    element.setAttribute("tabindex", "0");
    element.setAttribute("role", "link");
    element.setAttribute("data-fn", String(fn));
    element.addEventListener("click", () => go({ fn }));
    element.addEventListener("keydown", (event) => {
      if (/** @type {KeyboardEvent} */ (event).key === "Enter") {
        go({ fn });
      }
    });
  }

  let scale = 0;
  /** @param {number} next */
  function zoom(next) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight, scrollWidth, scrollHeight } =
      scroller;
    scale = next;
    svg.setAttribute("width", String(naturalWidth * scale));
    svg.setAttribute("height", String(naturalHeight * scale));
    scroller.scrollTo(
      ((scrollLeft + clientWidth / 2) / scrollWidth) * scroller.scrollWidth - clientWidth / 2,
      scrollTop &&
        ((scrollTop + clientHeight / 2) / scrollHeight) * scroller.scrollHeight - clientHeight / 2,
    );
  }
  const fitWidth = () => Math.min((scroller.clientWidth - 2) / naturalWidth, 1.2);
  const buttons = Object.entries({
    "Zoom in": () => zoom(scale * STEP),
    "Zoom out": () => zoom(scale / STEP),
    Fit: () => zoom(Math.min(fitWidth(), (scroller.clientHeight - 2) / naturalHeight)),
  }).map(([title, onclick]) => button(title, onclick));
  onGestures(scroller, {
    drag: (dx, dy) => scroller.scrollBy(-dx, -dy),
    pinch: (factor) => zoom(scale * factor),
  });
  /** @type {Stepper<(typeof boxes)[number]>} */
  const stepper = new Stepper();
  const matched = h("output");
  const banner = h("p", { class: "banner", role: "status" });
  const footer = h("footer");
  const drawnIn = profile.metrics[0].name;
  annotate(footer, [
    `The functions with the most self cost in ${drawnIn}. Select one for all its calls.`,
  ]);

  /** @param {Element} element */
  function centre(element) {
    const [box, frame] = [element, scroller].map((it) => it.getBoundingClientRect());
    scroller.scrollBy(
      (box.left + box.right - frame.left - frame.right) / 2,
      (box.top + box.bottom - frame.top - frame.bottom) / 2,
    );
  }

  const countMatches = () =>
    (matched.textContent = `Matched: ${stepper.matches.length} of the boxes${stepper.place}`);

  /** @param {import("./state.js").State} state */
  function show({ fn: selected, q, metric, answer }) {
    banner.hidden = metric === 0 && !answer.isFiltered;
    banner.textContent =
      `This picture does not follow the page: it was drawn in ${drawnIn}, without the page's ` +
      "filters. Copy as command gives the line for what you have chosen.";
    if (scale === 0) {
      zoom(Math.max(fitWidth(), LEGIBLE));
      centre(known[0]?.element ?? svg);
    }
    const search = searchFor(q);
    stepper.update([search], () => known.filter(({ fn }) => search.marks[fn]));
    countMatches();
    matched.hidden = !search.isActive;
    for (const { element, fn } of boxes) {
      element.classList.toggle("faded", search.isActive && !search.marks[fn]);
      element.classList.toggle("selected", fn >= 0 && fn === selected);
      if (fn >= 0 && fn === selected) {
        element.scrollIntoView({ block: "nearest", inline: "nearest" });
      }
    }
  }

  /** @param {number} direction */
  function step(direction) {
    const box = stepper.step(direction);
    if (box) {
      centre(box.element);
      countMatches();
      adjust({ fn: box.fn, closed: 1 });
    }
  }

  const toolbar = h("div", { class: "toolbar" }, ...buttons, matched);
  return { element: h("div", { class: "view" }, toolbar, banner, scroller, footer), show, step };
}
