// Small helpers on lists.

/** @param {number[] | Float64Array} values */
export const sumOf = (values) => /** @type {number[]} */ (values).reduce((a, b) => a + b, 0);

/**
 * For `sort`: the least first, and the same in every locale.
 * @type {<Value extends string | number>(a: Value, b: Value) => number}
 */
export const ascending = (a, b) => (a === b ? 0 : a < b ? -1 : 1);

/**
 * @param {number[]} items
 * @param {(item: number) => number} keyOf
 */
export function groupedBy(items, keyOf) {
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return groups;
}
