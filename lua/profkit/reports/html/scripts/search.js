// Which functions the search box picks, in every view alike, and stepping through matches.

import { BREAK } from "../../shared/label.js";
import { parseQuery } from "../../shared/query.js";
import { formerNames } from "./comparison.js";
import { changeDetector, memo } from "./model/memo.js";
import { functions, placeOf } from "./profile.js";
import { count } from "./units.js";

/** The query, and for each function 1 if it matches. One that is not active picks them all. */
export const searchFor = memo((/** @type {string} */ text) => {
  const query = parseQuery(text);
  const { isActive, matches } = query;
  /** @param {number} fn */
  const textsOf = (fn) => [
    functions.name[fn],
    functions.short[fn].replaceAll(BREAK, ""),
    functions.file[fn],
    functions.line[fn] > 0 && placeOf(fn),
    functions.module[fn],
    formerNames.get(fn),
  ];
  const marks = new Uint8Array(functions.count).map((_, fn) =>
    Number(!isActive || textsOf(fn).some((one) => one && matches(one))),
  );
  return { ...query, marks };
}, 1);

/**
 * Goes round a view's matches. It starts again when they are others.
 * @template Match
 */
export class Stepper {
  /** @type {Match[]} */
  matches = [];
  at = -1;
  hasChanged = changeDetector();

  /**
   * @param {unknown[]} causes what the matches depend on
   * @param {() => Match[]} find
   */
  update(causes, find) {
    if (this.hasChanged(...causes)) {
      Object.assign(this, { matches: find(), at: -1 });
    }
  }

  /**
   * @param {number} direction 1 or -1
   * @returns {Match | undefined}
   */
  step(direction) {
    const { length } = this.matches;
    const from = this.at < 0 && direction < 0 ? 0 : this.at;
    this.at = length > 0 ? (from + direction + length) % length : -1;
    return this.matches[this.at];
  }

  /** " · 2 of 7", once there has been a step. */
  get place() {
    return this.at < 0 ? "" : ` · ${count(this.at + 1)} of ${count(this.matches.length)}`;
  }
}
