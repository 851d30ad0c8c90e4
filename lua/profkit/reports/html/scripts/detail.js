// The selected function: where it is, its figures, its callers and its callees.

import { amount, calls, named, perCall, share } from "./cells.js";
import { changeDetail } from "./changes.js";
import { button, fill, h } from "./dom.js";
import { showInFlameGraph } from "./flame.js";
import { ACTIONS, addFilter, canFilter, filterButton, subjectsOf } from "./menu.js";
import { sumOf } from "./model/lists.js";
import { changeDetector } from "./model/memo.js";
import { functions, placeOf, profile } from "./profile.js";
import { sourceOf } from "./source.js";
import { link, relink } from "./state.js";
import { cost, count, percent } from "./units.js";

/** @typedef {import("./model/model.js").Answer} Answer */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;

/**
 * @param {number} row among the functions
 * @param {Answer} answer
 */
function figures(row, answer) {
  const costs = answer.functions();
  const tiles = /** @type {const} */ (["self", "total"]).map((figure) => {
    const isEstimate = (figure === "self" ? costs.self_estimated : costs.estimated)[row];
    const each = amount(perCall(costs, figure, row), answer, isEstimate);
    const value = costs[figure][row];
    return (
      !Number.isNaN(value) &&
      h(
        "div",
        { class: figure },
        h("dt", {}, figure),
        h("dd", {}, amount(value, answer, isEstimate)),
        h("dd", {}, share(value, answer)),
        each && h("dd", {}, each, " per call"),
      )
    );
  });
  const called = calls(costs, row, answer);
  const legend = called.includes("/") && h("dd", {}, "all/primitive");
  const tile = h("div", { class: "calls" }, h("dt", {}, "calls"), h("dd", {}, called), legend);
  return h("dl", { class: "tiles" }, ...tiles, called && tile);
}

/**
 * Why the callers' figures do not add up to the function's own.
 * @param {number} row among the functions
 * @param {Answer} answer
 * @param {import("./model/types.js").Figures} callers
 */
function discrepancies(row, answer, callers) {
  const own = answer.functions();
  const [self, total] = [callers.self, callers.total].map(sumOf);
  /** @type {(sum: number, whole: number) => boolean} */
  const differs = (sum, whole) => whole !== 0 && Math.abs(sum / whole - 1) > 0.005;
  return [
    differs(self, own.self[row]) &&
      `These callers account for ${percent(self, own.self[row])} of its self cost. The rest has ` +
        "no caller listed: it arose in recursive calls, or where the function is a root.",
    differs(total, own.total[row]) &&
      total > own.total[row] &&
      "Recursive calls lie within each other, so these totals overlap.",
  ];
}

/**
 * @param {number} row among the functions
 * @param {Answer} answer
 * @param {"caller" | "callee"} role of the functions to list
 */
function neighbours(row, answer, role) {
  const arcs = answer.neighbours(answer.functions().fn[row], role);
  const rows = [...arcs.fn.keys()].sort(
    (a, b) => (arcs.total[b] || 0) - (arcs.total[a] || 0) || arcs.calls[b] - arcs.calls[a],
  );
  const least = answer.measured?.least_arc;
  const omitted =
    least && `To keep the page small, calls up to ${cost(least, answer.metric.unit)} are left out.`;
  if (rows.length === 0) {
    const title = h("h3", {}, `No ${role}s${omitted ? " listed" : ""}`);
    return h("section", { class: `${role}s` }, title, omitted ? h("p", {}, omitted) : undefined);
  }
  const isCounted = rows.some((arc) => arcs.calls[arc] >= 0);
  /** @param {number} arc */
  const line = (arc) =>
    h(
      "tr",
      {},
      h("td", {}, named(arcs.fn[arc], { room: isCounted ? 22 : 30 })),
      isCounted && h("td", {}, calls(arcs, arc, answer)),
      h("td", {}, amount(arcs.self[arc], answer, arcs.self_estimated[arc])),
      h("td", {}, amount(arcs.total[arc], answer, arcs.estimated[arc])),
    );
  const body = h("tbody", {}, ...rows.slice(0, FIRST_ROWS).map(line));
  const more = button("Show more", () => {
    const shown = body.rows.length;
    body.append(...rows.slice(shown, shown + MORE_ROWS).map(line));
    body.rows[shown].querySelector("a")?.focus();
    more.hidden = body.rows.length === rows.length;
  });
  more.hidden = rows.length <= FIRST_ROWS;
  const titles = [`${role}s · ${count(rows.length)}`, isCounted && "Calls", "Self", "Total"];
  const head = h("tr", {}, ...titles.map((title) => title && h("th", { scope: "col" }, title)));
  const notes = [
    rows.some((arc) => arcs.estimated[arc] || arcs.self_estimated[arc]) &&
      (answer.isSubset
        ? "~ marks an estimate."
        : "~ is an estimate: apportioned among the calls, not measured."),
    ...(omitted ? [omitted] : role === "caller" ? discrepancies(row, answer, arcs) : []),
  ];
  const table = h("table", {}, h("thead", {}, head), body);
  return h(
    "section",
    { class: `${role}s` },
    table,
    more,
    ...notes.map((it) => it && h("p", {}, it)),
  );
}

/**
 * A function that has vanished in a comparison is described as it was.
 * @param {number} fn
 * @param {import("./state.js").State} state
 */
function costsOf(fn, state) {
  const answer = [state.answer, state.base].find((side) => side?.functions().fn.includes(fn));
  if (!answer) {
    return [h("p", {}, "The filters leave nothing of this function.")];
  }
  const row = answer.functions().fn.indexOf(fn);
  const hasCalls = profile.shape !== "flat";
  return [
    answer === state.base &&
      h("p", {}, "It is not on the new side, so these figures are the base's."),
    figures(row, answer),
    hasCalls && neighbours(row, answer, "caller"),
    hasCalls && neighbours(row, answer, "callee"),
    !hasCalls && h("p", {}, "This profile is flat: it does not say who called whom."),
  ];
}

/** @param {number} fn */
function actions(fn) {
  const buttons = ACTIONS.map(({ name, title, about }) =>
    button(title, () => addFilter(name, subjectsOf(fn)[0].selector), { title: about }),
  );
  const more = filterButton("⋯", () => fn);
  more.ariaLabel = "More filters";
  return h("div", { class: "actions" }, ...buttons, more);
}

/** @param {number} fn */
function flameLink(fn) {
  const anchor = link(
    { view: "flame", fn, zoom: null, inverted: null },
    {},
    "Show in the flame graph",
  );
  // The zoom that a thin frame needs is known only once the graph is laid out.
  anchor.onclick = (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      showInFlameGraph(fn);
    }
  };
  return anchor;
}

const hasChanged = changeDetector();

/**
 * @param {HTMLElement} panel
 * @param {number} fn
 * @param {import("./state.js").State} state
 */
export function showDetail(panel, fn, state) {
  if (!hasChanged(fn, state.answer)) {
    relink(panel);
    return;
  }
  const hadFocus = panel.contains(document.activeElement);
  const place = [...new Set([placeOf(fn), functions.module[fn]])].filter(Boolean).join(" · ");
  const title = h("h2", { tabindex: -1, "data-fn": fn }, functions.name[fn]);
  fill(panel, [
    link({ closed: 1 }, { class: "close", "aria-label": "Close" }, "×"),
    title,
    h("p", { class: "place" }, place),
    h(
      "p",
      { class: "links" },
      flameLink(fn),
      sourceOf(fn, state.answer) && link({ view: "source", fn, closed: 1 }, {}, "Show the source"),
    ),
    canFilter && actions(fn),
    changeDetail(fn, state),
    ...costsOf(fn, state),
  ]);
  panel.scrollTop = 0;
  if (hadFocus) {
    title.focus();
  }
}
