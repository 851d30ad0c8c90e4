// Results that are kept.

/**
 * A function of one argument that keeps its results: the `limit` that were last used.
 * @template Key, Value
 * @param {(key: Key) => Value} compute
 * @returns {(key: Key) => Value}
 */
export function memo(compute, limit = Infinity) {
  const known = new Map();
  return (key) => {
    const value = known.has(key) ? known.get(key) : compute(key);
    known.delete(key);
    known.set(key, value);
    if (known.size > limit) {
      known.delete(known.keys().next().value);
    }
    return value;
  };
}

/**
 * Keeps each result for as long as its argument lives.
 * @template {object} Key, Value
 * @param {(key: Key) => Value} compute
 * @returns {(key: Key) => Value}
 */
export function attached(compute) {
  const known = new WeakMap();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

/**
 * @template Value
 * @param {() => Value} compute
 * @returns {() => Value}
 */
export function lazy(compute) {
  const kept = memo(compute);
  return () => kept(undefined);
}
