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

---The builder's node for each path. A path through a frame that was cut off has none.
---@param file profkit.speedscope.File
---@param input profkit.Input
---@param builder profkit.Builder
---@param is_by_line boolean a frame is a line of a function
---@return table<integer, integer> nodes
local function add_paths(file, input, builder, is_by_line)
  local handles, nodes = {}, {}
  for index, frame in ipairs(file.frames) do
    handles[index] = builder:fn {
      name = frame.name ~= "" and frame.name or "(anonymous)",
      file = type(frame.file) == "string" and frame.file or nil,
      line = not is_by_line and position(frame.line) or nil,
      column = not is_by_line and position(frame.col) or nil,
    }
    if is_by_line then
      handles[index] = builder:at(handles[index], position(frame.line))
    end
  end
  for path, parent in ipairs(file.parents) do
    local index = file.leaves[path] + 1
    if handles[index] and (parent == 0 or nodes[parent]) then
      nodes[path] = builder:node(nodes[parent], handles[index])
    elseif not file.is_cut then
      input:fail(("expected a frame index below %d, not %d"):format(#handles, index - 1))
    end
  end
  return nodes
end

---Whether a profile's steps can be laid end to end in nanoseconds.
---@param steps profkit.speedscope.Steps
---@param nanoseconds number in a unit of cost
---@return boolean
local function fits_in_time(steps, nanoseconds)
  if type(steps.start) ~= "number" then
    return false
  end
  local extent = math.abs(steps.start + 0.0)
  for _, cost in ipairs(steps.costs) do
    extent = extent + (cost >= 0 and cost or math.huge)
  end
  return extent * nanoseconds < MAX_NS
end

---@param builder profkit.Builder
---@param profile profkit.speedscope.Profile
---@param nodes table<integer, integer> by path
---@param labels table<string, string|integer>
local function add_costs(builder, profile, nodes, labels)
  local name, unit = table.unpack(UNITS[profile.unit])
  local metric = builder:metric { name = name }
  local factor = pk.units.factor(unit, builder.metrics[metric].unit)
  local costs, detail = {}, { labels = builder:labels(labels) }

  local function charge(path, cost)
    local would_overflow = factor > 1 and math.abs(cost) > (1 << 62) // factor
    costs[metric] = (would_overflow and cost * 1.0 or cost) * factor
    if path == 0 then
      builder:stack({}, costs, detail)
    elseif nodes[path] then
      builder:charge(nodes[path], costs, detail)
    end
  end

  local steps, nanoseconds = profile.steps, pk.units.factor(unit, "ns")
  if steps and nanoseconds and fits_in_time(steps, nanoseconds) then
    local now = steps.start
    local function in_nanoseconds(value)
      value = value * nanoseconds
      return math.type(value) == "integer" and value or math.floor(value + 0.5)
    end
    local time = in_nanoseconds(now)
    for i = 1, math.min(#steps.paths, #steps.costs) do
      now = now + steps.costs[i]
      local ending = in_nanoseconds(now)
      detail.time, detail.duration, time = time, math.max(ending - time, 0), ending
      charge(steps.paths[i], steps.costs[i])
    end
    return
  end
  local paths = {}
  for path in pairs(profile.costs) do
    paths[#paths + 1] = path
  end
  table.sort(paths)
  for _, path in ipairs(paths) do
    charge(path, profile.costs[path])
  end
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

  local nodes = add_paths(file, input, builder, is_py_spy)
  local is_export = tostring(file.exporter):find "^profkit@"
  for place, profile in ipairs(profiles) do
    if is_export then
      profile.steps = nil -- its stacks are sums, in no order of time
    end
    add_costs(builder, profile, nodes, labels_of(file, place))
  end
  local mark = is_export and tostring(file.name):match " %((estimated stacks[%l ]*)%)$"
  return builder:finish {
    estimated = mark ~= nil,
    self_estimated = mark == "estimated stacks and costs",
  }
end
