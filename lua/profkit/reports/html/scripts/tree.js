// The source tree's view.

import { amount, costAndShare, named, share, trackFor } from "./cells.js";
import { annotate, button, h } from "./dom.js";
import { Grid } from "./grid.js";
import { canFilter, offerFilters, subjectsOf } from "./menu.js";
import { treeOf } from "./model/places.js";
import { functions } from "./profile.js";
import { Stepper, searchFor } from "./search.js";
import { adjust, go } from "./state.js";

/**
 * @typedef {import("./model/places.js").Row} Row
 * @typedef {import("./model/model.js").Answer} Answer
 */

/** A branch starts open if it has this much of the cost, and few enough children to take in. */
const OPEN_SHARE = 0.2;
const OPEN_CHILDREN = 12;

const FIELD = /** @type {const} */ (["file", "module"]).find((it) => functions[it].some(Boolean));
const NOTES = {
  file: "Functions without self cost are not listed.",
  module: "No function has a file, so this is by module; --locate TAGS finds files.",
  none: "No function has a file or a module; --locate TAGS finds files.",
};

/** @param {Row} row */
function subjectsIn({ fn, name, selectors }) {
  if (fn >= 0) {
    return subjectsOf(fn);
  }
  const selector = [...selectors].join(" || ");
  return selector ? [{ kind: "Directory", title: name, selector }] : [];
}

/**
 * @param {Row} row
 * @param {number} pixels
 */
function nameCell(row, pixels) {
  const { fn, name, depth, selectors } = row;
  const about = { class: "more", tabindex: -1, "aria-label": `Filter by ${name}` };
  const more = button("", (anchor) => offerFilters(subjectsIn(row), anchor), about);
  const room = (pixels - 18 * depth - 60) / 7.2;
  const text =
    fn >= 0
      ? named(fn, { room, tabindex: -1, inFile: true })
      : h("span", { class: "branch" }, name);
  const offersMore = canFilter && (fn >= 0 || selectors.size > 0);
  return [h("span", { class: "node", style: `--depth: ${depth}` }, text), offersMore && more];
}

/**
 * @param {Row[]} tree
 * @param {Answer} answer
 * @returns {import("./grid.js").Column[]}
 */
function columnsOf(tree, answer) {
  return [
    {
      key: "name",
      title: "Directory, file, function",
      width: "minmax(var(--name-width), 1fr)",
      cell: (node, pixels) => nameCell(tree[node], pixels),
    },
    {
      key: "self",
      title: "Self",
      width: trackFor(
        answer,
        true,
        Float64Array.from(tree, ({ self }) => self),
      ),
      cell: (node) => [
        amount(tree[node].self, answer, answer.selfEstimated),
        share(tree[node].self, answer),
      ],
    },
  ];
}

/** @returns {import("./state.js").View} */
export function treeView() {
  /** @type {{ answer: Answer, search: ReturnType<typeof searchFor>, tree: Row[], open: boolean[], fn: number }} */
  let shown;
  /** @type {Stepper<number>} */
  const stepper = new Stepper();
  /** @param {number} node */
  const isLeaf = (node) => shown.tree[node].fn >= 0;
  const footer = h("footer");
  const grid = new Grid({
    label: "Source tree",
    role: "treegrid",
    rowHeight: 28,
    activate: (node) => (isLeaf(node) ? go({ fn: shown.tree[node].fn }) : toggle(node)),
    visit: (node) => isLeaf(node) && adjust({ fn: shown.tree[node].fn }),
    attributes: (node) => ({
      "aria-level": shown.tree[node].depth + 1,
      "aria-expanded": isLeaf(node) ? undefined : String(shown.open[node]),
    }),
  });

  function matchedNote() {
    const { tree, answer } = shown;
    const sum = tree.reduce((all, { depth, self }) => all + (depth === 0 ? self : 0), 0);
    const figures = costAndShare(sum, answer, answer.selfEstimated);
    return `The sums are of the matching functions only: ${figures}${stepper.place}.`;
  }

  /** @param {number} selected */
  function list(selected) {
    const { tree, open, answer, search } = shown;
    const rows = [];
    for (let node = 0; node < tree.length; node = open[node] ? node + 1 : tree[node].end) {
      rows.push(node);
    }
    const notes = [rows.length === 0 && "Nothing to show.", search.isActive && matchedNote()];
    annotate(footer, [...notes, NOTES[FIELD ?? "none"]]);
    grid.show(columnsOf(tree, answer), rows, selected);
  }

  /** @param {number} node */
  function toggle(node) {
    shown.open[node] = !shown.open[node];
    list(node);
  }

  /** @param {number} node */
  function openDownTo(node) {
    for (; node >= 0; node = shown.tree[node].parent) {
      shown.open[node] = true;
    }
  }

  grid.element.addEventListener("keydown", ({ key, altKey }) => {
    const node = grid.rows[grid.cursor];
    if (node === undefined || altKey || (key !== "ArrowLeft" && key !== "ArrowRight")) {
      return;
    } else if (!isLeaf(node) && shown.open[node] === (key === "ArrowLeft")) {
      toggle(node);
    } else if (key === "ArrowLeft" && shown.tree[node].parent >= 0) {
      grid.moveTo(grid.rows.indexOf(shown.tree[node].parent));
    }
  });
  grid.element.addEventListener("contextmenu", (event) => {
    const node = grid.rows[grid.placeOf(event)];
    if (canFilter && node !== undefined && !isLeaf(node)) {
      event.preventDefault();
      offerFilters(subjectsIn(shown.tree[node]), event);
    }
  });

  /** @param {import("./state.js").State} state */
  function show({ answer, q, fn }) {
    const search = searchFor(q);
    if (shown?.answer !== answer || shown.search !== search) {
      const tree = FIELD ? treeOf(answer.functions(), functions, FIELD, search.marks) : [];
      const open = tree.map(
        ({ self, children }) =>
          search.isActive ||
          (Math.abs(self / answer.whole) >= OPEN_SHARE && children.size <= OPEN_CHILDREN),
      );
      shown = { answer, search, tree, open, fn: -1 };
    }
    stepper.update([shown], () => [...shown.tree.keys()].filter(isLeaf));
    const leaf = fn < 0 ? -1 : shown.tree.findIndex((row) => row.fn === fn);
    openDownTo(fn === shown.fn ? -1 : leaf);
    shown.fn = fn;
    list(leaf);
  }

  /** @param {number} direction */
  function step(direction) {
    const node = stepper.step(direction);
    if (node !== undefined) {
      openDownTo(node);
      list(node);
      adjust({ fn: shown.tree[node].fn, closed: 1 });
    }
  }

  function offerForCursor() {
    const row = shown.tree[grid.rows[grid.cursor]];
    offerFilters(
      row ? subjectsIn(row) : [],
      grid.body.querySelector("[aria-selected=true]") ?? grid.head,
    );
  }

  const element = h("div", { class: "view" }, grid.element, footer);
  return { element, show, step, offerFilters: offerForCursor };
}
