// What the flame graph and the flame chart say about a frame: by the pointer, and above the picture.

import { fill, h, swatch } from "./dom.js";
import { canFilter, filterButton } from "./menu.js";
import { functions, placeOf, profile } from "./profile.js";
import { href } from "./state.js";

/** @typedef {Record<string, string | false>} Facts by term */

const GAP = 14;

/** @param {Facts} facts */
function termsOf(facts) {
  return Object.entries(facts).flatMap(([term, text]) =>
    text ? [h("dt", {}, term), h("dd", {}, text)] : [],
  );
}

export class Tooltip {
  element = h("div", { class: "tooltip", role: "status", hidden: "" });

  /**
   * @param {number} fn -1 for the root
   * @param {Facts} facts
   */
  describe(fn, facts) {
    fill(this.element, [
      h("strong", {}, functions.name[fn] ?? "all"),
      fn >= 0 && h("small", {}, placeOf(fn)),
      h("dl", { class: "facts" }, ...termsOf(facts)),
    ]).hidden = false;
  }

  /**
   * Puts it by a point of the window, on the side where it fits.
   * @param {number} x
   * @param {number} y
   */
  place(x, y) {
    const { offsetWidth: width, offsetHeight: height } = this.element;
    const left = Math.max(Math.min(x + GAP, innerWidth - width - GAP), 0);
    const top = Math.max(y + GAP + height > innerHeight ? y - GAP - height : y + GAP, 0);
    this.element.style.translate = `${left}px ${top}px`;
  }

  hide() {
    this.element.hidden = true;
  }
}

/** The line that keeps the figures of the frame that was last chosen, or else the legend. */
export class Readout {
  fn = -1;
  name = h("a", { class: "selection" });
  facts = h("dl");
  filter = filterButton("Filter…", () => this.fn);
  legend = h(
    "div",
    { class: "legend" },
    ...profile.legend.map((entry) => h("span", {}, swatch(entry.paint), entry.label)),
  );
  element = h("div", { class: "readout" }, this.filter, this.name, this.facts, this.legend);

  /**
   * @param {number} fn or -1
   * @param {Facts} facts
   */
  show(fn, facts) {
    this.fn = fn;
    this.name.href = href({ view: "functions", fn });
    this.name.ariaLabel = this.name.title = `Detail of ${functions.name[fn]}`;
    fill(this.name, [functions.name[fn]]).hidden = fn < 0;
    fill(this.facts, termsOf(facts)).hidden = fn < 0;
    this.filter.hidden = fn < 0 || !canFilter;
    this.legend.hidden = fn >= 0;
  }
}
