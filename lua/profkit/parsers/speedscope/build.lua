--- Turns what was read from a speedscope file into a profile.

local directory = (...):match "^.*%."
local labels_of = require(directory .. "labels")
local pk = require "profkit"

local MAX_NS = 2 ^ 61

-- The metric and the unit for each of speedscope's units.
local UNITS = {
  none = { "samples", "count" },
  bytes = { "bytes", "bytes" },
  nanoseconds = { "time", "ns" },
  microseconds = { "time", "us" },
  milliseconds = { "time", "ms" },
  seconds = { "time", "s" },
}

---A line or a column, if it is one. Some producers write 0, -1 or null for none.
---@param value any
---@return integer?
local function position(value)
  return math.type(value) and value >= 1 and value < 1 << 32 and math.tointeger(value) or nil
end

---One metric for each kind of unit; times take the finest unit among them.
---@param profiles profkit.speedscope.Profile[]
---@param has_period boolean every sample has the same weight
---@return profkit.Metric[]
local function metrics_of(profiles, has_period)
  local metrics, named = {}, {}
  for _, profile in ipairs(profiles) do
    local name, unit = table.unpack(UNITS[profile.unit])
    local metric = named[name]
    if not metric then
      metric = { name = name, unit = unit, period = has_period and profile.weight or nil }
      metrics[#metrics + 1], named[name] = metric, metric
    elseif pk.units.factor(unit, metric.unit) < 1 then
      metric.unit, metric.period = unit, nil
    end
    metric.kind = metric.kind or (profile.weight and "sampled")
  end
  return metrics
end

---@param frames table[]
---@param builder profkit.Builder
---@param is_by_line boolean a frame is a line of a function
---@return table<integer, integer> handles by index, from 0
local function handles_of(frames, builder, is_by_line)
  local handles = {}
  for place, frame in ipairs(frames) do
    local fn = builder:fn {
      name = frame.name ~= "" and frame.name or "(anonymous)",
      file = type(frame.file) == "string" and frame.file or nil,
      line = not is_by_line and position(frame.line) or nil,
      column = not is_by_line and position(frame.col) or nil,
    }
    handles[place - 1] = is_by_line and builder:at(fn, position(frame.line)) or fn
  end
  return handles
end

---The places of the samples or steps whose frames all come before a cut.
---@param profile profkit.speedscope.Profile
---@param frames profkit.Column with nil for one that was cut off
---@return profkit.Column
local function whole_places(profile, frames)
  local is_whole, last = {}, 0
  for stack = 1, #(profile.depths or profile.parents) do
    if profile.depths then
      local depth = profile.depths[stack]
      is_whole[stack], last = #frames:slice(last + 1, last + depth):where() == depth, last + depth
    else
      local parent = profile.parents[stack]
      is_whole[stack] = frames[stack] and (not parent or is_whole[parent])
    end
  end
  return profile.running:where(is_whole)
end

---When each sample or step starts, if they all fit in nanoseconds. Samples lie end to end.
---@param profile profkit.speedscope.Profile
---@param nanoseconds number? in a unit of cost
---@return profkit.Column?
local function times_of(profile, nanoseconds)
  local start, costs = profile.times and profile.times[1] or profile.startValue or 0, profile.costs
  if not (nanoseconds and math.type(start)) or (costs:min() or 0) < 0 then
    return nil
  end
  local extent = math.abs(start + 0.0)
    + (costs / 1):sum()
    + math.abs((profile.times or {})[#costs] or 0.0)
  return extent * nanoseconds < MAX_NS
      and (profile.times or pk.column({ start, costs }):sums():slice(1, #costs))
    or nil
end

---@param builder profkit.Builder
---@param profile profkit.speedscope.Profile
---@param frames profkit.Column its handles
---@param labels table<string, string|integer>
---@param has_time boolean
local function add_costs(builder, profile, frames, labels, has_time)
  local name, unit = table.unpack(UNITS[profile.unit])
  local metric = builder:metric { name = name }
  local factor = pk.units.factor(unit, builder.metrics[metric].unit)
  local stacks = profile.depths and builder:stacks(frames, profile.depths)
    or assert(builder:tree(frames, profile.parents))
  local nodes = stacks:gather(profile.running)
  local costs, times =
    profile.costs, has_time and times_of(profile, pk.units.factor(unit, "ns")) or nil
  if times and profile.opened and #frames:where() == #frames then
    local closed <close> = profile.closed:where()
    builder:spans {
      node = stacks:gather(closed),
      time = profile.opened:gather(closed),
      duration = (profile.closed - profile.opened):gather(closed),
      unit = unit,
      labels = labels,
    }
  end
  if #frames:where() < #frames then
    local whole = whole_places(profile, frames)
    nodes, costs, times = nodes:gather(whole), costs:gather(whole), times and times:gather(whole)
  end
  local is_large = factor > 1
    and math.max(costs:max() or 0, -(costs:min() or 0)) > (1 << 62) // factor
  builder:samples {
    node = nodes,
    cost = { [metric] = (is_large and costs / 1 or costs) * factor }, -- floats do not overflow
    time = times,
    duration = times and costs,
    unit = times and unit,
    labels = labels,
  }
end

---@param file profkit.speedscope.File
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Profile? profile
---@return string? message
return function(file, input, builder)
  local profiles = file.profiles
  if file.is_cut and #profiles > 0 and not profiles[#profiles].unit then
    profiles[#profiles] = nil
  end
  for _, profile in ipairs(profiles) do
    profile.unit = profile.unit or "none"
    if not UNITS[profile.unit] then
      local known = "none, bytes, seconds, milliseconds, microseconds or nanoseconds"
      local given = pk.text.quote(profile.unit)
      input:fail(("expected a unit of %s, not %s"):format(known, given), profile.start)
    end
  end
  local is_py_spy = tostring(file.exporter):find "^py%-spy" ~= nil
  local metrics = metrics_of(#profiles > 0 and profiles or { { unit = "none" } }, is_py_spy)
  for _, metric in ipairs(metrics) do
    builder:metric(metric)
  end

  local handles = handles_of(file.frames, builder, is_py_spy)
  local is_export = tostring(file.exporter):find "^profkit@" -- its stacks are sums, in no order
  for place, profile in ipairs(profiles) do
    local frames <close> = profile.costs
      and profile.frames:map(function(index)
        if not (handles[index] or file.is_cut) then
          input:fail(
            ("expected a frame index from 0 and below %d, not %s"):format(#file.frames, index),
            profile.start
          )
        end
        return handles[index]
      end)
    if frames then
      add_costs(builder, profile, frames, labels_of(file, place), not is_export)
    end
  end
  local mark = is_export and tostring(file.name):match " %((estimated stacks[%l ]*)%)$"
  return builder:finish {
    estimated = mark ~= nil,
    self_estimated = mark == "estimated stacks and costs",
  }
end
