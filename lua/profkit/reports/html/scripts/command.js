// The command line that gives the figures that the page shows. It writes no file.

import { takesSelector } from "./model/filters.js";
import { exactly } from "./model/selector.js";
import { profile } from "./profile.js";

/** @type {Record<string, string | undefined>} */
const REPORTS = {
  flame: "calltree",
  tree: "tree",
  source: "lines",
  graph: "dot",
  chart: "timeline",
};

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

/** In a pattern, a URL without the line and column that may follow it. */
const URL_IN_PATTERN = /(https?:\/\/\S+?)(?=(:\d+){0,2}(%[)\]])*( |\$$))/;

/**
 * The page's URLs have no queries, but the command's filters see them as the file has them.
 * @param {import("./model/types.js").Filter} filter
 */
function allowingQueries({ name, argument }) {
  /** @param {string} term */
  function withQuery(term) {
    const pattern = term.startsWith("=") ? exactly("name", term.slice(1)) : term;
    const hasUrl = /^\w+~/.test(pattern) && URL_IN_PATTERN.test(pattern);
    return hasUrl ? pattern.replace(URL_IN_PATTERN, "$1[?#].*") : term;
  }
  const choices = argument.split(" || ");
  const others = choices.map((choice) => choice.split(" && ").map(withQuery).join(" && "));
  const either = [...new Set([...choices, ...others])].join(" || ");
  return { name, argument: takesSelector(name) ? either : argument };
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

const { new: inputs, base: baseInputs = [] } = profile.inputs;
const unsaved = [...baseInputs, ...inputs].filter((name) => name === "").length;
/** Standard input can stand for only one input. */
const STAND_IN = unsaved === 1 ? "-" : "FILE";

/** @param {string[]} names */
function files(names) {
  const words = names.map((name) => (name.startsWith("-") ? `./${name}` : name || STAND_IN));
  return words.length > 0 ? words : ["FILE"];
}

/** @param {import("./state.js").State} state */
export function commandFor({ view, answer, filters, inverted }) {
  const { base } = profile;
  const opening = base
    ? ["diff", "--base", ...files(baseInputs), "--new", ...files(inputs)]
    : [REPORTS[view] ?? "top", ...files(inputs)];
  const words = [
    ...["profkit", ...opening],
    ...(profile.metrics.length > 1 || base ? ["--metric", answer.metric.name] : []),
    ...(base?.normalized ? ["--normalize"] : []),
    ...earlierFlags(),
    ...filters
      .filter((_, i) => !answer.problems[i] || !answer.tree())
      .map(allowingQueries)
      .flatMap(flagFor),
    ...(view === "flame" && inverted && !base ? ["--inverted"] : []),
  ];
  return words.map(quoted).join(" ");
}

/**
 * What else the reader must do to run the command.
 * @param {import("./state.js").State} state
 */
export function adviceFor({ view }) {
  let where = "Run it where the page was made.";
  if (unsaved === 1) {
    where = "Pipe the profile in, or put its file in place of the -.";
  } else if (unsaved > 1 || inputs.length === 0) {
    where = "Put each profile's file in place of FILE.";
  } else if (profile.inputs.is_cut) {
    where = "The page has only the ends of the files' paths: run it where they lead to the files.";
  }
  const picture = view === "graph" && !profile.base && "To draw it, add -o NAME.svg.";
  const prefix = earlierFlags().includes("DIRECTORY") && "Put the prefix in place of DIRECTORY.";
  return [where, prefix, picture].filter(Boolean).join(" ");
}
