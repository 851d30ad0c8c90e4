// The row under the header: label pickers, a chip for each filter, and "Copy as command".

import { BREAK } from "../../shared/label.js";
import { adviceFor, commandFor } from "./command.js";
import { button, fill, h } from "./dom.js";
import { labelKeys, labelPicker } from "./labels.js";
import { ACTIONS, canFilter, openMenu } from "./menu.js";
import { takesSelector } from "./model/filters.js";
import { memo } from "./model/memo.js";
import { select } from "./model/selector.js";
import { functions } from "./profile.js";
import { current, link } from "./state.js";
import { plural } from "./units.js";

const pickedBy = memo((/** @type {string} */ selector) => {
  const marks = select(selector, functions);
  return [...marks.keys()].filter((fn) => marks[fn]);
}, 32);

/** @param {string} argument without the escapes of the patterns that the page writes */
function readable(argument) {
  return argument.replace(
    /(?:file|module|name|(\w+))~\^((?:%\W|[^%$*+?[\]|&-])+?)\$?(?= \|\| | && |$)/g,
    (_, key, text) => (key ? `${key}=` : "") + text.replace(/%(.)/g, "$1"),
  );
}

/**
 * @param {import("./model/types.js").Filter} filter
 * @param {string} problem
 * @returns {string[]} what it does, to what, and a remark
 */
function wordsFor({ name, argument }, problem) {
  const verb = ACTIONS.find((action) => action.name === name)?.title.toLowerCase() ?? name;
  if (problem) {
    return [verb, argument, `not applied: ${problem}`];
  } else if (!takesSelector(name)) {
    return [name === "where-label" ? "" : name.replace("-", " "), readable(argument), ""];
  }
  const picked = pickedBy(argument);
  const isOne = picked.length === 1 && /^(=|name~)/.test(argument);
  const short = functions.short[picked[0]]?.replaceAll(BREAK, "") || functions.name[picked[0]];
  const subject = readable(argument).replace(/^=/, "").replaceAll(" && ", " in ");
  return isOne ? [verb, short, ""] : [verb, subject, plural(picked.length, "function")];
}

/** @param {HTMLElement} anchor */
async function copyCommand(anchor) {
  const command = commandFor(current());
  const code = h("code", { tabindex: 0 }, command);
  const outcome = h("small", { role: "status" });
  openMenu("Command", [code, outcome, h("small", {}, adviceFor(current()))], anchor);
  getSelection()?.selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(command);
    outcome.textContent = "Copied.";
  } catch {
    outcome.textContent = "The browser did not let the page copy this; it is selected for you.";
  }
}

export function chipsBar() {
  const chips = h("div", { class: "chips", role: "list", "aria-label": "Filters" });
  const copy = button("Copy as command", copyCommand, { class: "copy" });
  const hint = h("small", { class: "hint" }, "Right-click any function or frame to filter by it.");

  /** @param {import("./state.js").State} state */
  function show({ filters, answer }) {
    const list = filters.map((filter, i) => {
      const [verb, subject, remark] = wordsFor(filter, answer.problems[i]);
      const rest = { filters: filters.filter((other) => other !== filter) };
      const title = `--${filter.name} ${filter.argument}`.trim();
      return h(
        "span",
        { class: answer.problems[i] ? "chip broken" : "chip", role: "listitem", title },
        verb && `${verb} `,
        h("b", {}, subject),
        remark && h("small", {}, remark),
        link(rest, { "aria-label": `Remove ${verb} ${subject}` }, "×"),
      );
    });
    const clear = filters.length > 1 && link({ filters: [] }, { class: "clear" }, "Remove all");
    fill(chips, [...list, clear, filters.length === 0 && canFilter && hint]);
  }

  const element = h("div", { class: "filters" }, ...labelKeys().map(labelPicker), chips, copy);
  return { element, show };
}
