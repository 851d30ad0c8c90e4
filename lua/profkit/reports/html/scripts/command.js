// The command line that gives what the page shows.

import { profile } from "./profile.js";

/** @type {Record<string, string | undefined>} */
const REPORTS = { flame: "flame", tree: "tree", source: "lines", graph: "dot", chart: "timeline" };

/** @param {string} word */
function quoted(word) {
  return /^[\w./:@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {import("./model/types.js").Filter} filter */
function flagFor({ name, argument }) {
  if (name === "fold-recursion") {
    return [`--${name}`];
  }
  return argument.startsWith("-") ? [`--${name}=${argument}`] : [`--${name}`, argument];
}

/**
 * @param {string} applied such as "focus lex", from before the page was written
 * @param {string} prefix
 */
function earlierFlag(applied, prefix) {
  const [, name, argument] = /^(\S+)(?: (.*))?$/s.exec(applied) ?? [];
  const flag = prefix + name.replaceAll("_", "-");
  return argument === undefined ? [`--${flag}`] : flagFor({ name: flag, argument });
}

function earlierFlags() {
  const { base, filters } = profile;
  if (!base || base.filters.join("\n") === filters.join("\n")) {
    return filters.flatMap((applied) => earlierFlag(applied, ""));
  }
  return [
    ...base.filters.flatMap((applied) => earlierFlag(applied, "base-")),
    ...filters.flatMap((applied) => earlierFlag(applied, "new-")),
  ];
}

/** @param {string[]} paths */
const files = (paths) => paths.map((path) => (/^-./.test(path) ? `./${path}` : path));

/** @param {import("./state.js").State} state */
export function commandFor({ view, answer, filters, inverted }) {
  const { base } = profile;
  const inputs = profile.inputs.length > 0 ? files(profile.inputs) : ["FILE"];
  const opening = base
    ? ["diff", "--base", ...files(base.inputs), "--new", ...inputs]
    : [REPORTS[view] ?? "top", ...inputs];
  const words = [
    ...["profkit", ...opening],
    ...(profile.metrics.length > 1 || base ? ["--metric", answer.metric.name] : []),
    ...(base?.normalized ? ["--normalize"] : []),
    ...earlierFlags(),
    ...filters.filter((_, i) => !answer.problems[i] || !answer.tree()).flatMap(flagFor),
    ...(view === "flame" && inverted ? ["--inverted"] : []),
    ...(view === "flame" || (view === "graph" && !base) ? ["-o", `${view}.svg`] : []),
  ];
  return words.map(quoted).join(" ");
}
