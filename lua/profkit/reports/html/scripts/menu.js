// The filters that are offered for a function, a file, a directory or a module.

import { formerNames } from "./comparison.js";
import { button, fill, h } from "./dom.js";
import { exactly, selectorOf, startingWith } from "./model/selector.js";
import { functions, lastStep, model } from "./profile.js";
import { currentFilters, go } from "./state.js";

/** @typedef {{ kind: string, title: string, selector: string }} Subject */

export const ACTIONS = [
  { name: "focus", title: "Focus", about: "keep the stacks through it" },
  { name: "from", title: "Start from", about: "keep them, and make it the root" },
  { name: "hide", title: "Hide", about: "charge its own cost to its callers" },
  { name: "ignore", title: "Ignore", about: "drop the stacks through it" },
  { name: "prune", title: "Prune", about: "charge all that is below it to it" },
];
const FOLD = { name: "fold-recursion", title: "Fold recursion", about: "in every stack" };

/** A flat profile has no stacks to filter. */
export const canFilter = !model.hasFlatSide;

/**
 * @param {string} name
 * @param {string} argument
 */
export function addFilter(name, argument) {
  const others = currentFilters().filter((it) => it.name !== name || it.argument !== argument);
  const removesIt = name === "hide" || name === "ignore";
  go({ filters: [...others, { name, argument }], ...(removesIt && { fn: null }) });
}

/**
 * @param {number} fn
 * @returns {Subject[]} the function, and what it is in
 */
export function subjectsOf(fn) {
  const [file, module] = [functions.file[fn], functions.module[fn]];
  const directory = /^.+[/\\]/.exec(file)?.[0];
  // The command filters a comparison's base before it knows of renames.
  const former = formerNames.get(fn);
  const selector = selectorOf(fn, functions) + (former ? ` || ${exactly("name", former)}` : "");
  return [
    { kind: "Function", title: functions.name[fn], selector },
    file && { kind: "File", title: file, selector: exactly("file", file) },
    directory && { kind: "Directory", title: directory, selector: startingWith("file", directory) },
    module && { kind: "Module", title: lastStep(module), selector: exactly("module", module) },
  ].filter((subject) => typeof subject === "object");
}

const dialog = document.body.appendChild(h("dialog", { class: "menu" }));
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
dialog.addEventListener("keydown", (event) => {
  const items = [...dialog.querySelectorAll("button, input")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    const next = items.indexOf(/** @type {Element} */ (document.activeElement)) + step;
    /** @type {HTMLElement} */ (items.at(next % items.length)).focus();
  }
});

export const closeMenu = () => dialog.close();

/**
 * Shows a menu under an element or at a point, within the window.
 * @param {string} label
 * @param {import("./dom.js").Child[]} content
 * @param {Element | { x: number, y: number }} anchor
 */
export function openMenu(label, content, anchor) {
  const box = anchor instanceof Element && anchor.getBoundingClientRect();
  const { x, y } = box ? { x: box.left, y: box.bottom + 4 } : /** @type {DOMPoint} */ (anchor);
  fill(dialog, [h("div", {}, ...content)]).ariaLabel = label;
  dialog.showModal();
  dialog.style.left = `${Math.max(Math.min(x, innerWidth - dialog.offsetWidth - 8), 8)}px`;
  dialog.style.top = `${Math.max(Math.min(y, innerHeight - dialog.offsetHeight - 8), 8)}px`;
}

/**
 * @param {Subject[]} subjects the first is chosen to begin with
 * @param {Parameters<typeof openMenu>[2]} anchor
 */
export function offerFilters(subjects, anchor) {
  if (!canFilter || subjects.length === 0) {
    return;
  }
  let chosen = subjects[0];
  const title = h("strong");
  const scopes = subjects.map((subject) => button(subject.kind, () => choose(subject)));
  /** @param {Subject} subject */
  function choose(subject) {
    chosen = subject;
    title.textContent = subject.title;
    scopes.forEach((scope, i) => (scope.ariaPressed = String(subjects[i] === subject)));
  }
  const items = [...ACTIONS, FOLD].map((action) => {
    const item = h("button", { class: "item" }, action.title, h("small", {}, action.about));
    item.onclick = () => {
      closeMenu();
      addFilter(action.name, action === FOLD ? "" : chosen.selector);
    };
    return item;
  });
  choose(chosen);
  const choice = scopes.length > 1 && h("div", { class: "scopes" }, ...scopes);
  openMenu("Filters", [choice, title, ...items], anchor);
  items[0].focus();
}

/**
 * A button that offers the filters for whichever function is meant when it is pressed.
 * @param {string} title
 * @param {() => number} meant
 */
export function filterButton(title, meant) {
  const attributes = { "aria-haspopup": "dialog", hidden: canFilter ? undefined : "" };
  return button(title, (anchor) => offerFilters(subjectsOf(meant()), anchor), attributes);
}
