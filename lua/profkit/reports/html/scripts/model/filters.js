// The filters that the page has. Each gives the same figures as the command's flag of that name.

import { NodeBuilder, outermostOf } from "./nodes.js";
import { labelTest, select } from "./selector.js";
import { clip, parseRange } from "./time.js";
import { CALLS, COST } from "./types.js";

/**
 * @typedef {import("./types.js").Stacks} Stacks
 *
 * What to do with the functions that are marked with 1.
 * @typedef {object} Plan
 * @property {Uint8Array} [through] only stacks with one of them are kept
 * @property {boolean} [negate] those stacks are dropped instead
 * @property {boolean} [reroot] and start at the outermost of them
 * @property {Uint8Array} [hide]
 * @property {Uint8Array} [prune]
 * @property {boolean} [foldRecursion]
 *
 * @typedef {{ functions: import("./types.js").Functions, duration?: number }} Context
 */

/**
 * For each node: whether its path has one of the functions `through`, and whether it or a
 * descendant has a sample that is kept.
 * @param {Stacks} stacks
 * @param {Plan} plan
 */
function choose({ nodes, node: nodeOf }, { through, negate }) {
  const { count, parent, fn } = nodes;
  const reached = new Uint8Array(count).fill(through ? 0 : 1);
  for (let node = 1; through && node < count; node++) {
    reached[node] = reached[parent[node]] | through[fn[node]];
  }
  const needed = new Uint8Array(count);
  const flip = negate ? 1 : 0;
  for (let sample = 0; sample < nodeOf.length; sample++) {
    needed[nodeOf[sample]] = reached[nodeOf[sample]] ^ flip;
  }
  for (let node = count - 1; node > 0; node--) {
    needed[parent[node]] |= needed[node];
  }
  return { reached, needed };
}

/**
 * Where a function is called from once recursion is folded: from where its earlier frame was.
 * @param {NodeBuilder} tree
 * @param {number} caller
 * @param {number} fn
 */
function foldedCaller(tree, caller, fn) {
  let earlier = caller;
  while (earlier !== 0 && tree.fn[earlier] !== fn) {
    earlier = tree.parent[earlier];
  }
  return earlier === 0 ? caller : tree.parent[earlier];
}

/**
 * The new tree; for each old node, the new one that takes its cost, and whether that is the same frame.
 * If no frame moves, the old tree serves, with all that is known about it.
 * @param {import("./types.js").Nodes} nodes
 * @param {Plan} plan
 * @param {ReturnType<typeof choose>} chosen
 */
function rebuild(nodes, { reroot, hide, prune, foldRecursion }, { reached, needed }) {
  const { count, parent, fn, line, file } = nodes;
  const tree = reroot || hide || foldRecursion ? new NodeBuilder(count) : undefined;
  const target = new Int32Array(count);
  const [stays, pruned] = [new Uint8Array(count), new Uint8Array(count)];
  const outermost = foldRecursion ? outermostOf(nodes) : undefined;
  for (let node = 1; node < count; node++) {
    const above = parent[node];
    target[node] = target[above];
    pruned[node] = pruned[above] | (prune ? prune[fn[node]] : 0);
    if (needed[node] && !pruned[above] && !hide?.[fn[node]] && (!reroot || reached[node])) {
      const folds = tree && outermost && !outermost[node];
      const caller = folds ? foldedCaller(tree, target[above], fn[node]) : target[above];
      target[node] = tree ? tree.add(caller, fn[node], line[node], file[node]) : node;
      stays[node] = 1;
    }
  }
  return { tree, target, stays };
}

/**
 * @param {Stacks} stacks
 * @param {Plan} plan
 * @param {Context} context
 * @returns {Stacks}
 */
function rewrite(stacks, plan, { functions }) {
  const chosen = choose(stacks, plan);
  const { tree, target, stays } = rebuild(stacks.nodes, plan, chosen);
  const { length } = stacks.node;
  const [node, line, file] = [0, 0, 0].map(() => new Int32Array(length));
  const parts = new Uint8Array(length);
  const calledFrom = tree ?? stacks.nodes;
  for (let sample = 0; sample < length; sample++) {
    const old = stacks.node[sample];
    const isKept = old !== 0 && (chosen.reached[old] === 0) === Boolean(plan.negate);
    // A frame on the way to kept stacks loses its self cost, but was still called.
    const left = (isKept ? COST : 0) | (stacks.counted && stays[old] ? CALLS : 0);
    if (left !== 0) {
      const now = (node[sample] = target[old] || (tree?.add(0, functions.hidden) ?? 0));
      const hasOwnLine = isKept && stays[old] && stacks.line[sample] > 0;
      line[sample] = hasOwnLine ? stacks.line[sample] : calledFrom.line[now];
      file[sample] = hasOwnLine ? stacks.file[sample] : calledFrom.file[now];
      parts[sample] = left & stacks.parts[sample];
    }
  }
  const movesCost = Boolean(plan.through ?? plan.hide ?? plan.prune);
  const selfEstimated = stacks.selfEstimated || (stacks.estimated && movesCost);
  const nodes = tree?.finish() ?? stacks.nodes;
  return { ...stacks, nodes, node, line, file, parts, selfEstimated };
}

/**
 * @param {Stacks} stacks
 * @param {string} argument
 * @returns {Stacks}
 */
function withLabels(stacks, argument) {
  const isKept = stacks.labelSets.map(labelTest(argument, stacks.labelSets));
  return { ...stacks, node: stacks.node.map((node, i) => (isKept[stacks.labels[i]] ? node : 0)) };
}

/** @type {Record<string, (picked: Uint8Array) => Plan>} */
const PLANS = {
  focus: (picked) => ({ through: picked }),
  from: (picked) => ({ through: picked, reroot: true }),
  hide: (picked) => ({ hide: picked }),
  ignore: (picked) => ({ through: picked, negate: true }),
  prune: (picked) => ({ prune: picked }),
  only: (picked) => ({ hide: picked.map((mark) => 1 - mark) }),
};

/** @param {string} name */
export const takesSelector = (name) => Object.hasOwn(PLANS, name);

/** @param {string} name */
export const isFilter = (name) =>
  takesSelector(name) || ["fold-recursion", "where-label", "between"].includes(name);

/** @param {import("./types.js").Filter[]} filters */
export const withoutRange = (filters) => filters.filter(({ name }) => name !== "between");

/**
 * It throws if the argument means nothing.
 * @param {Stacks} stacks
 * @param {import("./types.js").Filter} filter
 * @param {Context} context
 */
export function apply(stacks, { name, argument }, context) {
  if (takesSelector(name)) {
    return rewrite(stacks, PLANS[name](select(argument, context.functions)), context);
  } else if (name === "fold-recursion") {
    return rewrite(stacks, { foldRecursion: true }, context);
  } else if (name === "where-label") {
    return rewrite(withLabels(stacks, argument), {}, context);
  } else if (context.duration === undefined) {
    throw new Error("this page has no times");
  }
  return rewrite(clip(stacks, parseRange(argument, context.duration)), {}, context);
}
