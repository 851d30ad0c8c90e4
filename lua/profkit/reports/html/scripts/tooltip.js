// What the flame graph says about the frame that is pointed at.

import { fill, h } from "./dom.js";
import { functions, placeOf } from "./profile.js";
import { change, cost, percent } from "./units.js";

const GAP = 14;

/**
 * @param {HTMLElement} tooltip
 * @param {import("./frames.js").Frames} frames
 * @param {number} frame
 * @param {import("./profile.js").Metric} metric
 */
export function describe(tooltip, frames, frame, { unit, total: whole }) {
  const fn = frames.fn[frame];
  const [total, self, base] = [frames.total[frame], frames.self[frame], frames.base[frame]];
  /** @param {number} value */
  const figure = (value) => (frames.estimated ? "~" : "") + cost(value, unit);
  /** @param {number} value */
  const withShare = (value) => `${figure(value)} (${percent(value, whole)})`;
  const facts = Number.isNaN(base)
    ? { Total: withShare(total), Self: frame > 0 && !Number.isNaN(self) && withShare(self) }
    : { Base: figure(base), New: figure(total), Change: change(base, total, unit) };
  const terms = Object.entries(facts).flatMap(([term, text]) =>
    text ? [h("dt", {}, term), h("dd", {}, text)] : [],
  );
  fill(tooltip, [
    h("strong", {}, functions.name[fn] ?? "all"),
    frame > 0 && h("small", {}, placeOf(fn)),
    h("dl", { class: "facts" }, ...terms),
  ]);
}

/**
 * Puts it by a point of the window, on the side where it fits.
 * @param {HTMLElement} tooltip
 * @param {number} x
 * @param {number} y
 */
export function place(tooltip, x, y) {
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.max(Math.min(x + GAP, innerWidth - width - GAP), 0);
  const top = Math.max(y + GAP + height > innerHeight ? y - GAP - height : y + GAP, 0);
  tooltip.style.translate = `${left}px ${top}px`;
}
