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
  const bits = new DataView(new ArrayBuffer(8));
  let at = 0;
  function whole() {
    let value = 0;
    for (let digit = BASE; digit >= BASE; value = value * BASE + (digit % BASE)) {
      digit = text.charCodeAt(at++) - ZERO;
    }
    return value;
  }
  for (let row = 0; at < text.length; row++) {
    if (text[at] === "!") {
      at++;
    } else if (text[at] === ".") {
      at++;
      bits.setUint32(0, whole());
      bits.setUint32(4, whole());
      values[row] = bits.getFloat64(0);
    } else {
      values[row] = whole();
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
