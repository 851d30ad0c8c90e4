--- Adds profiles together, one at a time, so that only their sum is held.

local addresses = require "profkit.model.addresses"
local reconcile_early_recordings = require "profkit.model.early_recordings"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local STRENGTH = { flat = 1, graph = 2, stacks = 3 }
local MAX_WARNINGS = 20

---@param profile profkit.Profile
---@return string[]
local function metric_names(profile)
  return util.map(profile.metrics, function(metric)
    return metric.name
  end)
end

---The profile as a graph or as functions alone. Labels are lost, as its figures do not have them.
---Beside a flat profile, which need not list the callers, its totals would be only part of the sum.
---@param profile profkit.Profile
---@param shape "graph"|"flat"
---@return profkit.Profile
local function convert_shape(profile, shape)
  local names, builder = metric_names(profile), profile:_builder { shape = shape }
  local function detail(figures)
    local self, total, estimated = {}, {}, false
    for i, name in ipairs(names) do
      self[i], total[i] = figures.metrics[name].self, figures.metrics[name].total
      estimated = estimated or figures.metrics[name].estimated
    end
    return {
      self = not figures.self_estimated and self or nil,
      total = shape == "graph" and total or nil,
      calls = figures.calls,
      primitive_calls = figures.primitive_calls,
      estimated = estimated,
    }
  end
  for sample in profile:samples { costs = true } do
    builder:cost(builder:fn(sample.fn), sample.costs, { line = sample.line, file = sample.file })
  end
  local nodes, arcs = profile:graph { metrics = names }
  for _, node in ipairs(nodes) do
    builder:cost(builder:fn(node.fn), 0, detail(node))
  end
  for _, arc in ipairs(shape == "graph" and arcs or {}) do
    builder:call(builder:fn(arc.caller.fn), builder:fn(arc.callee.fn), detail(arc))
  end
  return assert(builder:finish())
end

---@class profkit.Sum
---@field first profkit.Profile
---@field builder profkit.Builder
---@field shape profkit.Shape
---@field fields table those of the result
---@field dropped table<string, number> by metric: what filters had taken from the profiles
---@field left_out table<string, true> the metrics that only some of them have
local Sum = {}
Sum.__index = Sum

---@param profile profkit.Profile
---@return string
local function described(profile)
  local metrics = util.map(profile.metrics, function(metric)
    return ("%s (%s)"):format(text.printable(metric.name), metric.unit)
  end)
  return ("%s has %s"):format(profile.source or "a profile", table.concat(metrics, ", "))
end

---The metrics that can hold the sum and the profile: those that both have, and of two units the
---finer, which is exact.
---@param profile profkit.Profile
---@return profkit.Metric[] metrics
---@return boolean changed
function Sum:metrics_with(profile)
  local theirs, metrics, changed = {}, {}, false
  for _, metric in ipairs(profile.metrics) do
    theirs[metric.name] = metric
  end
  local function refuse()
    local message = "cannot merge profiles whose metrics differ: %s, but %s"
    util.raise(message, described(self.first), described(profile))
  end
  for _, ours in ipairs(self.builder.metrics) do
    local other = theirs[ours.name]
    if other then
      local factor = units.factor(ours.unit, other.unit) or refuse()
      local same_period = ours.period and ours.period * factor == other.period
      local metric = util.merged(
        factor > 1 and other or ours,
        { waits = ours.waits or other.waits, base_label = ours.base_label or other.base_label }
      )
      metric.period = same_period and metric.period or nil
      metrics[#metrics + 1], changed = metric, changed or factor > 1
    end
  end
  if #metrics == 0 then
    refuse()
  end
  return metrics, changed or #metrics < #self.builder.metrics
end

---@param profile profkit.Profile
function Sum:add_costs(profile)
  local plan, places = { metrics = {}, factors = {} }, {}
  for i, metric in ipairs(self.builder.metrics) do
    places[metric.name] = i
  end
  for i, metric in ipairs(profile.metrics) do
    local place = places[metric.name]
    if place then
      plan.metrics[i] = place
      plan.factors[i] = units.factor(metric.unit, self.builder.metrics[place].unit)
    else
      plan.metrics[i], plan.factors[i], self.left_out[metric.name] = 1, 0, true
    end
  end
  local source = profile.shape == self.shape and profile
    or convert_shape(profile, self.shape --[[@as "graph"]])
  source._data.store:rewrite(self.builder.store, plan)
end

---@return profkit.Profile
function Sum:finish()
  local profile, problem = self.builder:finish()
  return profile or error("cannot merge: " .. problem, 0)
end

---@param message string
function Sum:warn(message)
  local warnings = self.fields.warnings
  if #warnings <= MAX_WARNINGS and not util.set(warnings)[message] then
    warnings[#warnings + 1] = #warnings < MAX_WARNINGS and message or "there are more warnings"
  end
end

---@param profile profkit.Profile
function Sum:add(profile)
  local fields = self.fields
  local metrics, changed = self:metrics_with(profile)
  local shape = STRENGTH[profile.shape] < STRENGTH[self.shape] and profile.shape or self.shape
  local counted = fields.counted and profile.counted
  if profile.shape ~= self.shape then
    self:warn(
      ("the profiles differ in shape, so their sum is only %s"):format(
        shape == "graph" and "a graph" or shape
      )
    )
  end
  if changed or shape ~= self.shape or (shape == "stacks" and counted ~= fields.counted) then
    local so_far = self:finish()
    for _, metric in ipairs(metrics) do
      local factor = units.factor(so_far:use(metric.name).unit, metric.unit)
      self.dropped[metric.name] = (self.dropped[metric.name] or 0) * factor
    end
    self.builder = so_far:_builder { metrics = metrics, shape = shape, counted = counted }
    self.shape = shape
    self:add_costs(so_far)
  end
  self:add_costs(profile)
  for i, metric in ipairs(metrics) do
    if #profile.filters > 0 then
      local view = profile:use(metric.name)
      local dropped = (view.unfiltered_total - view.total) * units.factor(view.unit, metric.unit)
      self.dropped[metric.name] = (self.dropped[metric.name] or 0) + dropped
    end
    self.builder.metrics[i].period, self.builder.metrics[i].waits = metric.period, metric.waits
    self.builder.metrics[i].base_label = metric.base_label
  end
  for key, address in pairs(profile._addresses or {}) do
    fields._addresses = fields._addresses or {}
    addresses.remember(fields._addresses, key, address)
  end
  fields.counted = counted
  fields.format = fields.format == profile.format and fields.format or "mixed"
  fields.estimated = fields.estimated or profile.estimated
  fields.self_estimated = fields.self_estimated or profile.self_estimated
  table.move(profile.sources, 1, #profile.sources, #fields.sources + 1, fields.sources)
  for _, warning in ipairs(profile.warnings) do
    self:warn(warning)
  end
end

---@param first profkit.Profile
---@return profkit.Sum
local function new_sum(first)
  local sum = setmetatable({
    first = first,
    shape = first.shape,
    builder = first:_builder { shape = first.shape, counted = first.counted },
    dropped = {},
    left_out = {},
    fields = {
      format = first.format,
      counted = first.counted,
      filters = first.filters,
      sources = {},
      warnings = {},
    },
  }, Sum)
  sum:add(first)
  return sum
end

---@param next_profile fun(): profkit.Profile?
---@return profkit.Profile
return function(next_profile)
  local first, sum, count = nil, nil, 0
  for profile in next_profile do
    count = count + 1
    if not first then
      first = profile
    else
      sum = sum or new_sum(first)
      sum:add(profile)
    end
  end
  if not sum then
    return first or error("there is nothing to merge", 0)
  end
  local result, fields = reconcile_early_recordings(sum:finish()), sum.fields
  if fields.sources[1] then
    fields.source = ("%s and %d more"):format(
      fields.sources[1],
      math.max(#fields.sources, count) - 1
    )
  end
  fields._unfiltered = {}
  for i, metric in ipairs(result.metrics) do
    fields._unfiltered[i] = result._data:total(i) + (sum.dropped[metric.name] or 0)
  end
  if next(sum.left_out) then
    local names = table.concat(util.map(util.sorted_keys(sum.left_out), text.printable), ", ")
    table.insert(
      fields.warnings,
      1,
      "the sum leaves out the metrics that not every profile has: " .. names
    )
  end
  result = result:_with(fields)
  return sum.left_out[sum.first.metric] and result or result:use(sum.first.metric)
end
