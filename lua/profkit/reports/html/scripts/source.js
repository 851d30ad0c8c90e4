// Source files with the cost of each line.

import { matcher } from "../../shared/query.js";
import { amount, share, trackFor } from "./cells.js";
import { annotate, fill, h } from "./dom.js";
import { Grid } from "./grid.js";
import { columns, memo, texts } from "./packed.js";
import { functions, profile, words } from "./profile.js";
import { go } from "./state.js";
import { percent, plural } from "./units.js";

const files = profile.sources?.files ?? [];
const textOf = memo((/** @type {(typeof files)[number]} */ file) => texts(file.lines, "text"));

/** By the path of a file, then by line. */
const costsOf = memo((/** @type {import("./profile.js").Metric} */ metric) => {
  const { file, line, self } = columns(metric.lines ?? { count: 0 }, ["file", "line", "self"]);
  const costs = memo(() => ({ sum: 0, lines: /** @type {Map<number, number>} */ (new Map()) }));
  file.forEach((path, row) => {
    const found = costs(path);
    found.sum += self[row];
    found.lines.set(line[row], (found.lines.get(line[row]) ?? 0) + self[row]);
  });
  return costs;
});

/** @returns {import("./state.js").View} */
export function sourceView() {
  const grid = new Grid({ label: "Source", rowHeight: 20 });
  const chooser = h("select", { "aria-label": "File" });
  const hottest = h("button", {}, "Next costly line");
  const matched = h("output");
  const footer = h("footer");
  /** @type {number[]} the lines that have a cost, the costliest first */
  let ranked = [];
  chooser.addEventListener("change", () => go({ file: chooser.selectedIndex }));
  hottest.addEventListener("click", () =>
    grid.moveTo(ranked[(ranked.indexOf(grid.cursor + 1) + 1) % ranked.length] - 1),
  );
  annotate(footer, profile.sources?.notes ?? []);

  /** @param {import("./state.js").State} state */
  function show({ metric, fn, file: chosen, q }) {
    const home = files.find(({ path }) => path === functions.file[fn]);
    const file = files[chosen] ?? home ?? files[0];
    const text = textOf(file);
    const { lines } = costsOf(metric)(file.path);
    /** @param {number} line */
    const costAt = (line) => lines.get(line) || NaN;
    ranked = [...lines.keys()].filter((line) => line <= text.length && costAt(line));
    ranked.sort((a, b) => Math.abs(costAt(b)) - Math.abs(costAt(a)));
    hottest.disabled = ranked.length === 0;
    const options = files.map(({ path }) => {
      const label = `${words[path]} (${percent(costsOf(metric)(path).sum, metric.total)})`;
      return h("option", { selected: path === file.path ? "" : undefined }, label);
    });
    fill(chooser, options);
    const matches = matcher(q);
    matched.textContent = q && `Matched: ${plural(text.filter(matches).length, "line")}`;
    /** @param {number} line */
    const code = (line) =>
      h(
        q && matches(text[line - 1]) ? "mark" : "span",
        { style: `--heat: ${Math.abs(costAt(line) / costAt(ranked[0])) || 0}` },
        text[line - 1],
      );
    const longest = text.reduce((most, line) => Math.max(most, line.length), 0);
    /** @type {import("./grid.js").Column[]} */
    const fields = [
      {
        key: "self",
        title: "Self",
        width: trackFor(metric, true),
        cell: (line) => [
          amount(costAt(line), metric, metric.self_estimated),
          share(costAt(line), metric),
        ],
      },
      { key: "line", title: "Line", width: "64px", cell: (line) => [String(line)] },
      {
        key: "code",
        title: "",
        width: `minmax(${longest + 4}ch, 1fr)`,
        cell: (line) => [code(line)],
      },
    ];
    const rows = Array.from(text, (_, place) => place + 1);
    grid.show(fields, rows, (file === home && functions.line[fn]) || ranked[0] || 1);
  }

  const toolbar = h("div", { class: "toolbar" }, chooser, hottest, matched);
  return { element: h("div", { class: "view source" }, toolbar, grid.element, footer), show };
}
