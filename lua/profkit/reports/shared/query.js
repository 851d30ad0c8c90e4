// What a search means.

export const QUERY_HINT = "Search, or /regex/";

/**
 * A test for text: it contains the query, or matches it if that is a /regular expression/.
 * Case counts only if the query has a capital.
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
export function matcher(query) {
  const flags = query === query.toLowerCase() ? "i" : "";
  let pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  try {
    pattern = /^\/.+\/$/.test(query) ? new RegExp(query.slice(1, -1), flags) : pattern;
  } catch {
    // It is half typed, and stays plain text meanwhile.
  }
  return (text) => pattern.test(text);
}
