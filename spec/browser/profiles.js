// Small profiles whose figures can be worked out by eye.

const STACKS = "main;parse;lex 40\nmain;parse;parse;lex 10\nmain;eval 25\nmain 5\nidle 20\n";

/** Folded stacks as a .cpuprofile, in ms. A frame is `name@file`. */
function withFiles(stacks) {
  const nodes = [{ id: 1, callFrame: { functionName: "(root)", url: "" }, children: [] }];
  const [samples, timeDeltas] = [[], [0]];
  for (const [frames, milliseconds] of Object.entries(stacks)) {
    let parent = nodes[0];
    for (const frame of frames.split(";")) {
      const [functionName, url] = frame.split("@");
      const callFrame = { functionName, url, lineNumber: 0 };
      parent.children.push(nodes.length + 1);
      nodes.push((parent = { id: nodes.length + 1, callFrame, children: [] }));
    }
    samples.push(parent.id);
    timeDeltas.push(milliseconds * 1000);
  }
  const endTime = timeDeltas.reduce((a, b) => a + b);
  return JSON.stringify({
    nodes,
    startTime: 0,
    endTime,
    samples,
    timeDeltas: timeDeltas.slice(0, -1),
  });
}

const span = (name, tid, ts, dur) => ({ ph: "X", name, pid: 1, tid, ts, dur });
const thread = (name, tid) => ({ ph: "M", name: "thread_name", pid: 1, tid, args: { name } });

/** One second. `ui` loads and then draws, for half each; `io` reads for the first quarter. */
const TRACE = JSON.stringify([
  ...[thread("ui", 1), thread("io", 2)],
  ...[span("load", 1, 0, 500000), span("draw", 1, 500000, 500000), span("read", 2, 0, 250000)],
]);

const sample = (name, seconds, frames) =>
  `${name} 7 ${seconds}: 1000000 cpu-clock:\n${frames.map((it) => `\t1 ${it}\n`).join("")}\n`;

/** Four samples of 1 ms, three of them in libc. */
const PERF = [
  ...[1, 2, 3].map((ms) =>
    sample("app", `1.00${ms}000`, ["memcpy (/lib/libc.so.6)", "main (/bin/app)"]),
  ),
  sample("app", "1.004000", ["main (/bin/app)"]),
].join("");

module.exports = { PERF, STACKS, TRACE, span, thread, withFiles };
