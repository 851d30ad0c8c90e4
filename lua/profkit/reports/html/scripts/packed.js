// Reads the columns that pack.lua wrote into the page.

/**
 * Columns of one length, each named by its number in the page. One that is all blank is absent.
 * @typedef {{ count: number, [column: string]: number | undefined }} Packed
 */

const ZERO = "?".charCodeAt(0);
const BASE = 32;

/** @param {number | undefined} column */
function content(column) {
  return document.getElementById(`column${column}`)?.textContent ?? "";
}

/**
 * An unknown figure is NaN.
 * @param {Packed} table
 * @param {string} name
 */
export function numbers(table, name) {
  const text = content(table[name]);
  const values = new Float64Array(table.count).fill(NaN);
  for (let at = 0, row = 0; at < text.length; row++) {
    if (text[at] === "!") {
      at++;
    } else if (text[at] === "(") {
      const end = text.indexOf(")", at);
      values[row] = Number(text.slice(at + 1, end));
      at = end + 1;
    } else {
      let value = 0;
      let digit = BASE;
      while (digit >= BASE) {
        digit = text.charCodeAt(at++) - ZERO;
        value = value * BASE + (digit % BASE);
      }
      values[row] = value;
    }
  }
  return values;
}

/**
 * @template {string} Name
 * @param {Packed} table
 * @param {Name[]} names
 */
export function columns(table, names) {
  const entries = names.map((name) => [name, numbers(table, name)]);
  return /** @type {Record<Name, Float64Array>} */ (Object.fromEntries(entries));
}

/**
 * @param {Packed} table
 * @param {string} name
 */
export function texts(table, name) {
  return table.count > 0 ? content(table[name]).replaceAll("\t", "<").split("\n") : [];
}

/**
 * A function of one argument that keeps its results.
 * @template Key, Value
 * @param {(key: Key) => Value} compute
 * @returns {(key: Key) => Value}
 */
export function memo(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}
