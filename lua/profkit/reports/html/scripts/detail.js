// The selected function: where it is, its figures, its callers and its callees.

import { amount, calls, named, perCall, share } from "./cells.js";
import { changeDetail } from "./changes.js";
import { fill, h } from "./dom.js";
import { framesOf, widestOf } from "./frames.js";
import { columns, memo } from "./packed.js";
import { costsOf, figuresOf, functions, placeOf, profile, words } from "./profile.js";
import { link, relink } from "./state.js";
import { count } from "./units.js";

/** @typedef {import("./profile.js").Metric} Metric */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
/** A frame with less of the width than this is hard to find without a zoom. */
const NOTICEABLE = 0.02;

const arcsOf = memo((/** @type {Metric} */ metric) => ({
  ...columns(metric.arcs, ["caller", "callee"]),
  ...figuresOf(metric.arcs),
}));

/**
 * @param {number} fn
 * @param {Metric} metric
 */
function figures(fn, metric) {
  const costs = costsOf(metric);
  const row = costs.fn.indexOf(fn);
  if (row < 0) {
    return undefined;
  }
  const tiles = /** @type {const} */ (["self", "total"]).map((figure) => {
    const isEstimate = (figure === "self" ? costs.self_estimated : costs.estimated)[row];
    const each = amount(perCall(costs, figure, row), metric, isEstimate);
    const value = costs[figure][row];
    return (
      !Number.isNaN(value) &&
      h(
        "div",
        { class: figure },
        h("dt", {}, figure),
        h("dd", {}, amount(value, metric, isEstimate)),
        h("dd", {}, share(value, metric)),
        each && h("dd", {}, each, " per call"),
      )
    );
  });
  const called = calls(costs, row);
  const legend = called.includes("/") && h("dd", {}, "all/primitive");
  const tile = h("div", { class: "calls" }, h("dt", {}, "calls"), h("dd", {}, called), legend);
  return h("dl", { class: "tiles" }, ...tiles, called && tile);
}

/**
 * @param {number} fn
 * @param {Metric} metric
 * @param {"caller" | "callee"} role of the functions to list
 */
function neighbours(fn, metric, role) {
  const arcs = arcsOf(metric);
  /** @type {number[]} */
  const rows = [];
  arcs[role === "caller" ? "callee" : "caller"].forEach((end, arc) => end === fn && rows.push(arc));
  rows.sort((a, b) => (arcs.total[b] || 0) - (arcs.total[a] || 0) || arcs.calls[b] - arcs.calls[a]);
  const isCounted = rows.some((arc) => arcs.calls[arc] >= 0);
  /** @param {number} arc */
  const line = (arc) =>
    h(
      "tr",
      {},
      h("td", {}, named(arcs[role][arc], { room: 24 })),
      isCounted && h("td", {}, calls(arcs, arc)),
      h("td", {}, amount(arcs.self[arc], metric, arcs.self_estimated[arc])),
      h("td", {}, amount(arcs.total[arc], metric, arcs.estimated[arc])),
    );
  const body = h("tbody");
  const more = h("button", {}, "Show more");
  /** @param {number} length */
  const extend = (length) => {
    body.append(...rows.slice(body.rows.length, length).map(line));
    more.hidden = length >= rows.length;
  };
  more.onclick = () => extend(body.rows.length + MORE_ROWS);
  extend(FIRST_ROWS);
  const titles = [`${role}s · ${count(rows.length)}`, isCounted && "Calls", "Self", "Total"];
  const head = h("tr", {}, ...titles.map((title) => title && h("th", { scope: "col" }, title)));
  const isEstimated = rows.some((arc) => arcs.estimated[arc] || arcs.self_estimated[arc]);
  return rows.length === 0
    ? h("section", { class: `${role}s` }, h("h3", {}, `No ${role}s`))
    : h(
        "section",
        { class: `${role}s` },
        h("table", {}, h("thead", {}, head), body),
        more,
        isEstimated && h("p", {}, "~ is an estimate: apportioned among the calls, not measured."),
      );
}

/**
 * @param {number} fn
 * @param {Metric} metric
 */
function flameLink(fn, metric) {
  const frames = framesOf(metric.flame);
  const widest = widestOf(frames, fn);
  const zoom = frames.width[widest] < NOTICEABLE * frames.width[0] ? widest : null;
  const target = { view: "flame", fn, zoom, inverted: null };
  return widest >= 0 && link(target, {}, "Show in the flame graph");
}

/** @type {{ fn: number, metric: Metric } | undefined} */
let shown;

/**
 * @param {HTMLElement} panel
 * @param {number} fn
 * @param {Metric} metric
 */
export function showDetail(panel, fn, metric) {
  if (shown?.fn === fn && shown.metric === metric) {
    relink(panel);
    return;
  }
  shown = { fn, metric };
  const hadFocus = panel.contains(document.activeElement);
  const module = words[functions.module[fn]];
  const hasSource = profile.sources?.files.some(({ path }) => path === functions.file[fn]);
  const hasCalls = profile.shape !== "flat";
  const title = h("h2", { tabindex: -1 }, functions.name[fn]);
  fill(panel, [
    link({ fn: null }, { class: "close", "aria-label": "Close" }, "×"),
    title,
    h("p", { class: "place" }, [...new Set([placeOf(fn), module])].filter(Boolean).join(" · ")),
    h(
      "p",
      { class: "links" },
      flameLink(fn, metric),
      hasSource && link({ view: "source", fn, file: null }, {}, "Show the source"),
    ),
    changeDetail(fn, metric),
    figures(fn, metric),
    hasCalls && neighbours(fn, metric, "caller"),
    hasCalls && neighbours(fn, metric, "callee"),
    !hasCalls && h("p", {}, "This profile is flat: it does not say who called whom."),
  ]);
  panel.scrollTop = 0;
  if (hadFocus) {
    title.focus();
  }
}
