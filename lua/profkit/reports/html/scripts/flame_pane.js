// What the flame graph and the flame chart share: a canvas that scrolls, the matches of the search,
// and what is said about a frame, by the pointer and above the picture.

import { keepDrawn } from "./canvas.js";
import { costAndShare } from "./cells.js";
import { fill, h, swatch, termsOf } from "./dom.js";
import { canFilter, filterButton, offerFilters, subjectsOf } from "./menu.js";
import { costUnder } from "./model/figures.js";
import { functions, placeOf, profile } from "./profile.js";
import { Stepper, searchFor } from "./search.js";
import { href } from "./state.js";

/** @typedef {import("./dom.js").Facts} Facts */

const GAP = 14;

class Tooltip {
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
class Readout {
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

/**
 * @param {import("./state.js").State} state
 * @param {Uint8Array} marks
 */
function matchedShare({ answer, base }, marks) {
  const shares = (base ? [base, answer] : [answer]).map((side) => {
    const tree = side.summed();
    return costAndShare(tree ? costUnder(tree, marks) : 0, side, tree?.stacks.estimated);
  });
  return `Matched: ${shares.join(" → ")}`;
}

/** @template Match of the search */
export class FlamePane {
  canvas = h("canvas");
  /** It is as high as the whole picture, and the canvas as the part in sight. */
  sheet = h("div", {}, this.canvas);
  scroller = h("div", { class: "flames", tabindex: 0, role: "application" }, this.sheet);
  footer = h("footer");
  matched = h("output");
  tooltip = new Tooltip();
  readout = new Readout();
  /** @type {Stepper<Match>} */
  stepper = new Stepper();

  /**
   * @param {object} view
   * @param {string} view.label
   * @param {HTMLElement[]} view.controls
   * @param {(scrolled: number) => void} view.paint
   * @param {(event: MouseEvent) => number} view.functionUnder -1 for none
   */
  constructor({ label, controls, paint, functionUnder }) {
    const { canvas, sheet, scroller } = this;
    const toolbar = h("div", { class: "toolbar" }, ...controls, this.matched, this.readout.element);
    this.element = h(
      "div",
      { class: "view" },
      toolbar,
      scroller,
      this.footer,
      this.tooltip.element,
    );
    this.draw = () => {
      canvas.style.height = `${Math.min(scroller.clientHeight, sheet.offsetHeight)}px`;
      paint(scroller.scrollTop);
    };
    scroller.ariaLabel = label;
    scroller.addEventListener("scroll", this.draw);
    keepDrawn(scroller, this.draw);
    canvas.addEventListener("contextmenu", (event) => {
      const fn = functionUnder(event);
      if (fn >= 0) {
        event.preventDefault();
        offerFilters(subjectsOf(fn), event);
      }
    });
  }

  /**
   * Follows the search box, and gives the functions that it picks, if it is active, and their matches.
   * @param {import("./state.js").State} state
   * @param {object} picture what the matches are found in
   * @param {(marks: Uint8Array) => Match[]} find
   */
  search(state, picture, find) {
    const search = searchFor(state.q);
    const marks = search.isActive ? search.marks : undefined;
    this.stepper.update([picture, search], () => (marks ? find(marks) : []));
    this.matched.textContent = marks ? matchedShare(state, marks) + this.stepper.place : "";
    return { marks, matches: this.stepper.matches };
  }
}
