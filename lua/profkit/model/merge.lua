--- Adds profiles together, one at a time, so that only their sum is held.

local addresses = require "profkit.model.addresses"
local early_recordings = require "profkit.model.early_recordings"
local metrics_of = require "profkit.model.metrics"
local text = require "profkit.base.text"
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
---@field needs_migration? boolean an early Lua recording has been added
---@field first profkit.Profile
---@field builder profkit.Builder
---@field shape profkit.Shape
---@field fields table those of the result
---@field dropped table<string, number> by metric: what filters had taken from the profiles
---@field heaps table<string, string> by heap: the file that its snapshot came from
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

---The metrics that can hold the sum and the profile: those that both have.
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
      local metric = metrics_of.common(ours, other) or refuse() --[[@as profkit.Metric]]
      metrics[#metrics + 1], changed = metric, changed or metric.unit ~= ours.unit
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
      plan.factors[i] = metrics_of.factor(metric, self.builder.metrics[place])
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

---A heap's later dump holds what is still there of the earlier one, so their sum counts that twice.
---@param profile profkit.Profile
function Sum:add_snapshots(profile)
  for _, snapshot in ipairs(profile._snapshots or {}) do
    local heap, source = snapshot.heap, snapshot.source or profile.source or "a profile"
    if not self.heaps[heap] then
      self.heaps[heap], self.fields._snapshots = source, self.fields._snapshots or {}
      table.insert(self.fields._snapshots, { heap = heap, source = source })
    elseif self.heaps[heap] ~= source then
      local message = "%s and %s are dumps of one heap, so their sum would count its memory twice; "
        .. "read the last alone, or see what grew with: profkit diff OLD NEW"
      util.raise(message, self.heaps[heap], source)
    end
  end
end

---@param profile profkit.Profile
function Sum:add(profile)
  local fields = self.fields
  self:add_snapshots(profile)
  self.needs_migration = self.needs_migration or early_recordings.is_one(profile)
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
      local factor = metrics_of.factor(so_far.metrics[so_far:metric_index(metric.name)], metric)
      self.dropped[metric.name] = (self.dropped[metric.name] or 0) * factor
    end
    self.builder = so_far:_builder { metrics = metrics, shape = shape, counted = counted }
    self.shape = shape
    self:add_costs(so_far)
  end
  self:add_costs(profile)
  local is_filtered, sources = #profile.filters > 0, profile.sources
  for i, metric in ipairs(metrics) do
    if is_filtered then
      local view = profile:use(metric.name)
      local factor = metrics_of.factor(view.metrics[view._index], metric)
      local dropped = (view.unfiltered_total - view.total) * factor
      self.dropped[metric.name] = (self.dropped[metric.name] or 0) + dropped
    end
    self.builder.metrics[i] = metric
  end
  for key, address in pairs(profile._addresses or {}) do
    fields._addresses = fields._addresses or {}
    addresses.remember(fields._addresses, key, address)
  end
  for key in pairs(profile._inlined or {}) do
    fields._inlined = fields._inlined or {}
    fields._inlined[key] = true
  end
  fields.counted = counted
  fields.command = fields.command == profile.command and fields.command or nil
  fields.format = fields.format == profile.format and fields.format or "mixed"
  fields.cut = fields.cut and fields.cut.is_certain and fields.cut or profile.cut or fields.cut
  fields.estimated = fields.estimated or profile.estimated
  fields.self_estimated = fields.self_estimated or profile.self_estimated
  table.move(sources, 1, #sources, #fields.sources + 1, fields.sources)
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
    heaps = {},
    fields = {
      format = first.format,
      command = first.command,
      recorded = first.recorded,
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
  for item in next_profile do
    local profile = item:_with_all_metrics()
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
  local result, fields = sum:finish(), sum.fields
  result = sum.needs_migration and early_recordings.migrate(result) or result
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
