// Numbers for people, written as profkit's other reports write them.

/** @type {Record<string, number>} */
const NANOSECONDS = { ns: 1, us: 1e3, ms: 1e6, s: 1e9 };
const TIMES = Object.entries(NANOSECONDS).reverse();
/** Scaled costs that differ by less than this share differ only by the order of their additions. */
const ROUNDING = 1e-9;
const SIZES = Object.entries({ TiB: 2 ** 40, GiB: 2 ** 30, MiB: 2 ** 20, KiB: 2 ** 10, B: 1 });

/**
 * How many ns one of a unit is, or 0 if it is not a time.
 * @param {string} unit
 */
export const nanosecondsIn = (unit) => (Object.hasOwn(NANOSECONDS, unit) ? NANOSECONDS[unit] : 0);

/**
 * As printf does it, which takes an exact tie to the even digit.
 * @param {number} value
 * @param {number} places
 */
function fixed(value, places) {
  const text = value.toFixed(places);
  const last = Number(text.at(-1));
  const isTie = Math.abs(value * 2 ** (places + 1)) % 2 === 1;
  return isTie ? text.slice(0, -1) + (last - (last % 2)) : text;
}

/** @param {number} value */
function rounded(value) {
  const size = Math.abs(value);
  if (size >= 0.9995) {
    return fixed(value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
  }
  // As printf's %.3g.
  const [digits, power] = value.toExponential(2).split("e").map(Number);
  const exponent = String(-power).padStart(2, "0");
  return power < -4 ? `${digits}e-${exponent}` : String(Number(fixed(value, 2 - power)));
}

/** @param {number} value */
export function count(value) {
  const digits = Number.isInteger(value)
    ? String(value)
    : rounded(value).replace(/\.0+$|(\.\d*[1-9])0+$/, "$1");
  return digits.replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function plural(amount, noun) {
  return `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/**
 * A cost in the unit that suits its size. An unknown one is blank.
 * @param {number} value
 * @param {string} unit
 */
export function cost(value, unit) {
  const scales = nanosecondsIn(unit) > 0 ? TIMES : unit === "bytes" && SIZES;
  if (Number.isNaN(value)) {
    return "";
  } else if (!scales || value === 0) {
    return count(value);
  }
  const base = value * (nanosecondsIn(unit) || 1);
  const [name, size] =
    scales.find((scale) => Math.abs(base) >= scale[1] * 0.9995) ?? scales[scales.length - 1];
  const amount = base / size;
  return `${size === 1 || Math.abs(amount) >= 999.5 ? count(amount) : rounded(amount)} ${name}`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
export function signed(value, unit) {
  return (value > 0 ? "+" : "") + cost(value, unit);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return whole === 0 ? "-" : `${fixed((part / whole) * 100, 1).replace(/^-0\.0$/, "0.0")}%`;
}

/**
 * "+1.20 ms (+3.0%)"
 * @param {number} base
 * @param {number} given the new cost
 * @param {string} unit
 */
export function change(base, given, unit) {
  const now = Math.abs(given - base) <= Math.abs(base) * ROUNDING ? base : given;
  const share = `${now > base ? "+" : ""}${percent(now - base, Math.abs(base))}`;
  return signed(now - base, unit) + (base === 0 ? "" : ` (${share})`);
}
