// total.js firefox|trace FILE: prints the right total of a recording, by plain arithmetic.

const [format, path] = process.argv.slice(2);
const profile = JSON.parse(require("node:fs").readFileSync(path, "utf8"));

/** The weight of the samples that have a stack. */
function firefox() {
  let total = 0;
  for (const { samples } of profile.threads) {
    for (let i = 0; i < samples.length; i++) {
      if (samples.stack[i] !== null) {
        total += samples.weight?.[i] ?? 1;
      }
    }
  }
  return { total };
}

/** The time inside each thread's outermost pairs of B and E. */
function trace() {
  const depths = new Map();
  let total = 0;
  for (const { ph, tid, ts } of profile.traceEvents) {
    const depth = depths.get(tid) ?? 0;
    if (ph === "B" && depth === 0) {
      total -= ts;
    }
    if (ph === "E" && depth === 1) {
      total += ts;
    }
    depths.set(tid, depth + Number(ph === "B") - Number(ph === "E"));
  }
  return { total, unit: "us" };
}

console.log(JSON.stringify(format === "firefox" ? firefox() : trace()));
