// The source tree: self cost rolled up from function to file to directory.

import { ascending } from "./lists.js";
import { exactly, startingWith } from "./selector.js";

/**
 * A directory, a file or a module; or, with a function that is not -1, a leaf.
 * @typedef {object} Place
 * @property {string} name
 * @property {number} fn
 * @property {number} self
 * @property {Set<string>} selectors that together pick the functions in it
 * @property {Map<string | number, Place>} children
 *
 * In preorder. `end` is the place after its last descendant.
 * @typedef {Place & { depth: number, parent: number, end: number }} Row
 */

/**
 * A path's components, with . and .. resolved, and where in the path each one ends.
 * @param {string} path
 */
function split(path) {
  const [prefix, root] = /^(?:file:\/\/)?([a-z]*:\/+|\/*)/i.exec(path) ?? ["", ""];
  const steps = [];
  for (const { 0: name, index } of path.slice(prefix.length).matchAll(/[^/\\]+/g)) {
    if (name === ".." && steps.length > 0 && steps.at(-1)?.name !== "..") {
      steps.pop();
    } else if (name !== ".") {
      steps.push({ name, end: prefix.length + index + name.length });
    }
  }
  if (steps.length === 0) {
    return [{ name: path, end: path.length }];
  }
  steps[0].name = root + steps[0].name;
  return steps;
}

/**
 * @param {string} name
 * @returns {Place}
 */
const newPlace = (name, fn = -1) => ({
  name,
  fn,
  self: 0,
  selectors: new Set(),
  children: new Map(),
});

/**
 * The places from the root down to a file.
 * @param {Place} root
 * @param {string} field
 * @param {string} path
 */
function placesTo(root, field, path) {
  let place = root;
  return split(path).map(({ name, end }) => {
    const isFile = end === path.length;
    const key = isFile ? name : `${name}/`;
    const child = place.children.get(key) ?? newPlace(name);
    place.children.set(key, child);
    child.selectors.add(
      isFile ? exactly(field, path) : startingWith(field, path.slice(0, end + 1)),
    );
    return (place = child);
  });
}

/** @param {Place} place */
function heaviestFirst(place) {
  return [...place.children.values()].sort((a, b) => b.self - a.self || ascending(a.name, b.name));
}

/**
 * Joins a chain of only children. A file keeps its own row, even over a single function.
 * @param {Place} place
 */
function joined(place) {
  while (place.children.size === 1) {
    const [only] = place.children.values();
    if (only.fn >= 0) {
      break;
    }
    place = { ...only, name: `${place.name}/${only.name}` };
  }
  return place;
}

/**
 * The functions that have self cost, by file or by module. Those with none are the last branch.
 * @param {import("./types.js").Figures} figures
 * @param {import("./types.js").Functions} functions
 * @param {"file" | "module"} field
 * @param {Uint8Array} marks the functions to count
 */
export function treeOf(figures, functions, field, marks) {
  const [root, lost] = [newPlace(""), newPlace(`(lost: no ${field})`)];
  const chains = new Map([["", [lost]]]);
  const none = new Map();
  figures.fn.forEach((fn, row) => {
    const [self, path] = [figures.self[row], functions[field][fn]];
    if (self !== 0 && marks[fn]) {
      const chain = chains.get(path) ?? placesTo(root, field, path);
      chains.set(path, chain);
      chain.forEach((place) => (place.self += self));
      const leaf = {
        name: functions.name[fn],
        fn,
        self,
        selectors: lost.selectors,
        children: none,
      };
      chain[chain.length - 1].children.set(fn, leaf);
    }
  });
  /** @type {Row[]} */
  const rows = [];
  const tops = [...heaviestFirst(root), ...(lost.children.size > 0 ? [lost] : [])];
  const pending = tops.reverse().map((place) => ({ place, parent: -1 }));
  for (let next; (next = pending.pop());) {
    const [place, parent] = [joined(next.place), rows.length];
    const depth = (rows[next.parent]?.depth ?? -1) + 1;
    rows.push({ ...place, depth, parent: next.parent, end: parent + 1 });
    for (const child of place.fn < 0 ? heaviestFirst(place).reverse() : []) {
      pending.push({ place: child, parent });
    }
  }
  for (let row = rows.length - 1; row >= 0; row--) {
    if (rows[row].parent >= 0) {
      rows[rows[row].parent].end = Math.max(rows[rows[row].parent].end, rows[row].end);
    }
  }
  return rows;
}
