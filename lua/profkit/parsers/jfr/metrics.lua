--- Which metric each type of event has, the periods of those, and which to show first.

local KINDS = require((...):match "^.*%." .. "kinds")
local pk = require "profkit"

---@class profkit.jfr.Tally
---@field name string of a type of event
---@field count integer
---@field truncated integer
---@field unresolved integer

---@class profkit.jfr.Metrics
---@field by_type table<string, profkit.Metric> as of this chunk
---@field units table<string, string> by the name of a metric
---@field sums table<string, { count: integer, cost: number }> by the name of a metric
---@field tallies table<string|integer, profkit.jfr.Tally> by type, and in order
local Metrics = {}
Metrics.__index = Metrics

---@return profkit.jfr.Metrics
function Metrics.new()
  return setmetatable({ by_type = {}, units = {}, sums = {}, tallies = {} }, Metrics)
end

---Every event that a program defines has a duration, so one that is always 0 means nothing.
---@param event profkit.JfrType
---@param found profkit.JfrFindings
---@return profkit.Metric? metric
---@return string? role that of the field with the cost
local function define_metric(event, found)
  local name, kind = event.name, event.kind
  if kind.is_timed and found.has_duration and (found.has_stack or event.roles.method) then
    return { name = name, unit = "ns" }, "duration"
  elseif kind.is_timed then
    return found.has_stack and { name = name, unit = "count" } or nil
  elseif kind.unit and event.roles.weight then
    return { name = name, unit = kind.unit, kind = "sampled" }, "weight"
  end
  -- Older JDKs give no sizes. Under a name of its own, the count is never taken for bytes.
  name = kind.unit and name .. ".count" or name
  return { name = name, unit = "count", kind = "sampled", period = 1 },
    event.roles.weight and "weight"
end

---Settles the metric of a type for this chunk.
---@param event profkit.JfrType
---@param found profkit.JfrFindings
---@return boolean is_measured
---@return string? role that of the field with the cost
function Metrics:measure(event, found)
  if event.kind.block == "free" then
    return true
  end
  local name, metric, role = event.name, define_metric(event, found)
  local known = self.by_type[name]
  if not metric and not known then
    return false
  elseif not known then
    local tally = { name = name, count = 0, truncated = 0, unresolved = 0 }
    self.tallies[name], self.tallies[#self.tallies + 1] = tally, tally
  elseif known.unit == "ns" and not known.kind and event.roles.duration then
    return true, "duration" -- though in this chunk none may last any time
  elseif not metric then
    metric = { name = name, unit = "count" }
  end
  ---@cast metric -nil
  if (self.units[metric.name] or metric.unit) ~= metric.unit then
    metric.name = metric.name .. (metric.unit == "count" and ".count" or ".duration")
  end
  self.by_type[name], self.units[metric.name] = metric, metric.unit
  return true, role
end

---Counts samples towards their metric's period.
---@param name string of the metric
---@param count integer
---@param cost number
function Metrics:add_to_sum(name, count, cost)
  local sum = self.sums[name] or { count = 0, cost = 0.0 }
  self.sums[name], sum.count, sum.cost = sum, sum.count + count, sum.cost + cost
end

---Counts what the scanner has written of a type in one chunk.
---@param event profkit.JfrType
---@param found profkit.JfrFindings
function Metrics:count(event, found)
  local tally = self.tallies[event.name]
  if tally then
    tally.count = tally.count + found.count
    tally.truncated = tally.truncated + found.truncated
    tally.unresolved = tally.unresolved + found.unresolved
    for _, metric in ipairs { self.by_type[event.name].name, event.kind.sum } do
      self:add_to_sum(metric, found.count, found.weight)
    end
  end
end

---A comparison needs the period of a sampled metric, for the sampling error.
---@param metrics profkit.Metric[] the builder's
function Metrics:set_periods(metrics)
  for _, metric in ipairs(metrics) do
    local sum = self.sums[metric.level and "profiler.Malloc" or metric.name]
    if metric.kind == "sampled" and not metric.period and sum and sum.cost > 0 then
      metric.period = sum.cost / sum.count
    end
  end
end

---@param list { name: string }[] metrics, or tallies
---@return table[] # a copy, with the one to show first at the front
function Metrics:ranked(list)
  local function order(item)
    local sum = self.sums[item.name]
    return KINDS[item.name].rank, sum and sum.count or 0
  end
  local copy = table.move(list, 1, #list, 1, {})
  table.sort(copy, function(a, b)
    local a_rank, a_count = order(a)
    local b_rank, b_count = order(b)
    if a_rank ~= b_rank then
      return a_rank < b_rank
    end
    return a_count > b_count or a_count == b_count and pk.text.precedes(a.name, b.name)
  end)
  return copy
end

return Metrics
