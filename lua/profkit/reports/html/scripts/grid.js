// A table of any length that draws only the rows in sight. Rows are numbers that its owner chooses.

import { fill, h, refill } from "./dom.js";

/**
 * @typedef {object} Column
 * @property {string} key also its class
 * @property {import("./dom.js").Child} title
 * @property {string} width a CSS grid track
 * @property {(row: number, pixels: number) => import("./dom.js").Child[]} cell
 * @property {string} [order] for aria-sort
 *
 * @typedef {object} Behaviour
 * @property {string} label
 * @property {number} rowHeight
 * @property {string} [role]
 * @property {(row: number) => void} [activate] on a click or Enter
 * @property {(row: number) => void} [visit] when a key moves to it
 * @property {(row: number) => Record<string, string | number | undefined>} [attributes]
 */

const SPARE_ROWS = 3;
let grids = 0;

/** @param {import("./dom.js").Child} child */
const asElement = (child) => (typeof child === "string" ? h("span", {}, child) : child);

export class Grid {
  /** @type {Column[]} */
  columns = [];
  /** @type {number[]} */
  rows = [];
  /** A place in `rows`, or -1. */
  cursor = -1;
  id = `grid${grids++}`;
  head = h("div", { class: "head", role: "row" });
  body = h("div", { class: "body", role: "rowgroup" });
  element = h("div", { class: "grid", tabindex: 0 }, this.head, this.body);

  /** @param {Behaviour} behaviour */
  constructor(behaviour) {
    this.behaviour = behaviour;
    this.element.role = behaviour.role ?? "grid";
    this.element.ariaLabel = behaviour.label;
    this.element.style.setProperty("--row", `${behaviour.rowHeight}px`);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.press(event));
    this.body.addEventListener("click", (event) => this.click(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /**
   * @param {Column[]} columns
   * @param {number[]} rows
   * @param {number} selected a row, which is brought into sight if it was not selected before
   */
  show(columns, rows, selected) {
    const before = this.rows[this.cursor];
    Object.assign(this, { columns, rows, cursor: rows.indexOf(selected) });
    this.element.ariaRowCount = String(rows.length + 1);
    this.element.style.setProperty("--columns", columns.map(({ width }) => width).join(" "));
    this.body.style.height = `${rows.length * this.behaviour.rowHeight}px`;
    const headings = columns.map(({ key, title, order }) =>
      h("div", { class: key, role: "columnheader", "aria-sort": order }, title),
    );
    refill(this.head, headings);
    if (selected !== before) {
      this.reveal();
    }
    this.draw();
  }

  /** Scrolls to the cursor: just enough if it is near, else until it is in the upper third. */
  reveal() {
    const { rowHeight } = this.behaviour;
    const room = this.element.clientHeight - this.head.offsetHeight - rowHeight;
    const offset = this.cursor * rowHeight - this.element.scrollTop;
    const outside = offset < 0 ? offset : Math.max(offset - room, 0);
    if (this.cursor >= 0) {
      this.element.scrollTop += Math.abs(outside) > rowHeight ? offset - room / 3 : outside;
    }
  }

  draw() {
    const { rowHeight, attributes } = this.behaviour;
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(Math.floor(scrollTop / rowHeight) - SPARE_ROWS, 0);
    const last = Math.ceil((scrollTop + clientHeight) / rowHeight) + SPARE_ROWS;
    const widths = [...this.head.children].map((heading) => heading.clientWidth);
    const drawn = this.rows.slice(first, last).map((row, offset) => {
      const place = first + offset;
      const own = {
        id: `${this.id}-${place}`,
        role: "row",
        "aria-rowindex": place + 2,
        "aria-selected": place === this.cursor,
        style: `top: ${place * rowHeight}px`,
      };
      const cells = this.columns.map(({ key, cell }, column) =>
        h("div", { class: key, role: "gridcell" }, ...cell(row, widths[column]).map(asElement)),
      );
      return h("div", { ...own, ...attributes?.(row) }, ...cells);
    });
    fill(this.body, drawn);
    this.hideCovered();
    const active = drawn[this.cursor - first]?.id ?? "";
    this.element.setAttribute("aria-activedescendant", active);
  }

  /** The names stay while the rest scrolls under them, and a figure's last digits alone would mislead. */
  hideCovered() {
    const names = this.element.scrollLeft > 0 && this.head.querySelector(".name");
    const edge = names ? names.getBoundingClientRect().right : -Infinity;
    const figures = names ? [...this.body.querySelectorAll(".name ~ * > *")] : [];
    const covered = figures.filter((figure) => figure.getBoundingClientRect().left < edge);
    covered.forEach((figure) => figure.classList.add("covered"));
  }

  /**
   * The place in `rows` that an event is on, or -1.
   * @param {Event} event
   */
  placeOf({ target }) {
    const line = /** @type {Element} */ (target).closest(".body > *");
    return line ? Number(line.ariaRowIndex) - 2 : -1;
  }

  /** @param {MouseEvent} event */
  click(event) {
    const target = /** @type {Element} */ (event.target);
    if (target.closest("button")) {
      return;
    } else if (this.placeOf(event) >= 0 && !target.closest("a") && getSelection()?.isCollapsed) {
      this.cursor = this.placeOf(event);
      this.behaviour.activate?.(this.rows[this.cursor]);
      this.draw();
    }
    this.element.focus({ preventScroll: true });
  }

  /** @param {number} place */
  moveTo(place) {
    this.cursor = Math.max(0, Math.min(place, this.rows.length - 1));
    this.reveal();
    this.draw();
    this.behaviour.visit?.(this.rows[this.cursor]);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const page = Math.floor(this.element.clientHeight / this.behaviour.rowHeight) - 2;
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (event.target !== this.element || event.altKey || this.rows.length === 0) {
      return;
    } else if (step) {
      event.preventDefault();
      this.moveTo(this.cursor + step);
    } else if (event.key === "Enter" && this.cursor >= 0) {
      this.behaviour.activate?.(this.rows[this.cursor]);
    }
  }
}
