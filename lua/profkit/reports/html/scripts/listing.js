// A view that lists functions: sorted by any column, narrowed by the search, with one selected.

import { named } from "./cells.js";
import { annotate, h } from "./dom.js";
import { Grid } from "./grid.js";
import { ascending } from "./model/lists.js";
import { changeDetector } from "./model/memo.js";
import { functions } from "./profile.js";
import { searchFor } from "./search.js";
import { adjust, go, link } from "./state.js";
import { count, plural } from "./units.js";

/**
 * @typedef {object} Field
 * @property {string} key
 * @property {string} title
 * @property {string} width
 * @property {import("./grid.js").Column["cell"]} cell
 * @property {(row: number) => number | string} value numbers sort downwards, words upwards
 *
 * @typedef {object} Content
 * @property {Float64Array} fn the function of each row
 * @property {Field[]} fields
 * @property {string} order the key that the rows are already sorted by, if any
 * @property {(string | false | undefined)[]} notes
 */

/**
 * Unknown figures come last either way, and ties keep their order.
 * @param {number[]} rows
 * @param {Field} field
 * @param {boolean} reversed
 */
function sorted(rows, field, reversed) {
  /** @type {(number | string)[]} */
  const values = [];
  rows.forEach((row) => (values[row] = field.value(row)));
  const sign = (typeof values[rows[0]] === "string") === reversed ? -1 : 1;
  return rows
    .filter((row) => !Number.isNaN(values[row]))
    .sort((a, b) => sign * ascending(values[a], values[b]))
    .concat(rows.filter((row) => Number.isNaN(values[row])));
}

/**
 * @param {Float64Array} fn
 * @returns {Field}
 */
export function nameField(fn) {
  return {
    key: "name",
    title: "Function",
    width: "minmax(var(--name-width), 1fr)",
    cell: (row, pixels) => [named(fn[row], { room: (pixels - 32) / 7.2, tabindex: -1 })],
    value: (row) => functions.name[fn[row]],
  };
}

/**
 * @param {string} label
 * @param {(state: import("./state.js").State) => Content} contentOf gives equal content alike
 * @returns {import("./state.js").View}
 */
export function listing(label, contentOf) {
  /** @type {Content} */
  let content;
  /** @type {number[]} */
  let rows;
  const hasChanged = changeDetector();
  const grid = new Grid({
    label,
    rowHeight: 28,
    attributes: (row) => ({ "data-fn": content.fn[row] }),
    activate: (row) => go({ fn: content.fn[row] }),
    visit: (row) => adjust({ fn: content.fn[row] }),
  });
  const footer = h("footer");

  /** @param {import("./state.js").State} state */
  function show(state) {
    const { q, sort: wanted, fn } = state;
    content = contentOf(state);
    const { marks, isActive } = searchFor(q);
    const isKnown = content.fields.some(({ key }) => key === wanted.replace(/^-/, ""));
    const sort = isKnown ? wanted : content.order;
    const by = content.fields.find(({ key }) => key === sort.replace(/^-/, ""));
    const reversed = sort.startsWith("-");
    if (hasChanged(content, q, sort)) {
      rows = Array.from(content.fn, (_, row) => row).filter((row) => marks[content.fn[row]]);
      rows = by && sort !== content.order ? sorted(rows, by, reversed) : rows;
      grid.element.scrollTop = 0;
    }
    const rises = (typeof by?.value(0) === "string") !== reversed;
    const columns = content.fields.map((field) => ({
      ...field,
      title: link({ sort: (sort === field.key ? "-" : "") + field.key }, {}, field.title),
      order: field === by ? (rises ? "ascending" : "descending") : undefined,
    }));
    const all = plural(content.fn.length, "function");
    annotate(footer, [
      isActive ? `${count(rows.length)} of ${all} match.` : `${all}.`,
      ...content.notes,
    ]);
    grid.show(columns, rows, content.fn.indexOf(fn));
  }

  return { element: h("div", { class: "view" }, grid.element, footer), show };
}
