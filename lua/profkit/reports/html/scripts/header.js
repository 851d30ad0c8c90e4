// The header's total, and what must be said about the figures under the page's filters.

import { byId, h } from "./dom.js";
import { labelCosts } from "./model/figures.js";
import { profile } from "./profile.js";
import { change, cost, count, percent } from "./units.js";

/** @typedef {import("./state.js").State} State */

const total = byId("total");
const time = byId("time");
const verdict = byId("verdict");
const judged = verdict.textContent;
const caveat = byId("top").appendChild(h("p", { class: "caveat", role: "status" }));

/** @param {State} state */
function captionOf({ answer, base }) {
  const { unit, caption, unfiltered_total: whole } = answer.metric;
  /** @param {State["answer"]} side */
  const figure = (side) => (side.totalEstimated ? "~" : "") + cost(side.total, unit);
  if (!answer.isFiltered) {
    return caption;
  } else if (base) {
    return `${figure(base)} → ${figure(answer)}, ${change(base.total, answer.total, unit)}`;
  } else if (answer.metric.percent_base !== answer.metric.total) {
    return `${figure(answer)}, ${percent(answer.total, answer.whole)} of the base`;
  }
  const isAll = Math.abs(answer.total - whole) <= Math.abs(whole) * 1e-12;
  return (
    figure(answer) + (isAll ? "" : `, ${percent(answer.total, whole)} of ${cost(whole, unit)}`)
  );
}

/**
 * The duration and the waiting, as `p:describe_time` gives them for the whole profile.
 * @param {State} state
 */
function timeCaptionOf({ answer, base }) {
  const tree = answer.isFiltered && !base ? answer.summed() : undefined;
  if (!tree) {
    return answer.metric.time_caption ?? "";
  }
  const { from = 0, to = 0, duration = 0 } = profile.time ?? {};
  const { range } = tree.stacks;
  const length = Math.min(range.to, to, duration) - Math.max(range.from, from);
  const costs = labelCosts(tree.stacks, tree.column, "activity");
  const [whole] = tree.total;
  const mark = tree.stacks.selfEstimated ? "~" : "";
  const shares = Object.entries({ waiting: "waiting", ready: "ready for a core" }).map(
    ([activity, words]) => {
      const part = costs.find(({ value }) => value === activity)?.cost ?? 0;
      const share = percent(part, whole);
      return whole > 0 && parseFloat(share) > 0 ? `, ${mark}${share} ${words}` : "";
    },
  );
  const growth = answer.metric.level && range.from > 0 ? ", the growth in this range" : "";
  return growth + (length > 0 ? `, over ${cost(length, "ns")}` : "") + shares.join("");
}

/** @param {State["answer"]} answer */
export function mergedNote({ threshold }) {
  return (
    threshold > 0 &&
    `To keep the page small, branches below ${count(threshold)}% are merged into ` +
      "(merged small calls)."
  );
}

/** @param {State["answer"]} answer under filters */
function subsetNote({ threshold, isSubset, total: left, totalEstimated }) {
  if (threshold === 0 || (left === 0 && !totalEstimated)) {
    return false;
  }
  const cause = isSubset
    ? "so figures with ~ are estimated from a random subset"
    : "and these are too light to be in its random subset, so some or all are missing";
  return `The page has no room for every stack, ${cause}. Copy as command gives exact figures.`;
}

/** @param {State["answer"]} answer */
export function noStacksNote({ metric }) {
  return (
    `This graph is too large for the page to hold stacks in every metric. To filter ${metric.name} ` +
    `or see its flame graph, write the page with --metric ${metric.name}.`
  );
}

/** @param {State} state */
function caveatsOf({ answer, filters }) {
  if (!answer.isFiltered) {
    return [filters.length > 0 && !answer.tree() && noStacksNote(answer)];
  }
  const isCut =
    answer.merged()?.stacks.selfEstimated && !profile.estimated && profile.shape === "stacks";
  return [
    profile.shape === "graph" &&
      "These figures are estimates: the file has callers and callees, so the filters work on " +
        "estimated stacks. Remove the filters for the measured tables.",
    profile.base?.normalized &&
      profile.base.runs > 2 &&
      "These figures are estimates: the page scales each side's mean run, and the command each run.",
    answer.misfit && `Warning: ${answer.misfit}.`,
    subsetNote(answer) ||
      (isCut && "The range cuts through events that were merged, so its figures are estimates."),
  ];
}

/** @param {State} state */
export function showHeader(state) {
  total.textContent = captionOf(state);
  time.textContent = timeCaptionOf(state);
  verdict.textContent = state.base && state.answer.isFiltered ? "not judged under filters" : judged;
  caveat.textContent = caveatsOf(state).filter(Boolean).join(" ");
}
