// The profile that this page holds.

import { Blobs } from "./model/blobs.js";
import { openModel } from "./model/model.js";

/** @type {import("./model/model.js").Description} */
export const profile = JSON.parse(document.getElementById("profile")?.textContent ?? "");

export const blobs = await Blobs.from(
  Array.from(document.querySelectorAll(".blob"), ({ id, textContent }) => [id, textContent ?? ""]),
);

export const model = openModel(profile, blobs);
export const functions = model.functions;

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
