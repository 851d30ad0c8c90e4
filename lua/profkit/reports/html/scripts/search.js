// Which functions the search box picks, in every view alike.

import { matcher } from "../../shared/query.js";
import { functions, words } from "./profile.js";

let last = { query: "", picked: new Uint8Array(functions.count).fill(1) };

/**
 * For each function, 1 if its name, file or module matches. An empty query picks them all.
 * @param {string} query
 */
export function picked(query) {
  if (query !== last.query) {
    const matches = matcher(query);
    const places = words.map(matches);
    const marks = Uint8Array.from(functions.name, (name, fn) =>
      matches(name) || places[functions.file[fn]] || places[functions.module[fn]] ? 1 : 0,
    );
    last = { query, picked: marks };
  }
  return last.picked;
}
