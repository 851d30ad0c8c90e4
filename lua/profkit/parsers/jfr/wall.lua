--- How events add up to the metric `wall`. A profiler's wall-clock samples are all of it. Without
--- those it is the JVM's waits, and its samples at their interval.

local KINDS = require((...):match "^.*%." .. "kinds")

local wall = {
  METRIC = { name = "wall", unit = "ns", kind = "timed" },
  ---The frame of a thread's time that neither waits nor samples account for.
  REST = "[not recorded]",
}

-- stylua: ignore
local ACTIVITIES = {
  STATE_DEFAULT = "running", STATE_RUNNABLE = "running", RUNNABLE = "running", STATE_SLEEPING = "waiting",
  SLEEPING = "waiting", CONTENDED = "waiting", PARKED = "waiting", WAITING = "waiting",
}

---@alias profkit.jfr.WallSource "clock"|"waits"

---@param chunk profkit.JfrChunk
---@param settings profkit.jfr.Settings
---@return profkit.jfr.WallSource? # nil if the chunk has nothing but time on the CPU
function wall.source(chunk, settings)
  local source = settings:has_wall_clock() and "clock" or nil
  for name, kind in pairs(KINDS) do
    if kind.wall == "clock" and chunk.counts[name] and settings:interval(name) then
      return "clock"
    elseif kind.wall == "wait" and (chunk.counts[name] or settings:is_enabled(name)) then
      source = source or "waits"
    end
  end
  return source
end

---@class profkit.jfr.WallPart
---@field use? "sample"|"wait"|"outside waits" in its thread's track, if it has one
---@field activity? string
---@field factor number the ns that a cost of 1 stands for

---What the events that go to a metric add to `wall`.
---@param metric profkit.Metric
---@param state string? of the sampled thread
---@param recording profkit.jfr.Recording
---@return profkit.jfr.WallPart?
function wall.part(metric, state, recording)
  local role, settings = KINDS[metric.name].wall, recording.settings
  local factor = metric.unit == "ns" and 1 or settings:interval(metric.name)
  if not (role and factor and recording.wall_source) then
    return nil
  elseif recording.wall_source == "clock" then
    local is_clock = role == "clock"
      or metric.name == "jdk.ExecutionSample" and settings:is_wall_only()
    return is_clock and { activity = ACTIVITIES[state], factor = factor } or nil
  elseif role == "wait" then
    return metric.unit == "ns" and { use = "wait", activity = "waiting", factor = 1 } or nil
  elseif role == "native" then -- the JVM cannot tell whether such a thread runs
    return recording.cpu_samples ~= "jdk.CPUTimeSample"
        and { use = "outside waits", factor = factor }
      or nil
  end
  return metric.name == recording.cpu_samples
      and { use = "sample", activity = "running", factor = factor }
    or nil
end

---The type of event that stands for running, so that two samplers are not both counted.
---@param chunk profkit.JfrChunk
---@return string?
function wall.cpu_samples(chunk)
  for _, name in ipairs { "datadog.ExecutionSample", "jdk.ExecutionSample", "jdk.CPUTimeSample" } do
    if chunk.counts[name] then
      return name
    end
  end
end

return wall
