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
 * As `memo`, for any arguments that JSON can hold: equal ones give the same result.
 * @template {unknown[]} Arguments, Value
 * @param {(...given: Arguments) => Value} compute
 * @returns {(...given: Arguments) => Value}
 */
export function memoByValue(compute, limit = Infinity) {
  const kept = memo((/** @type {string} */ key) => compute(...JSON.parse(key)), limit);
  return (...given) => kept(JSON.stringify(given));
}

/**
 * Keeps each result for as long as its first argument lives, which must determine the others.
 * @template {object} Key
 * @template {unknown[]} Rest, Value
 * @param {(key: Key, ...rest: Rest) => Value} compute
 * @returns {(key: Key, ...rest: Rest) => Value}
 */
export function attached(compute) {
  const known = new WeakMap();
  return (key, ...rest) =>
    (known.has(key) ? known : known.set(key, compute(key, ...rest))).get(key);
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

/** Makes a function that says whether its arguments differ from those of its last call. */
export function changeDetector() {
  /** @type {unknown[]} */
  let last = [];
  return (/** @type {unknown[]} */ ...given) => {
    const hasChanged = given.some((value, i) => value !== last[i]);
    last = given;
    return hasChanged;
  };
}
