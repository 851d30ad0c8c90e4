// The profile in a page, and the answers that it gives under a metric and some filters.

import { costedTree, functionsIn, linesIn, neighboursIn, pickRows } from "./figures.js";
import { apply, takesSelector } from "./filters.js";
import { lazy, memo } from "./memo.js";
import { COST } from "./types.js";
import { unpackFigures, unpackFunctions, unpackNumbering, unpackStacks } from "./unpack.js";

/**
 * @typedef {import("./blobs.js").Packed} Packed
 * @typedef {import("./blobs.js").Slice} Slice
 * @typedef {import("./types.js").Figures} Figures
 * @typedef {import("./types.js").Filter} Filter
 * @typedef {import("./types.js").Stacks} Stacks
 *
 * What the producer measured, for a graph; or what merging small branches would have changed.
 * @typedef {object} PackedTables
 * @property {Packed} functions
 * @property {Packed} arcs
 * @property {number} least_arc those that cost less were left out
 * @property {Packed} [lines]
 * @property {number} [least_line]
 * @property {Slice} [files]
 *
 * @typedef {object} PackedSide
 * @property {{ id: Slice, fn?: Slice }} numbering
 * @property {import("./unpack.js").PackedStacks[]} stacks
 * @property {{ stacks?: number, column?: number, misfit?: string, tables?: PackedTables }[]} metrics
 *
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit
 * @property {number} total
 * @property {number} percent_base
 * @property {number} unfiltered_total
 * @property {string} caption
 * @property {boolean} [waits] totals include time suspended
 *
 * As data.lua writes it.
 * @typedef {object} Description
 * @property {string} shape
 * @property {boolean} estimated
 * @property {boolean} self_estimated
 * @property {Metric[]} metrics the first is shown first
 * @property {PackedSide[]} sides the profile, and in a comparison its base
 * @property {import("./unpack.js").PackedFunctions} functions
 * @property {string[]} inputs
 * @property {string[]} filters that were applied before the page was written
 * @property {{ paint: string, label: string }[]} legend
 * @property {{ inputs: string[], filters: string[], shape: string, normalized?: boolean }} [base]
 * @property {{ duration: number, phases: Phase[] }} [time]
 * @property {{ files: { path: string, lines: Slice }[], notes: string[] }} [sources]
 * @property {Slice} [picture]
 * @property {Record<string, Slice>} [changes]
 *
 * @typedef {{ from: number, to: number, between: string, name?: string }} Phase
 * @typedef {ReturnType<ReturnType<typeof openModel>["ask"]>} Answer
 */

/** How many filtered profiles are kept, so that Back and removing a filter are quick. */
const KEPT = 8;

/**
 * The largest self cost first, as `top` has them.
 * @param {Figures} figures
 * @param {string[]} names
 */
function ranked(figures, names) {
  const { fn, self, total } = figures;
  /** @type {(a: string, b: string) => number} */
  const byName = (a, b) => (a === b ? 0 : a < b ? -1 : 1);
  const rows = Array.from(fn, (_, row) => row).sort(
    (a, b) => self[b] - self[a] || total[b] - total[a] || byName(names[fn[a]], names[fn[b]]),
  );
  return pickRows(figures, rows);
}

/**
 * @param {import("./figures.js").CostedTree} tree
 * @param {number} total
 */
function scaledTo({ stacks, column, total: [own] }, total) {
  const factor = own > 0 && total > 0 ? total / own : 1;
  const costs = stacks.costs.map((list) => list.map((cost) => cost * factor));
  return costedTree({ ...stacks, costs }, column);
}

/**
 * The questions that embedded tables answer.
 * @param {import("./blobs.js").Blobs} blobs
 * @param {PackedTables} packed
 * @param {Int32Array} numbering
 * @param {{ estimated: boolean, selfEstimated: boolean }} marks
 */
function measuredTables(blobs, packed, numbering, marks) {
  const arcs = lazy(() => ({
    ...unpackFigures(blobs, packed.arcs, numbering, marks),
    caller: blobs.column(packed.arcs, "caller").map((id) => numbering[id]),
  }));
  const lines = lazy(() => {
    const table = packed.lines ?? { count: 0 };
    const [file, line, callee] = ["file", "line", "callee"].map((name) =>
      blobs.column(table, name),
    );
    /** @type {Map<number, string>} */
    const files = new Map(packed.files ? JSON.parse(blobs.text(packed.files)) : []);
    return { ...unpackFigures(blobs, table, numbering, marks), file, line, callee, files };
  });
  /** @type {(column: Float64Array, value: number | undefined) => number[]} */
  const rowsWith = (column, value) => [...column.keys()].filter((row) => column[row] === value);
  return {
    functions: () => unpackFigures(blobs, packed.functions, numbering, marks),
    /** @type {(fn: number, role: "caller" | "callee") => Figures} */
    neighbours: (fn, role) =>
      role === "caller"
        ? pickRows({ ...arcs(), fn: arcs().caller }, rowsWith(arcs().fn, fn))
        : pickRows(arcs(), rowsWith(arcs().caller, fn)),
    /** @param {(fn: number, path: string, self: number) => void} visit gets each cost that has a line */
    eachPlaced(visit) {
      const { fn, file, self, files } = lines();
      fn.forEach((id, row) => visit(id, files.get(file[row]) ?? "", self[row]));
    },
    /** @type {(path: string) => import("./types.js").Line[]} */
    lines(path) {
      const all = lines();
      return rowsWith(all.file, [...all.files].find((entry) => entry[1] === path)?.[0]).map(
        (row) => ({
          fn: all.fn[row],
          file: path,
          line: all.line[row],
          callee: all.callee[row] ? numbering[all.callee[row]] : -1,
          self: all.self[row],
          total: all.total[row],
          calls: all.calls[row],
          estimated: all.estimated[row] > 0,
        }),
      );
    },
  };
}

/**
 * The same questions, put to stacks.
 * @param {import("./figures.js").CostedTree} tree
 * @param {number} count of functions
 * @param {boolean} isFlat it has no totals
 * @returns {ReturnType<typeof measuredTables>}
 */
function derivedTables(tree, count, isFlat) {
  return {
    functions() {
      const figures = functionsIn(tree, count);
      return isFlat ? { ...figures, total: figures.total.fill(NaN) } : figures;
    },
    neighbours: (fn, role) => neighboursIn(tree, count, fn, role),
    eachPlaced(visit) {
      const { node, nodes, line, file, files, parts } = tree.stacks;
      node.forEach((leaf, sample) => {
        if (line[sample] > 0 && parts[sample] & COST) {
          visit(nodes.fn[leaf], files.get(file[sample]) ?? "", tree.costs[sample]);
        }
      });
    },
    lines: (path) => linesIn(tree, path),
  };
}

/**
 * @param {Description} description
 * @param {import("./blobs.js").Blobs} blobs
 */
export function openModel(description, blobs) {
  const functions = unpackFunctions(blobs, description.functions);
  const context = { functions, duration: description.time?.duration };
  const marks = { estimated: description.estimated, selfEstimated: description.self_estimated };
  /** @param {number} side */
  const shapeOf = (side) => (side === 0 ? description : description.base)?.shape;
  const numberingOf = memo((/** @type {number} */ side) =>
    unpackNumbering(blobs, description.sides[side].numbering, functions.merged),
  );
  const wholeStacks = description.sides.map(({ stacks }, side) =>
    stacks.map((packed) => {
      const isMerged = packed.threshold > 0;
      const own = {
        estimated: marks.estimated || shapeOf(side) === "graph" || isMerged,
        selfEstimated: marks.selfEstimated || isMerged,
      };
      return lazy(() => unpackStacks(blobs, packed, numberingOf(side), own));
    }),
  );

  /**
   * A filter that cannot be applied is passed over, with the reason in its place in `problems`.
   * @type {(key: string) => { stacks: Stacks, problems: string[] }}
   */
  const filtered = memo((key) => {
    /** @type {[number, number, Filter[]]} */
    const [side, place, filters] = JSON.parse(key);
    const last = filters.pop();
    if (!last) {
      return { stacks: wholeStacks[side][place](), problems: [] };
    }
    const { stacks, problems } = filtered(JSON.stringify([side, place, filters]));
    try {
      if (
        shapeOf(side) === "flat" &&
        (takesSelector(last.name) || last.name === "fold-recursion")
      ) {
        throw new Error("a flat profile has no stacks");
      }
      return { stacks: apply(stacks, last, context), problems: [...problems, ""] };
    } catch (error) {
      return { stacks, problems: [...problems, /** @type {Error} */ (error).message] };
    }
  }, KEPT);

  /** @type {(index: number, filters: Filter[]) => number} */
  const baseTotal = (index, filters) => kept(JSON.stringify([1, index, filters])).total;

  /**
   * @param {number} side
   * @param {number} index of a metric
   * @param {Filter[]} filters
   */
  function answer(side, index, filters) {
    const {
      stacks: place,
      column = 0,
      tables: packed,
      misfit,
    } = description.sides[side].metrics[index];
    const metric = description.metrics[index];
    const result = lazy(() =>
      place === undefined ? undefined : filtered(JSON.stringify([side, place, filters])),
    );
    const problems = filters.map(
      (_, i) => result()?.problems[i] ?? "this metric has no stacks here",
    );
    const isFiltered = problems.includes("");
    const tree = lazy(() => {
      const stacks = result()?.stacks;
      const own = stacks && costedTree(stacks, column);
      // As in the command, the sides are scaled to equal totals after the filters.
      const isScaled = own && isFiltered && side === 0 && description.base?.normalized;
      return isScaled ? scaledTo(own, baseTotal(index, filters)) : own;
    });
    const measured = isFiltered ? undefined : packed;
    const derived = measured ? undefined : tree();
    const tables = derived
      ? derivedTables(derived, functions.count, shapeOf(side) === "flat")
      : measuredTables(blobs, /** @type {PackedTables} */ (measured), numberingOf(side), marks);
    const total = isFiltered || side > 0 ? (tree()?.total[0] ?? 0) : metric.total;
    return {
      ...tables,
      functions: lazy(() => ranked(tables.functions(), functions.name)),
      tree,
      metric,
      total,
      /** What percentages are of. */
      whole: metric.percent_base === metric.total ? total : metric.percent_base,
      selfEstimated: derived ? derived.stacks.selfEstimated : marks.selfEstimated,
      problems,
      isFiltered,
      /** The embedded tables, if the figures come from them and not from stacks. */
      measured,
      threshold: place === undefined ? 0 : description.sides[side].stacks[place].threshold,
      misfit,
    };
  }
  const kept = memo((/** @type {string} */ key) => {
    const [side, index, filters] = JSON.parse(key);
    return answer(side, index, filters);
  }, KEPT);

  return {
    functions,
    /**
     * Equal questions give the same object.
     * @param {number} metric its place in `metrics`
     * @param {Filter[]} filters
     * @param {number} side 1 for the base of a comparison
     */
    ask: (metric, filters, side = 0) => kept(JSON.stringify([side, metric, filters])),
  };
}
