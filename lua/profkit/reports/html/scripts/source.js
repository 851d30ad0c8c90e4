// Source files, with the cost of each line and the calls that were made from it.

import { amount, named, share, trackFor } from "./cells.js";
import { annotate, button, fill, h } from "./dom.js";
import { Grid } from "./grid.js";
import { attached, memo } from "./model/memo.js";
import { blobs, functions, profile } from "./profile.js";
import { Stepper, searchFor } from "./search.js";
import { adjust, go } from "./state.js";
import { cost, percent, plural } from "./units.js";

/**
 * @typedef {import("./model/model.js").Answer} Answer
 * @typedef {import("./model/types.js").Line} Line
 * @typedef {(typeof files)[number]} File
 * @typedef {ReturnType<ReturnType<typeof listingOf>>} Listing
 *
 * A line of the file, whichever functions are on it, or the calls to one callee from the line.
 * @typedef {Omit<Line, "fn"> & { owners: Map<number, Share> }} Entry
 * `owners` has the functions that have a cost there.
 *
 * @typedef {{ self: number, total: number }} Share
 */

const BLANK = { callee: -1, self: 0, total: 0, calls: NaN, estimated: false };

const files = profile.sources?.files ?? [];
const fileAt = new Map(files.map((file) => [file.path, file]));
const textOf = memo((/** @type {File} */ file) => blobs.lines(file.lines));

/** Self cost by file; each function's self cost by file; and by file, the cost that has no line. */
const summaryOf = attached((/** @type {Answer} */ answer) => {
  /** @type {Map<string, number>} */
  const sums = new Map();
  const homes = memo(() => /** @type {Map<string, number>} */ (new Map()));
  const placed = new Float64Array(functions.count);
  answer.eachPlaced((fn, path, self) => {
    sums.set(path, (sums.get(path) ?? 0) + self);
    homes(fn).set(path, (homes(fn).get(path) ?? 0) + Math.abs(self));
    placed[fn] += self;
  });
  const unplaced = memo(() => /** @type {Line[]} */ ([]));
  const { fn: all, self: selves } = answer.functions();
  // In the tables of stacks, a function's lines also have the cost of the C functions that they call.
  const mayExceed = answer.measured && profile.shape === "stacks";
  all.forEach((fn, row) => {
    const [file, line, self] = [functions.file[fn], functions.line[fn], selves[row] - placed[fn]];
    const isUnknown = answer.measured?.least_line || (mayExceed && self * placed[fn] < 0);
    if (line > 0 && Math.abs(self) > Math.abs(selves[row]) * 1e-9 && !isUnknown) {
      sums.set(file, (sums.get(file) ?? 0) + self);
      unplaced(file).push({ ...BLANK, fn, line, self, total: self });
    }
  });
  return { sums, homes, unplaced };
});

/**
 * The file in the page where a function starts, or else that has most of its cost.
 * @param {number} fn
 * @param {Answer} answer
 */
export function sourceOf(fn, answer) {
  const own = fileAt.get(functions.file[fn]);
  if (files.length === 0 || (own && functions.line[fn] > 0)) {
    return own;
  }
  const homes = [...summaryOf(answer).homes(fn)].filter(([path]) => fileAt.has(path));
  return fileAt.get(homes.sort((a, b) => b[1] - a[1])[0]?.[0]) ?? own;
}

/**
 * Each line of a file, followed by its calls.
 * @param {File} file
 * @param {Answer} answer
 */
function entriesOf(file, answer) {
  const rows = [...answer.lines(file.path), ...summaryOf(answer).unplaced(file.path)];
  const { length } = textOf(file);
  // A file that has changed may be shorter than the profile has it. No cost is dropped for that.
  const beyond = new Set(rows.map(({ line }) => line).filter((line) => line > length));
  const lines = [...textOf(file).map((_, i) => i + 1), ...[...beyond].sort((a, b) => a - b)];
  /** @type {Map<number, Entry[]>} */
  const byLine = new Map(lines.map((line) => [line, [{ ...BLANK, line, owners: new Map() }]]));
  for (const row of rows) {
    const own = byLine.get(row.line)?.[0];
    if (own && row.callee >= 0) {
      byLine.get(row.line)?.push({ ...row, owners: new Map() });
    } else if (own) {
      own.self += row.self;
      own.total += row.total;
      // The totals of two functions on one line may overlap.
      own.estimated ||=
        row.estimated ||
        ([...own.owners.keys()].some((fn) => fn !== row.fn) && own.total !== own.self);
      const { self = 0, total = 0 } = own.owners.get(row.fn) ?? {};
      own.owners.set(row.fn, { self: self + row.self, total: total + row.total });
    }
  }
  return [...byLine.values()].flatMap(([own, ...calls]) => [
    own,
    ...calls.sort((a, b) => b.total - a.total),
  ]);
}

/** @type {(a: Share, b: Share) => number} */
const costliestFirst = (a, b) =>
  Math.abs(b.self) - Math.abs(a.self) || Math.abs(b.total) - Math.abs(a.total);

const listingOf = attached((/** @type {Answer} */ answer) =>
  memo((/** @type {File} */ file) => {
    const entries = entriesOf(file, answer);
    const ranked = [...entries.keys()].filter(
      (i) => entries[i].callee < 0 && entries[i].total !== 0,
    );
    ranked.sort((a, b) => costliestFirst(entries[a], entries[b]));
    return { entries, ranked };
  }),
);

/**
 * @param {File} file
 * @param {import("./state.js").State} state
 * @returns {import("./grid.js").Column[]}
 */
function columnsOf(file, { answer, q }) {
  const [text, search] = [textOf(file), searchFor(q)];
  const { entries, ranked } = listingOf(answer)(file);
  /** @param {Entry} entry */
  function code({ line, callee, self, calls }) {
    const written = text[line - 1] ?? "(past the end of the file)";
    const indent = written.search(/\S|$/);
    if (callee >= 0) {
      const name = named(callee, { room: 60, tabindex: -1 });
      const times = calls > 0 && h("small", {}, plural(calls, "call"));
      return h("span", { class: "call", style: `--indent: ${indent}ch` }, name, times);
    }
    const heat = Math.abs(self / entries[ranked[0]]?.self) || 0;
    const tag = search.isActive && search.matches(text[line - 1] ?? "") ? "mark" : "span";
    return h(tag, { style: `--heat: ${heat}` }, written);
  }
  /** @type {(key: "self" | "total", title: string) => import("./grid.js").Column} */
  const figure = (key, title) => ({
    key,
    title,
    width: trackFor(answer, true),
    cell(i) {
      const value = entries[i][key] || NaN;
      const isEstimate = answer.selfEstimated || (key === "total" && entries[i].estimated);
      return [amount(value, answer, isEstimate), share(value, answer)];
    },
  });
  const longest = text.reduce((most, line) => Math.max(most, line.length), 40);
  return [
    figure("self", "Self"),
    ...(entries.some(({ callee }) => callee >= 0) ? [figure("total", "Total")] : []),
    {
      key: "line",
      title: "Line",
      width: "56px",
      cell: (i) => [entries[i].callee < 0 && String(entries[i].line)],
    },
    {
      key: "code",
      title: "",
      width: `minmax(${longest + 4}ch, 1fr)`,
      cell: (i) => [code(entries[i])],
    },
  ];
}

/**
 * The entries of a function's lines, by what it alone costs on them.
 * @param {Listing} listing
 * @param {number} fn
 */
function linesOf({ entries, ranked }, fn) {
  const shares = ranked.flatMap((i) => {
    const own = entries[i].owners.get(fn);
    return own ? [{ ...own, i }] : [];
  });
  return shares.sort(costliestFirst).map(({ i }) => i);
}

/**
 * Where to open a file: at a function's start, its costliest line or the costliest call to it, or
 * else at the costliest line of all.
 * @param {Listing} listing
 * @param {File} file
 * @param {number} fn or -1
 * @returns {number} -1 if the profile does not say where the function is
 */
function openingOf(listing, file, fn) {
  const { entries, ranked } = listing;
  if (fn < 0) {
    return ranked[0] ?? 0;
  } else if (functions.file[fn] === file.path && functions.line[fn] > 0) {
    return entries.findIndex(({ line }) => line === functions.line[fn]);
  }
  const calls = [...entries.keys()].filter((i) => entries[i].callee === fn);
  calls.sort((a, b) => costliestFirst(entries[a], entries[b]));
  return linesOf(listing, fn)[0] ?? calls[0] ?? -1;
}

/** @returns {import("./state.js").View} */
export function sourceView() {
  /** @type {Listing} */
  let listing;
  /** @type {number} the function whose lines are marked, or -1 */
  let marked = -1;
  /** @type {Stepper<number>} */
  const stepper = new Stepper();
  /** @param {number} i */
  const keepLine = (i) => listing.entries[i] && adjust({ line: listing.entries[i].line });
  const grid = new Grid({
    label: "Source",
    rowHeight: 20,
    activate: (i) => listing.entries[i].callee >= 0 && go({ fn: listing.entries[i].callee }),
    visit: keepLine,
    attributes: (i) => ({ class: listing.entries[i].owners.has(marked) ? "own" : undefined }),
  });
  // This comes before a call's link is followed, so that Back returns to its line.
  grid.body.addEventListener("click", (event) => keepLine(grid.placeOf(event)), { capture: true });
  const chooser = h("select", { "aria-label": "File" });
  const hottest = button("Next costly line", () => {
    const ranked = [...new Set([...linesOf(listing, marked), ...listing.ranked])];
    grid.moveTo(ranked[(ranked.indexOf(grid.cursor) + 1) % ranked.length]);
  });
  const matched = h("output");
  const absent = h("p", { class: "absent" });
  const footer = h("footer");
  chooser.addEventListener("change", () => go({ file: chooser.value, fn: null }));

  const countMatches = () =>
    (matched.textContent = `Matched: ${plural(stepper.matches.length, "line")}${stepper.place}`);

  /** @param {import("./state.js").State} state */
  function show(state) {
    const { answer, q } = state;
    const home = state.fn >= 0 ? sourceOf(state.fn, answer) : files[0];
    const file = files[state.file] ?? home ?? files[0];
    const fn = file === home || !files[state.file] ? state.fn : -1;
    const before = listing;
    listing = listingOf(answer)(file);
    const opening = fn >= 0 && !home ? -1 : openingOf(listing, file, fn);
    const options = files.map(({ path }, value) => {
      const sum = summaryOf(answer).sums.get(path) ?? 0;
      const mark = answer.measured?.least_line ? "at least " : answer.selfEstimated ? "~" : "";
      return h("option", { value }, `${path} (${mark}${percent(sum, answer.whole)})`);
    });
    fill(chooser, options).selectedIndex = opening < 0 ? -1 : files.indexOf(file);
    absent.textContent = home
      ? `The profile has no line of ${functions.name[fn]}. Choose ${home.path} above to read it all.`
      : `This page has no source for ${functions.name[fn]}. Choose a file above to read another.`;
    absent.hidden = opening >= 0;
    grid.element.hidden = hottest.hidden = opening < 0;
    hottest.disabled = listing.ranked.length === 0;
    const search = searchFor(q);
    const { entries } = listing;
    /** @param {Entry} entry */
    const isMatch = ({ line, callee }) =>
      callee < 0 && search.matches(textOf(file)[line - 1] ?? "");
    stepper.update([listing, search], () => [...entries.keys()].filter((i) => isMatch(entries[i])));
    countMatches();
    matched.hidden = !search.isActive || opening < 0;
    const least = answer.measured?.least_line;
    annotate(footer, [
      summaryOf(answer).unplaced(file.path).length > 0 &&
        "Cost that has no line is shown where its function starts.",
      Boolean(least) &&
        `To keep the page small, costs up to ${cost(least ?? 0, answer.metric.unit)} are left out.`,
      ...(profile.sources?.notes ?? []),
    ]);
    const given = entries.findIndex(({ line }) => line === state.line);
    const isThere = given < 0 ? grid.cursor === opening : entries[grid.cursor]?.line === state.line;
    const stays = listing === before && marked === fn && isThere;
    const wanted = given < 0 ? opening : given;
    marked = fn;
    grid.show(columnsOf(file, state), [...entries.keys()], stays ? grid.cursor : wanted);
    if (!stays) {
      grid.reveal();
    }
  }

  /** @param {number} direction */
  function step(direction) {
    grid.moveTo(stepper.step(direction) ?? grid.cursor);
    countMatches();
  }

  const toolbar = h("div", { class: "toolbar" }, chooser, hottest, matched);
  const element = h("div", { class: "view source" }, toolbar, grid.element, absent, footer);
  return { element, show, step };
}
