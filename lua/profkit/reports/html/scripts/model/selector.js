// The command's selectors and conditions on labels: reading them, and writing one for a thing.

/** @typedef {import("./types.js").Functions} Functions */

/** @type {Record<string, string>} */
const CLASSES = {
  a: "A-Za-z",
  c: "\\x00-\\x1f\\x7f",
  d: "0-9",
  g: "!-~",
  l: "a-z",
  p: "!-/:-@\\[-`{-~",
  s: "\\t-\\r ",
  u: "A-Z",
  w: "0-9A-Za-z",
  x: "0-9A-Fa-f",
};

/** @param {string} character */
const literal = (character) => character.replace(/[\\^$.*+?()[\]{}|-]/, "\\$&");

/** @param {string} item of a Lua pattern: a character, or `%` and one */
function classFor(item) {
  const ranges = item.length > 1 && CLASSES[item[1].toLowerCase()];
  if (ranges) {
    return `[${item[1] < "a" ? "^" : ""}${ranges}]`;
  }
  return literal(item.slice(-1));
}

/** @param {string} set of a Lua pattern, with its brackets */
function setFor(set) {
  const isNegated = set[1] === "^";
  const items = set.slice(isNegated ? 2 : 1, -1).match(/%.|.-[^%]|./gs) ?? [];
  const choices = items.map((item) =>
    item.length === 3 ? `[${literal(item[0])}-${literal(item[2])}]` : classFor(item),
  );
  return isNegated ? `(?:(?!${choices.join("|")}).)` : `(?:${choices.join("|")})`;
}

/**
 * A Lua pattern as a regular expression. It throws on `%b`, `%f` and back references.
 * @param {string} pattern
 */
function fromLuaPattern(pattern) {
  const token = /^\^|\$$|[()]|(%.|\[\^?\]?(?:%.|[^\]%])*\]|.)([*+?-]?)/gs;
  const source = pattern.replace(token, (whole, item, repeat) => {
    if (item === undefined) {
      return whole === "(" || whole === ")" ? "" : whole;
    } else if (/^(%[bf\d]?|\[)$/.test(item)) {
      throw new Error(`the page cannot use the Lua pattern ${pattern}`);
    }
    const one = item === "." ? "." : item[0] === "[" ? setFor(item) : classFor(item);
    return one + (repeat === "-" ? "*?" : repeat);
  });
  return new RegExp(source, "s");
}

/**
 * Tests between ` || ` and ` && `, of which the second binds tighter.
 * @template Subject
 * @param {string} text
 * @param {(term: string) => (subject: Subject) => boolean} compile
 * @returns {(subject: Subject) => boolean}
 */
function condition(text, compile) {
  const choices = text.split(" || ").map((choice) => choice.split(" && ").map(compile));
  if (choices.flat().length === 1) {
    return choices[0][0];
  }
  return (subject) => choices.some((tests) => tests.every((test) => test(subject)));
}

/**
 * For each function, 1 if a selector picks it.
 * @param {string} selector
 * @param {Functions} functions
 */
export function select(selector, functions) {
  const picks = condition(selector, (term) => {
    if (term.startsWith("=")) {
      const name = term.slice(1);
      return (/** @type {number} */ fn) => functions.name[fn] === name;
    }
    const [, field = "name", operator = "=", operand = term] =
      /^(file|module|name)([=~])(.*)/s.exec(term) ?? [];
    const texts = functions[/** @type {"file" | "module" | "name"} */ (field)];
    const pattern = operator === "~" && fromLuaPattern(operand);
    return (fn) =>
      texts[fn] !== "" && (pattern ? pattern.test(texts[fn]) : texts[fn].includes(operand));
  });
  return new Uint8Array(functions.count).map((_, fn) => Number(picks(fn)));
}

/**
 * Whether a set of labels meets the argument of `where-label`.
 * @param {string} text
 * @param {Map<string, string>[]} known a label that is there is meant as it stands
 * @returns {(labels: Map<string, string>) => boolean}
 */
export function labelTest(text, known) {
  const [, wholeKey, wholeValue] = /^([^=]+)=(.*)/s.exec(text) ?? [];
  /** @param {Map<string, string>} labels */
  const isLiteral = (labels) => wholeKey !== undefined && labels.get(wholeKey) === wholeValue;
  if (known.some(isLiteral)) {
    return isLiteral;
  }
  return condition(text, (term) => {
    const [, key, operator, operand] = /^([^=~]+)([=~])(.*)/s.exec(term) ?? [];
    if (key === undefined) {
      throw new Error(`expected KEY=VALUE or KEY~PATTERN, not ${term}`);
    }
    const pattern = operator === "~" && fromLuaPattern(operand);
    return (/** @type {Map<string, string>} */ labels) => {
      const value = labels.get(key);
      return value !== undefined && (pattern ? pattern.test(value) : value === operand);
    };
  });
}

/** Text that cannot stand in a selector: its operators, and the escapes of unprintable bytes. */
const AWKWARD = / (\|\||&&)( |$)|\\x[\da-f]{2}|\\u\{[\da-f]+\}/;

/**
 * A Lua pattern for some text. An escape matches both itself and the bytes that it stands for.
 * @param {string} text
 */
function patternFor(text) {
  return text
    .replace(/[$%()*+.?[\]^|&-]/g, "%$&")
    .replace(/(\\x[\da-f]{2}|\\u\{[\da-f]+\})+/g, ".+");
}

/**
 * @param {string} field a function's, or a label
 * @param {string} text
 */
export const exactly = (field, text) => `${field}~^${patternFor(text)}$`;

/**
 * @param {string} field
 * @param {string} text
 */
export const startingWith = (field, text) => `${field}~^${patternFor(text)}`;

/**
 * @param {string} field
 * @param {string} text
 */
export const containing = (field, text) => `${field}~${patternFor(text)}`;

/**
 * @param {string} key
 * @param {string[]} values
 */
export function labelCondition(key, values) {
  return values
    .map((value) => (AWKWARD.test(value) ? exactly(key, value) : `${key}=${value}`))
    .join(" || ");
}

/**
 * The shortest selector that picks a function, and as few of its namesakes as a selector can.
 * @param {number} fn
 * @param {Functions} functions
 */
export function selectorOf(fn, functions) {
  const name = functions.name[fn];
  const tests = [AWKWARD.test(name) ? exactly("name", name) : `=${name}`];
  let namesakes = functions.name.flatMap((other, i) => (other === name ? [i] : []));
  for (const field of /** @type {const} */ (["file", "module"])) {
    const texts = functions[field];
    if (texts[fn] && namesakes.some((other) => texts[other] !== texts[fn])) {
      tests.push(exactly(field, texts[fn]));
      namesakes = namesakes.filter((other) => texts[other] === texts[fn]);
    }
  }
  return tests.join(" && ");
}
