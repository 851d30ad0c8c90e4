// The profile in a page, and the answers that it gives under a metric and some filters.

import { costedTree, functionsIn, linesIn, neighboursIn, pickRows } from "./figures.js";
import { apply, takesSelector } from "./filters.js";
import { ascending } from "./lists.js";
import { lazy, memoByValue } from "./memo.js";
import { asEstimate, exactTotal, needNoFunctions, scaledTo } from "./trimmed.js";
import { COST } from "./types.js";
import { unpackFigures, unpackFiles, unpackFunctions, unpackStacks } from "./unpack.js";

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
 * @property {number} least_arc the lightest were left out, and none of those cost more than this
 * @property {Packed[]} [lines] the lines, and the calls that were made from them
 * @property {number} [least_line]
 * @property {Slice} [files]
 *
 * @typedef {object} PackedSide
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
 * @property {string} [time_caption] its duration and waiting
 * @property {boolean} [level] its events are changes of a level
 * @property {string} [timed] it has no time, so a range turns to this metric
 * @property {Phase[]} [phases]
 *
 * As data.lua writes it.
 * @typedef {object} Description
 * @property {string} shape
 * @property {boolean} estimated
 * @property {boolean} self_estimated
 * @property {Metric[]} metrics the first is shown first
 * @property {PackedSide[]} sides the profile, and in a comparison its base
 * @property {import("./unpack.js").PackedFunctions} functions
 * @property {{ new: string[], base?: string[], is_cut?: boolean }} inputs as inputs.lua names them
 * @property {string[]} filters that were applied before the page was written
 * @property {{ paint: string, label: string }[]} legend
 * @property {{ filters: string[], shape: string, normalized?: boolean, runs: number }} [base]
 * @property {{ duration: number, from: number, to: number }} [time] with the range that the command kept
 * @property {import("./calls.js").PackedCalls} [calls]
 * @property {{ files: { path: string, lines: Slice }[], notes: string[] }} [sources]
 * @property {Slice} [picture]
 * @property {Record<string, import("./blobs.js").PackedList>} [changes]
 *
 * @typedef {"tree" | "subset"} Which
 * @typedef {{ stacks: Stacks, problems: string[] }} Filtered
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
  const rows = Array.from(fn, (_, row) => row).sort(
    (a, b) => self[b] - self[a] || total[b] - total[a] || ascending(names[fn[a]], names[fn[b]]),
  );
  return pickRows(figures, rows);
}

/**
 * The questions that embedded tables answer.
 * @param {import("./blobs.js").Blobs} blobs
 * @param {PackedTables} packed
 * @param {{ estimated: boolean, selfEstimated: boolean }} marks
 */
function measuredTables(blobs, packed, marks) {
  const arcs = lazy(() => unpackFigures(blobs, [packed.arcs], marks));
  const lines = lazy(() => ({
    ...unpackFigures(blobs, packed.lines ?? [], marks),
    files: unpackFiles(blobs, packed.files),
  }));
  /** @type {(column: Float64Array, value: number) => number[]} */
  const rowsWith = (column, value) => [...column.keys()].filter((row) => column[row] === value);
  return {
    /** @returns {Figures} */
    functions: () => unpackFigures(blobs, [packed.functions], marks),
    /** @type {(fn: number, role: "caller" | "callee") => Figures} */
    neighbours: (fn, role) =>
      role === "caller"
        ? pickRows({ ...arcs(), fn: arcs().caller }, rowsWith(arcs().callee, fn))
        : pickRows({ ...arcs(), fn: arcs().callee }, rowsWith(arcs().caller, fn)),
    /** @param {(fn: number, path: string, self: number) => void} visit gets each cost that has a line */
    eachPlaced(visit) {
      const { fn, file, self, files } = lines();
      fn.forEach((id, row) => visit(id, files[file[row]], self[row]));
    },
    /** @type {(path: string) => import("./types.js").Line[]} */
    lines(path) {
      const all = lines();
      return rowsWith(all.file, all.files.indexOf(path)).map((row) => ({
        fn: all.fn[row],
        line: all.line[row],
        callee: all.callee[row],
        self: all.self[row],
        total: all.total[row],
        calls: all.calls[row],
        estimated: all.estimated[row] > 0,
      }));
    },
  };
}

/**
 * The same questions, put to stacks.
 * @param {import("./figures.js").CostedTree} tree
 * @param {import("./types.js").Functions} functions
 * @param {boolean} isFlat it has no totals
 * @returns {ReturnType<typeof measuredTables>}
 */
function derivedTables(tree, { count, file: fileOf }, isFlat) {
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
          visit(nodes.fn[leaf], files[file[sample]], tree.costs[sample]);
        }
      });
    },
    lines: (path) => linesIn(tree, fileOf, path),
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
  const hasFlatSide = [0, 1].some((side) => shapeOf(side) === "flat");
  const unpacked = memoByValue(
    /** @type {(side: number, place: number, which: Which) => Stacks} */
    (side, place, which) => {
      const packed = description.sides[side].stacks[place];
      const own = { ...marks, estimated: marks.estimated || shapeOf(side) === "graph" };
      return unpackStacks(blobs, packed, packed[which] ?? packed.tree, functions.merged, own);
    },
  );

  /**
   * A filter that cannot be applied is passed over, with the reason in its place in `problems`.
   * @type {(side: number, place: number, which: Which, filters: Filter[]) => Filtered}
   */
  const filtered = memoByValue((side, place, which, filters) => {
    const last = filters.at(-1);
    if (!last) {
      return { stacks: unpacked(side, place, which), problems: [] };
    }
    const { stacks, problems } = filtered(side, place, which, filters.slice(0, -1));
    try {
      if (hasFlatSide && (takesSelector(last.name) || last.name === "fold-recursion")) {
        throw new Error("a flat profile has no stacks");
      }
      return { stacks: apply(stacks, last, context), problems: [...problems, ""] };
    } catch (error) {
      return { stacks, problems: [...problems, /** @type {Error} */ (error).message] };
    }
  }, KEPT);

  /** @type {(index: number, filters: Filter[]) => number} */
  const baseTotal = (index, filters) => kept(1, index, filters).total;

  /**
   * What some filters leave of one side's stacks.
   * @param {number} side
   * @param {number} index of a metric
   * @param {Filter[]} filters
   */
  function stacksUnder(side, index, filters) {
    const { stacks: place, column = 0, tables } = description.sides[side].metrics[index];
    if (place === undefined) {
      return undefined;
    }
    const { subset } = description.sides[side].stacks[place];
    const { stacks, problems } = filtered(side, place, "tree", filters);
    const applied = filters.filter((_, i) => !problems[i]);
    const merged = costedTree(stacks, column);
    const [mergedTotal] = merged.total;
    const plain = { problems, merged, drawn: merged, summed: merged, isSubset: false };
    if (!subset || !tables) {
      return { ...plain, total: mergedTotal, totalEstimated: stacks.selfEstimated };
    }
    const figures = unpackFigures(blobs, [tables.functions], marks);
    const exact = exactTotal(applied, { functions, figures, mergedTotal });
    const own = costedTree(filtered(side, place, "subset", filters).stacks, column);
    // A function or a thread may be too small for any of its stacks to have been drawn.
    const isSubset = own.total[0] !== 0 || exact === 0;
    // Costs that cancel each other may have a total near 0, which says nothing of their scale.
    const fitted = own.costs.some((cost) => cost < 0) ? own : scaledTo(own, exact);
    const summed = asEstimate(isSubset ? fitted : merged);
    return {
      ...plain,
      drawn: needNoFunctions(applied) ? merged : summed,
      summed,
      isSubset,
      total: Number.isNaN(exact) ? summed.total[0] : exact,
      totalEstimated: Number.isNaN(exact) || stacks.selfEstimated,
    };
  }

  /**
   * As in the command, the sides are scaled to equal totals after the filters. The command scales
   * each run, but the page has only their mean.
   * @param {NonNullable<ReturnType<typeof stacksUnder>>} left
   * @param {number} total
   */
  function normalized(left, total) {
    const isMean = (description.base?.runs ?? 0) > 2;
    const [drawn, summed] = [left.drawn, left.summed].map((tree) =>
      scaledTo(isMean ? asEstimate(tree) : tree, total),
    );
    const totalEstimated = left.totalEstimated || isMean;
    return { ...left, drawn, summed, totalEstimated, total: left.total && (total || left.total) };
  }

  /**
   * @param {number} side
   * @param {number} index of a metric
   * @param {Filter[]} filters
   */
  function answer(side, index, filters) {
    const { stacks: place, tables: packed, misfit } = description.sides[side].metrics[index];
    const metric = description.metrics[index];
    const unscaled = lazy(() => stacksUnder(side, index, filters));
    const problems = filters.map(
      (_, i) => unscaled()?.problems[i] ?? "this metric has no stacks here",
    );
    const isFiltered = problems.includes("");
    const left = lazy(() => {
      const own = unscaled();
      const isScaled = own && isFiltered && description.base?.normalized;
      return isScaled ? normalized(own, side === 0 ? baseTotal(index, filters) : own.total) : own;
    });
    const measured = isFiltered ? undefined : packed;
    const derived = measured ? undefined : left()?.summed;
    const tables = derived
      ? derivedTables(derived, functions, shapeOf(side) === "flat")
      : measuredTables(blobs, /** @type {PackedTables} */ (measured), marks);
    const total = isFiltered || side > 0 ? (left()?.total ?? 0) : metric.total;
    return {
      ...tables,
      functions: lazy(() => ranked(tables.functions(), functions.name)),
      /** The stacks to draw from the root. The next two differ only on a page that was trimmed. */
      tree: () => left()?.drawn,
      /** These have every moment, but not every function. */
      merged: () => left()?.merged,
      /** These are whole, for sums by function, but are a subset. */
      summed: () => left()?.summed,
      metric,
      total,
      /** What percentages are of. */
      whole: metric.percent_base === metric.total ? total : metric.percent_base,
      totalEstimated: isFiltered ? Boolean(left()?.totalEstimated) : marks.selfEstimated,
      selfEstimated: derived ? derived.stacks.selfEstimated : marks.selfEstimated,
      callsEstimated: Boolean(derived?.stacks.selfEstimated),
      problems,
      isFiltered,
      /** The tables come from a random subset of the stacks. */
      isSubset: isFiltered && Boolean(left()?.isSubset),
      /** The embedded tables, if the figures come from them and not from stacks. */
      measured,
      threshold: place === undefined ? 0 : description.sides[side].stacks[place].threshold,
      misfit,
    };
  }
  const kept = memoByValue(answer, KEPT);

  return {
    functions,
    context,
    hasFlatSide,
    /**
     * Equal questions give the same object.
     * @param {number} metric its place in `metrics`
     * @param {Filter[]} filters
     * @param {number} side 1 for the base of a comparison
     */
    ask: (metric, filters, side = 0) => kept(side, metric, filters),
  };
}
