// The shapes that the model's modules share. Nothing in this directory touches the DOM.
// A function is a number: its row in `Functions`.

/**
 * @typedef {object} Functions
 * @property {number} count
 * @property {string[]} name
 * @property {string[]} short empty where it is the name
 * @property {string[]} file empty where it is unknown, as is `module`
 * @property {string[]} module
 * @property {number[]} line 0 where it is unknown
 * @property {string[]} paint
 * @property {number} hidden the function that takes the stacks that are hidden whole
 * @property {number} merged the one that stands for branches that the page had no room for
 *
 * Call paths. Node 0 is the root, and a parent comes before its children. `line` and `file` are
 * where a node's function called its children from.
 * @typedef {{ count: number } & Record<"parent" | "fn" | "line" | "file", Int32Array>} Nodes
 *
 * When each cost arose, in ns. `metric` is 0 for calls, and otherwise a place in `costs` from 1.
 * @typedef {{ count: number } & Record<EventColumn, Float64Array>} Events
 * @typedef {"time" | "duration" | "sample" | "metric" | "amount" | "merged"} EventColumn
 *
 * Filters leave a sample its number, so the events stay as they are.
 * @typedef {object} Stacks
 * @property {Nodes} nodes
 * @property {Int32Array} node by sample, as are the next six; 0 if it was dropped
 * @property {Int32Array} line
 * @property {Int32Array} file
 * @property {Int32Array} labels
 * @property {Uint8Array} parts which of COST and CALLS it still has
 * @property {Float64Array} calls
 * @property {Float64Array[]} costs for each metric
 * @property {Events} events
 * @property {{ from: number, to: number }} range what is left of the time
 * @property {string[]} files by their number in `file`; 0 is none
 * @property {Map<string, string>[]} labelSets by their number in `labels`
 * @property {boolean} counted
 * @property {boolean} estimated totals are estimates
 * @property {boolean} selfEstimated
 *
 * Rows of functions, of their callers or of their callees. What is unknown is NaN.
 * @typedef {Record<FigureColumn, Float64Array>} Figures
 * @typedef {"fn" | "self" | "total" | "calls" | "primitive_calls" | "estimated" | "self_estimated"} FigureColumn
 *
 * A line of a function or, with a callee that is not -1, the calls to that from the line.
 * @typedef {object} Line
 * @property {number} fn
 * @property {number} line
 * @property {number} callee
 * @property {number} self
 * @property {number} total
 * @property {number} calls
 * @property {boolean} estimated
 *
 * A filter as the command takes it: its flag without dashes, and its argument.
 * @typedef {{ name: string, argument: string }} Filter
 */

/** The bits of a sample's `parts`. */
export const COST = 1;
export const CALLS = 2;
