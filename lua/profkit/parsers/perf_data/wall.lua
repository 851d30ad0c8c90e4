--- What the metric `wall` is made of, in a recording with `--switch-events`.
--- csrc/formats/perf_data/wall.c follows the threads.

local is_negligible = require "profkit.base.is_negligible"
local perf_events = require "profkit.parsers.shared.perf_events"
local pk = require "profkit"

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

---@param input profkit.Input
---@param counts profkit.PerfSwitchCounts
---@param events profkit.PerfEvent[]
---@param has_lost boolean whether perf lost any records
---@return string[]
function wall.warnings(input, counts, events, has_lost)
  local warnings, wants_stacks = {}, false
  for _, event in ipairs(events) do
    wants_stacks = wants_stacks or wall.use_of(event) == "switch"
  end
  if counts.unpaired > 0 then
    local message = "%s had no partner; in `wall`, the time before each is under %s"
    local switches = counts.unpaired == 1 and "1 switch" or counts.unpaired .. " switches"
    table.insert(warnings, message:format(switches, wall.FRAMES[4]))
  end
  if has_lost then
    table.insert(warnings, "switches may be among what was lost, so `wall` may misplace some time")
  end
  if
    wants_stacks
    and counts.stackless > 0
    and not is_negligible(counts.stackless / counts.switches)
  then
    local advice = "to sample them all, record with -e context-switches/period=1/"
    local share = pk.units.percent(counts.stackless, counts.switches)
    table.insert(warnings, input:_with_advice(share .. " of the switches have no stack", advice))
  end
  return warnings
end

return wall
