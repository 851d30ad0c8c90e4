// What a search means.

export const QUERY_HINT = "Search, or /regex/";

/**
 * Text matches a name as it is displayed too: that has no template arguments, and Java's packages
 * are written with dots or slashes.
 * @param {string} text
 */
function patternFor(text) {
  return text
    .replace(/[\\^$*+?()[\]{}|]/g, "\\$&")
    .replace(/(?<=\w)[./](?=\w)|\./g, (_, at, all) =>
      /\w/.test(all[at - 1] ?? "") && /\w/.test(all[at + 1] ?? "") ? "[./]" : "\\.",
    )
    .replace(/(?<=\w)::/g, "(?:<.*>)?::");
}

/**
 * A test for text: it contains the query, or matches it if that is a /regular expression/. Case
 * counts only if the query has a capital. A broken expression has a `problem`, and no effect.
 * @param {string} given
 * @returns {{ isActive: boolean, problem: string, matches: (text: string) => boolean }}
 */
export function parseQuery(given) {
  const query = given.trim();
  const isPattern = /^\/.+\/$/.test(query);
  const flags = /\p{Lu}/u.test(isPattern ? query.replace(/\\./g, "") : query) ? "" : "i";
  try {
    const pattern = new RegExp(isPattern ? query.slice(1, -1) : patternFor(query), flags);
    return { isActive: query !== "", problem: "", matches: (text) => pattern.test(text) };
  } catch (error) {
    const reason = String(error).replace(/^.*: /s, "").toLowerCase();
    return { isActive: false, problem: `Not a regular expression: ${reason}`, matches: () => true };
  }
}
