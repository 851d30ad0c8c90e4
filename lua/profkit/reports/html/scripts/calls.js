// Single calls: how long those of each function took, and the slowest, which lead to the flame chart.

import { annotate, fill, h } from "./dom.js";
import { Grid } from "./grid.js";
import { listing, nameField } from "./listing.js";
import { attached, changeDetector } from "./model/memo.js";
import { callsUnder, functions, profile, singleCalls } from "./profile.js";
import { searchFor } from "./search.js";
import { go, link } from "./state.js";
import { cost, count, plural } from "./units.js";

/** @typedef {import("./model/calls.js").Calls} Calls */

const TIME_WIDTH = "calc(8ch + 16px)";
const TITLES = { calls: "Calls", total: "Total", p50: "p50", p90: "p90", p99: "p99", max: "Max" };

/** @param {number} value in ns */
const time = (value, mark = "") =>
  h("data", { value, title: `${value} ns` }, mark + cost(value, "ns"));

const latencyContent = attached((/** @type {Calls} */ { latency, isEstimate }) => {
  /** @type {Record<string, Float64Array>} */
  const figures = latency();
  const order = [...figures.fn.keys()].sort((a, b) => figures.total[b] - figures.total[a]);
  /** @type {(key: string) => Float64Array} */
  const sorted = (key) => Float64Array.from(order, (row) => figures[key][row]);
  const [fn, mark] = [sorted("fn"), isEstimate ? "~" : ""];
  const fields = [nameField(fn)];
  for (const [key, title] of Object.entries(TITLES)) {
    const values = sorted(key);
    fields.push({
      key,
      title,
      width: TIME_WIDTH,
      cell: (row) => [key === "calls" ? mark + count(values[row]) : time(values[row], mark)],
      value: (row) => values[row],
    });
  }
  const notes = [
    "A total adds up every call, also those that recur or run at once.",
    isEstimate && "~ marks figures that leave out the shortest calls.",
  ];
  return { fn, fields, order: "total", notes };
});

/** @returns {import("./state.js").View} */
export function callsView() {
  const all = /** @type {NonNullable<ReturnType<typeof singleCalls>>} */ (singleCalls());
  const { count: known = 0, has_arguments: hasArguments } = profile.calls ?? {};
  /** @type {Calls} */
  let calls;
  const hasChanged = changeDetector();
  /** @type {number[]} */
  let rows = [];

  /** @param {number} call */
  const jumpTo = (call) => ({
    view: "chart",
    fn: calls.fnOf(call),
    call,
    window: `${all.time[call]}..${all.time[call] + Math.max(all.duration[call], 1)}`,
  });
  /** @param {string} text */
  const words = (text) => [
    h("span", { class: "words", title: text }, h("bdi", { dir: "ltr" }, text)),
  ];
  /** @type {import("./grid.js").Column[]} */
  const columns = [
    {
      key: "name",
      title: "Slowest calls",
      width: "minmax(160px, 1fr)",
      cell: (call) => [
        link(jumpTo(call), { class: "words", tabindex: -1 }, functions.name[calls.fnOf(call)]),
      ],
    },
    {
      key: "duration",
      title: "Duration",
      width: TIME_WIDTH,
      cell: (call) => [time(all.duration[call])],
    },
    { key: "from", title: "From", width: TIME_WIDTH, cell: (call) => [time(all.time[call])] },
    {
      key: "thread",
      title: "Thread",
      width: "180px",
      cell: (call) => words(all.labelsOf(call).get("thread") ?? ""),
    },
  ];
  if (all.arguments.some(Boolean)) {
    const cell = (/** @type {number} */ call) => words(all.arguments[call]);
    columns.push({ key: "arguments", title: "Arguments", width: "minmax(300px, 3fr)", cell });
  }
  const latency = listing("Latency", () => latencyContent(calls));
  const slowest = new Grid({
    label: "Slowest calls",
    rowHeight: 28,
    activate: (call) => go(jumpTo(call)),
  });
  const footer = h("footer");

  /** @param {import("./state.js").State} state */
  function show(state) {
    calls = /** @type {Calls} */ (callsUnder(state));
    latency.show(state);
    const fn = calls.latency().fn.includes(state.fn) ? state.fn : -1;
    if (hasChanged(calls, fn, state.q)) {
      const { marks } = searchFor(state.q);
      rows = calls.list.filter((call) =>
        fn < 0 ? marks[calls.fnOf(call)] : calls.fnOf(call) === fn,
      );
      slowest.element.scrollTop = 0;
    }
    annotate(footer, [
      `${plural(rows.length, "call")}${fn < 0 ? "" : ` of ${functions.name[fn]}`}.`,
      "Choose one to see it in the flame chart.",
      known > all.time.length &&
        `The page holds the longest ${count(all.time.length)} of ${count(known)}.`,
      hasArguments &&
        !profile.calls?.arguments &&
        "For their arguments, write the page with --with-arguments.",
    ]);
    fill(footer, [...footer.children, fn >= 0 && link({ fn: null }, {}, "Show all functions")]);
    slowest.show(columns, rows, state.call);
  }

  const below = h("div", { class: "view slowest" }, slowest.element, footer);
  return { element: h("div", { class: "view single-calls" }, latency.element, below), show };
}
