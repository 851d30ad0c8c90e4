// The call graph that Graphviz drew: its boxes select functions, and it pans and zooms.

import { annotate, h } from "./dom.js";
import { functions, placeOf, profile } from "./profile.js";
import { picked } from "./search.js";
import { go } from "./state.js";

const STEP = 1.4;

/**
 * Each box with its function, which its tooltip names; -1 if that could be several, or none.
 * @param {Element} svg
 */
function boxesOf(svg) {
  /** @type {Map<string, number>} */
  const byTooltip = new Map();
  functions.name.forEach((name, fn) => {
    const tooltip = `${name}\n${placeOf(fn)}`.trim();
    byTooltip.set(tooltip, byTooltip.has(tooltip) ? -1 : fn);
  });
  return [...svg.querySelectorAll(".node")].map((element) => {
    const tooltip = element.querySelector("a")?.getAttribute("xlink:title") ?? "";
    return { element, fn: byTooltip.get(tooltip.trim()) ?? -1 };
  });
}

/** @returns {import("./state.js").View} */
export function pictureView() {
  const picture = /** @type {NonNullable<typeof profile.picture>} */ (profile.picture);
  const svg = new DOMParser().parseFromString(picture.svg, "image/svg+xml").documentElement;
  const [, , naturalWidth, naturalHeight] = (svg.getAttribute("viewBox") ?? "")
    .split(" ")
    .map(Number);
  const scroller = h("div", { class: "picture", tabindex: 0, "aria-label": "Call graph" }, svg);
  const boxes = boxesOf(svg);
  for (const { element, fn } of boxes.filter((box) => box.fn >= 0)) {
    element.setAttribute("tabindex", "0");
    element.setAttribute("role", "link");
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
  }).map(([title, onclick]) => Object.assign(h("button", {}, title), { onclick }));
  scroller.addEventListener(
    "pointermove",
    ({ buttons: held, pointerType, movementX, movementY }) => {
      if (held === 1 && pointerType === "mouse") {
        scroller.scrollBy(-movementX, -movementY);
      }
    },
  );
  const footer = h("footer");
  annotate(footer, [picture.note]);

  /** @param {import("./state.js").State} state */
  function show({ fn: selected, q }) {
    if (scale === 0) {
      zoom(Math.max(fitWidth(), 0.45));
      scroller.scrollLeft = (scroller.scrollWidth - scroller.clientWidth) / 2;
    }
    for (const { element, fn } of boxes) {
      element.classList.toggle("faded", q !== "" && !picked(q)[fn]);
      element.classList.toggle("selected", fn >= 0 && fn === selected);
      if (fn >= 0 && fn === selected) {
        element.scrollIntoView({ block: "nearest", inline: "nearest" });
      }
    }
  }

  const toolbar = h("div", { class: "toolbar" }, ...buttons);
  return { element: h("div", { class: "view" }, toolbar, scroller, footer), show };
}
