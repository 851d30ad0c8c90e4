--- What the metric `wall` is made of, in a recording with `--switch-events`.
--- csrc/formats/perf_data/wall.c follows the threads.

local perf_events = require "profkit.parsers.shared.perf_events"

local wall = {
  METRIC = { name = "wall", unit = "ns", kind = "timed" },
  ---In the order of `pk_perf_activity`. Time next to a missing switch has none.
  ACTIVITIES = { "running", "ready", "waiting" },
  ---In the same order, the frames of time that has no stack.
  FRAMES = { "[running, no stack]", "[ready, no stack]", "[waiting, no stack]", "[lost switches]" },
}

local USES = {
  ["cpu-clock"] = "clock",
  ["task-clock"] = "clock",
  ["cycles"] = "clock",
  ["cpu-cycles"] = "clock",
  ["context-switches"] = "switch",
  ["cs"] = "switch",
  ["sched:sched_switch"] = "switch",
  ["sched:sched_waking"] = "wake",
  ["sched:sched_wakeup"] = "wake",
}

---What the samples of an event say about a thread.
---@param event profkit.PerfEvent
---@return "clock"|"switch"|"wake"|nil
function wall.use_of(event)
  local name = perf_events.metric_name(event.name)
  return USES[event.kind] or USES[name:match "^sched:[%w_]+" or name:match "^[^:/]*"]
end

return wall
