// Node runs this first in every process and worker. It samples until the end, and saves the profile.
// With no interval to sample at, it saves a snapshot of the heap.
"use strict";
const { writeFileSync } = require("fs");
const { Session } = require("inspector");
const { Worker, isMainThread, threadId } = require("worker_threads");

const directory = process.env.PROFKIT_NODE_DIRECTORY;
const bytes = Number(process.env.PROFKIT_NODE_BYTES);
const interval = Number(process.env.PROFKIT_NODE_MICROSECONDS);
const session = new Session();

/** @param {() => unknown} write */
function unlessTooLate(write) {
  try {
    write();
  } catch (failure) {
    if (failure.code !== "ENOENT") throw failure; // else this process outlived the recording
  }
}

function save() {
  if (!bytes && !interval) {
    // A name in the form of Node's own tells the parser that each file is of another heap.
    const path = `${directory}/Heap.0.0.${process.pid}.${threadId}.0.heapsnapshot`;
    unlessTooLate(() => require("v8").writeHeapSnapshot(path));
    return;
  }
  session.post(bytes ? "HeapProfiler.stopSampling" : "Profiler.stop", (error, result) => {
    const path = `${directory}/${process.pid}-${threadId}`;
    if (!error) unlessTooLate(() => writeFileSync(path, JSON.stringify(result)));
  });
}

// A handler in the main thread would never run while that is busy. So a worker takes each signal,
// until the program listens for it, breaks into the main thread to save, and raises it again.
function watchSignals() {
  process.noDeprecation = true; // a worker has no other way to signals
  const { Signal } = process.binding("signal_wrap");
  const handles = {};
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    handles[name] = new Signal();
    handles[name].onsignal = () => {
      handles[name].stop();
      const main = new (require("inspector").Session)();
      main.connectToMainThread();
      main.post("Runtime.evaluate", { expression: "process.emit('profkit-save')" }, () => {
        main.disconnect();
        process.kill(process.pid, name);
      });
    };
    handles[name].start(require("os").constants.signals[name]);
  }
  require("worker_threads").parentPort.on("message", (name) => handles[name]?.stop());
}

if (isMainThread) {
  const options = { eval: true, env: {}, execArgv: [] };
  const watcher = new Worker(`(${watchSignals})()`, options);
  watcher.on("error", () => {}).unref(); // without it, only a profile after a signal is lost
  process.on("newListener", (name) => /^SIG/.test(String(name)) && watcher.postMessage(name));
  process.on("profkit-save", save);
  const kill = process.kill;
  process.kill = (pid, signal = "SIGTERM") => {
    const isFatal = /^SIG(INT|TERM|HUP|KILL)$/.test(signal) && process.listenerCount(signal) === 0;
    if (isFatal && pid === process.pid) save();
    return kill.call(process, pid, signal);
  };
}

process.on("exit", save);
session.connect();
if (bytes) {
  session.post("HeapProfiler.startSampling", {
    samplingInterval: bytes,
    includeObjectsCollectedByMajorGC: true,
    includeObjectsCollectedByMinorGC: true,
  });
} else if (interval) {
  session.post("Profiler.enable");
  session.post("Profiler.setSamplingInterval", { interval });
  session.post("Profiler.start");
}
