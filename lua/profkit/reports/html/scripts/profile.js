// The profile that this page holds.

import { Blobs } from "./model/blobs.js";
import { openCalls } from "./model/calls.js";
import { lazy } from "./model/memo.js";
import { openModel } from "./model/model.js";

/** @type {import("./model/model.js").Description} */
export const profile = JSON.parse(document.getElementById("profile")?.textContent ?? "");

export const blobs = await Blobs.from(
  Array.from(document.querySelectorAll(".blob"), ({ id, textContent }) => [id, textContent ?? ""]),
);

export const model = openModel(profile, blobs);
export const functions = model.functions;

export const labelSets = model.ask(0, []).tree()?.stacks.labelSets ?? [];

/** The single calls, if there are any. */
export const singleCalls = lazy(
  () => profile.calls && openCalls(blobs, profile.calls, model.context, labelSets),
);

/**
 * Those that the filters leave.
 * @param {import("./state.js").State} state
 */
export const callsUnder = ({ filters, answer }) =>
  singleCalls()?.under(filters.filter((_, i) => !answer.problems[i]));

/**
 * Where a function is defined: its file and line, or else its module.
 * @param {number} fn
 */
export function placeOf(fn) {
  const [file, line] = [functions.file[fn], functions.line[fn]];
  return file ? file + (line ? `:${line}` : "") : (functions.module[fn] ?? "");
}

/** @param {string} path */
export const lastStep = (path) => path.replace(/^.*[/\\](?=.)/, "");
