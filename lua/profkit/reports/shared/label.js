// Fits a function's name into a frame, as label.lua does for the picture without scripts.

const FEWEST = 3;
const LONGEST = 1000;
/** After a dot, these mark a compiler's copy of the function before it. */
const SUFFIX = /^(func\d|isra|constprop|part\.|cold)/;

/**
 * The `[k]` of `read_[k]` is a mark, not a list.
 * @param {string} previous
 * @param {string} bracket
 */
const opensList = (previous, bracket) => /\w/.test(previous) && previous + bracket !== "_[";

/**
 * The name without the bracketed lists that follow its words, or the types around them:
 * `V& map<K, V>::at(K) const` is `map::at`.
 * @param {string} name
 */
export function simplified(name) {
  let short = "";
  let depth = 0;
  for (const character of name.slice(0, LONGEST).replaceAll("(anonymous namespace)::", "")) {
    if ("<([".includes(character) && (depth > 0 || opensList(short.slice(-1), character))) {
      depth++;
    } else if (depth === 0) {
      short += character;
    } else if (">)]".includes(character)) {
      depth--;
    }
  }
  if (depth > 0 || short === name) {
    return name;
  }
  const returnType = /^(?!.*\boperator\b)[\w:*& ]+ (?=[\w~])/;
  return short.replace(/ const\b/g, "").replace(returnType, "");
}

/**
 * Arguments go first, then the qualifiers from the left, then the end.
 * @param {string} name
 * @param {number} room characters
 */
export function label(name, room) {
  if (room < FEWEST) {
    return "";
  } else if (name.length <= room) {
    return name;
  }
  let short = simplified(name).slice(0, LONGEST);
  while (short.length > room) {
    const rest = /^[^ ]*?[\w)][:./\\]+([a-z_(~].*)/i.exec(short);
    if (!rest || SUFFIX.test(rest[1])) {
      return short.slice(0, room - 1).replace(/[\ud800-\udbff]$/, "") + "…";
    }
    short = rest[1];
  }
  return short;
}
