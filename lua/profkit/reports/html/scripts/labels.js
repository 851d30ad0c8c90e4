// The pickers for threads and other labels.

import { amount, share } from "./cells.js";
import { button, h } from "./dom.js";
import { closeMenu, openMenu } from "./menu.js";
import { labelCosts } from "./model/figures.js";
import { containing, labelCondition, labelTest } from "./model/selector.js";
import { labelSets, model } from "./profile.js";
import { adjust, current, currentFilters, go } from "./state.js";
import { count } from "./units.js";

/** @typedef {import("./model/types.js").Filter} Filter */

const LISTED = 100;
const FIRST_KEYS = ["thread", "process"];

/** The labels that tell some cost from the rest. */
export function labelKeys() {
  const sets = labelSets.filter((set) => set.size > 0);
  const keys = [...new Set([...FIRST_KEYS, ...sets.flatMap((set) => [...set.keys()]).sort()])];
  return keys.filter((key) => new Set(sets.map((set) => set.get(key))).size > 1);
}

/**
 * Whether a filter is about this label alone, so that its picker may replace it.
 * @param {Filter} filter
 * @param {string} key
 */
export function picksBy({ name, argument }, key) {
  const terms = argument.split(/ \|\| | && /);
  return name === "where-label" && terms.every((term) => term.split(/[=~]/)[0] === key);
}

/**
 * Whether the filters on a label keep a value of it.
 * @param {import("./state.js").State} state
 * @param {string} key
 * @returns {(value: string | undefined) => boolean}
 */
export function keptValues({ filters, answer }, key) {
  const tests = filters
    .filter((filter, i) => picksBy(filter, key) && !answer.problems[i])
    .map(({ argument }) => labelTest(argument, labelSets));
  return (value) => tests.every((test) => test(new Map(value === undefined ? [] : [[key, value]])));
}

/**
 * The filters, with these values of a label in place of what was picked. No values means all.
 * @param {string} key
 * @param {string[]} values
 * @param {string} [text] the values that contain it are picked too
 */
export function picking(key, values, text) {
  const others = currentFilters().filter((filter) => !picksBy(filter, key));
  const terms = [text && containing(key, text), labelCondition(key, values)];
  const argument = terms.filter(Boolean).join(" || ");
  return argument ? [...others, { name: "where-label", argument }] : others;
}

/**
 * Every value of a label, with what an answer's filters leave of its cost: the largest first.
 * @param {string} key
 * @param {import("./model/figures.js").CostedTree | undefined} tree
 */
function valuesOf(key, tree) {
  const [left, all] = [tree, model.ask(0, []).tree()].map((it) =>
    it ? labelCosts(it.stacks, it.column, key) : [],
  );
  const rows = left.filter(({ cost }) => cost !== 0);
  const listed = new Set([undefined, ...rows.map(({ value }) => value)]);
  const emptied = all.filter(({ value }) => !listed.has(value));
  return [...rows, ...emptied.map(({ value }) => ({ value, cost: 0 }))];
}

/**
 * Lists a label's values, each with its cost under all the other filters.
 * @param {string} key
 * @param {Element} anchor
 */
function offerValues(key, anchor) {
  const state = current();
  const answer = model.ask(state.metric, picking(key, []));
  const tree = answer.tree();
  const isKept = keptValues(state, key);
  const rows = valuesOf(key, tree);
  const isPicking = state.filters.some((filter) => picksBy(filter, key));
  const values = rows.flatMap(({ value }) => (value === undefined ? [] : [value]));
  const picked = new Set(isPicking ? values.filter(isKept) : []);
  let navigate = go;
  /** What the search had when all its finds were picked. */
  let pickedText = "";
  function applyPicks() {
    // One pattern stands for thousands of values, which no link or command line could hold.
    const hasText = labelTest(containing(key, pickedText), []);
    const found = new Set(values.filter((value) => hasText(new Map([[key, value]]))));
    const usesText = pickedText && found.size > 1 && [...found].every((it) => picked.has(it));
    const others = [...picked].filter((value) => !usesText || !found.has(value));
    navigate({ filters: picking(key, others, usesText ? pickedText : "") });
    navigate = adjust;
  }
  /** @param {(typeof rows)[number]} row */
  function line({ value, cost }) {
    const box = h("input", { type: "checkbox" });
    Object.assign(box, { checked: picked.has(value ?? ""), disabled: value === undefined });
    box.onchange = () => {
      picked[box.checked ? "add" : "delete"](value ?? "");
      applyPicks();
    };
    const figures = [amount(cost, answer, tree?.stacks.selfEstimated), share(cost, answer)];
    return h("label", { class: "item" }, box, h("span", {}, value ?? `(no ${key})`), ...figures);
  }
  const list = h("div", { class: "values" });
  const rest = h("small");
  const narrow = h("input", { type: "text", placeholder: `Find a ${key}`, "aria-label": "Find" });
  const pickFound = h("button");
  narrow.hidden = rows.length <= LISTED / 5;
  function refill() {
    const wanted = narrow.value.trim().toLowerCase();
    const found = rows.filter(({ value = "" }) => value.toLowerCase().includes(wanted));
    list.replaceChildren(...found.slice(0, LISTED).map(line));
    rest.textContent = found.length > LISTED ? `and ${count(found.length - LISTED)} more` : "";
    const names = found.flatMap(({ value }) => (value === undefined ? [] : [value]));
    pickFound.textContent = `Pick all ${count(names.length)}`;
    pickFound.hidden = wanted === "" || names.length === 0;
    pickFound.onclick = () => {
      const start = names[0].toLowerCase().indexOf(wanted);
      pickedText = names[0].slice(start, start + wanted.length);
      names.forEach((name) => picked.add(name));
      applyPicks();
      refill();
    };
  }
  narrow.oninput = refill;
  refill();
  const all = button("Show all", () => {
    picked.clear();
    applyPicks();
    closeMenu();
  });
  const buttons = h("div", { class: "scopes" }, pickFound, all, button("Done", closeMenu));
  openMenu(key, [h("strong", {}, `Cost by ${key}`), narrow, list, rest, buttons], anchor);
}

/** @param {string} key */
export const labelPicker = (key) =>
  button(key, (anchor) => offerValues(key, anchor), { class: "picker", "aria-haspopup": "dialog" });
