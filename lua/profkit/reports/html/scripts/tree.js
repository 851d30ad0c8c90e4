// The source tree: self cost rolled up from function to file to directory.

import { matcher } from "../../shared/query.js";
import { amount, named, share, trackFor } from "./cells.js";
import { annotate, h } from "./dom.js";
import { Grid } from "./grid.js";
import { columns, memo } from "./packed.js";
import { linksOf, words } from "./profile.js";
import { picked } from "./search.js";
import { adjust, go } from "./state.js";

/** A branch starts open if it has this much of the cost, and few enough children to take in. */
const OPEN_SHARE = 0.2;
const OPEN_CHILDREN = 12;

const treeOf = memo((/** @type {import("./profile.js").Metric} */ metric) => {
  const nodes = columns(metric.tree.nodes, ["depth", "self", "fn", "name"]);
  const links = linksOf(nodes.depth);
  const children = new Int32Array(nodes.depth.length);
  links.parent.forEach((parent) => parent >= 0 && children[parent]++);
  const open = Array.from(
    nodes.self,
    (self, node) => Math.abs(self / metric.total) >= OPEN_SHARE && children[node] <= OPEN_CHILDREN,
  );
  return { ...nodes, ...links, open, metric };
});
/** @typedef {ReturnType<typeof treeOf>} Tree */

/**
 * The nodes that a search keeps: the functions it picks, and the branches that lead to them.
 * @param {Tree} tree
 * @param {string} query
 */
function keptBy(tree, query) {
  const marks = picked(query);
  const matches = matcher(query);
  const kept = Array.from(tree.fn, (fn, node) =>
    fn >= 0 ? marks[fn] === 1 : matches(words[tree.name[node]]),
  );
  for (let node = kept.length - 1; node >= 0; node--) {
    if (kept[node] && tree.parent[node] >= 0) {
      kept[tree.parent[node]] = true;
    }
  }
  return kept;
}

/**
 * @param {Tree} tree
 * @returns {import("./grid.js").Column[]}
 */
function columnsOf({ fn, depth, name, self, metric }) {
  /** @param {number} node */
  const branch = (node) =>
    h(
      "span",
      { class: "node", style: `--depth: ${depth[node] - depth[0]}` },
      fn[node] >= 0
        ? named(fn[node], { room: 80, tabindex: -1, unplaced: true })
        : h("span", { class: "branch" }, words[name[node]]),
    );
  return [
    {
      key: "name",
      title: "Directory, file, function",
      width: "minmax(var(--name-width), 1fr)",
      cell: (node) => [branch(node)],
    },
    {
      key: "self",
      title: "Self",
      width: trackFor(metric, true),
      cell: (node) => [
        amount(self[node], metric, metric.self_estimated),
        share(self[node], metric),
      ],
    },
  ];
}

/** @returns {import("./state.js").View} */
export function treeView() {
  /** @type {{ tree: Tree, q: string, fn: number, kept: boolean[], open: boolean[] }} */
  let shown;
  /** @param {number} node */
  const isLeaf = (node) => shown.tree.fn[node] >= 0;
  const footer = h("footer");
  const grid = new Grid({
    label: "Source tree",
    role: "treegrid",
    rowHeight: 28,
    activate: (node) => (isLeaf(node) ? go({ fn: shown.tree.fn[node] }) : toggle(node)),
    visit: (node) => isLeaf(node) && adjust({ fn: shown.tree.fn[node] }),
    attributes: (node) => ({
      "aria-level": shown.tree.depth[node] - shown.tree.depth[0] + 1,
      "aria-expanded": isLeaf(node) ? undefined : String(shown.open[node]),
    }),
  });

  /** @param {number} selected */
  function list(selected) {
    const { tree, kept, open } = shown;
    const rows = [];
    for (let node = 0; node < kept.length; node = open[node] ? node + 1 : tree.end[node]) {
      if (kept[node]) {
        rows.push(node);
      }
    }
    annotate(footer, [rows.length === 0 && "Nothing to show.", tree.metric.tree.note]);
    grid.show(columnsOf(tree), rows, selected);
  }

  /** @param {number} node */
  function toggle(node) {
    shown.open[node] = !shown.open[node];
    list(node);
  }

  grid.element.addEventListener("keydown", ({ key, altKey }) => {
    const node = grid.rows[grid.cursor];
    if (node === undefined || altKey || (key !== "ArrowLeft" && key !== "ArrowRight")) {
      return;
    } else if (!isLeaf(node) && shown.open[node] === (key === "ArrowLeft")) {
      toggle(node);
    } else if (key === "ArrowLeft" && shown.tree.parent[node] >= 0) {
      grid.moveTo(grid.rows.indexOf(shown.tree.parent[node]));
    }
  });

  /** @param {import("./state.js").State} state */
  function show({ metric, q, fn }) {
    const tree = treeOf(metric);
    if (shown?.tree !== tree || shown.q !== q) {
      const kept = keptBy(tree, q);
      shown = { tree, q, fn: -1, kept, open: q ? [...kept] : tree.open };
    }
    const leaf = tree.fn.indexOf(fn);
    for (let node = fn === shown.fn ? -1 : leaf; node >= 0; node = tree.parent[node]) {
      shown.open[node] = true;
    }
    shown.fn = fn;
    list(leaf);
  }

  return { element: h("div", { class: "view" }, grid.element, footer), show };
}
