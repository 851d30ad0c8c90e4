--- The builder's methods that take whole columns: for a parser, the way to be fast.

local columns = require "profkit.base.column"
local span_arguments = require "profkit.model.span_arguments"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.Builder
local Builder = require "profkit.model.builder"

---Does the work of `node` for a whole tree, listed in any order: entry i is `frames[i]`, called by
---the entry at the place `parents[i]`, if there is one. An entry with no frame shares its parent's
---path. It gives the node of every entry, or only of those at the places `wanted`. If the links go round
---in a circle, it gives nil and an entry on it. Lists of frames give a list, with 0 for an empty path.
---@generic T: profkit.Column|table
---@param frames T
---@param parents profkit.Column|table<integer, integer|false>
---@param wanted profkit.Column?
---@param meaning? fun(key: any): integer? makes frames of the cells of `frames`, as `map` does, but only of those that are needed
---@return T? nodes
---@return integer? entry
function Builder:tree(frames, parents, wanted, meaning)
  self:take_shape "stacks"
  if meaning then
    local keys <close> = columns.keep_paths(frames, parents, wanted or columns.range(#frames))
    local handles <close> = keys:map(meaning)
    return self:tree(handles, parents, wanted)
  elseif type(frames) ~= "table" then
    return self.store:add_tree(frames, parents, wanted or columns.range(#frames))
  end
  local handles = util.map(frames, function(frame)
    return type(frame) == "string" and self:fn { name = frame } or frame
  end)
  local nodes, entry =
    self:tree(columns.new(handles), columns.new(parents --[[@as table]], #handles))
  return nodes and nodes:fill(0):list(), entry
end

---The node of each of many stacks, whose frames lie end to end in one column.
---@param frames profkit.Column
---@param depths profkit.Column how many frames each stack has
---@param order "leaf first"?
---@return profkit.Column
function Builder:stacks(frames, depths, order)
  if order and order ~= "leaf first" then
    util.raise('the order of frames is nil or "leaf first", not %s', text.quote(order))
  elseif columns.is_column(depths) and columns.is_column(frames) and depths:sum() ~= #frames then
    util.raise("the depths add up to %s, but there are %d frames", depths:sum(), #frames)
  end
  self:take_shape "stacks"
  return self.store:add_stacks(frames, depths, order ~= nil)
end

---Adds a graph of objects. Their stacks are the paths that hold them, in the metrics `bytes` and
---`objects`; and the paths through their dominators, in `retained_bytes` and `retained_objects`.
---@param graph profkit.Heap
function Builder:heap(graph)
  require("profkit.model.heap").add(self, graph)
end

---@alias profkit.Cells profkit.Column|number a column, or one value for every sample

---@class profkit.Samples
---@field node profkit.Cells nil where a sample has no stack
---@field cost profkit.Cells|"until next"|table<integer, profkit.Cells|"until next"> the first metric's, or by metric
---@field time? profkit.Cells
---@field duration? profkit.Cells
---@field unit? "ns"|"us"|"ms"|"s" of times; ns unless given
---@field ending? number the time until which the last sample lasts
---@field line? profkit.Cells
---@field instruction? profkit.Cells handles from `instruction`
---@field labels? profkit.Cells|table<string, string|number>
---@field calls? profkit.Cells
---@field uneven? integer a sampled metric whose samples differ in cost

local IS_PART = util.set {
  "node",
  "cost",
  "time",
  "duration",
  "unit",
  "ending",
  "line",
  "instruction",
  "labels",
  "calls",
  "uneven",
}

---How long each sample lasts, in the order that they were given.
---@param samples profkit.Samples
---@return profkit.Column
local function until_next(samples)
  local times = samples.time --[[@as profkit.Column]]
  if not columns.is_column(times) or #times:where() < #times then
    util.raise 'samples that last "until next" each need a time'
  end
  local order <close> = times:order()
  local sorted <close> = times:gather(order)
  local last = sorted[#sorted] or 0
  local lengths <close> = sorted:differences(math.max(samples.ending or last, last))
  local unsorted <close> = order:order()
  return lengths:gather(unsorted)
end

---Adds many samples. A sampled metric with no period gets the mean of those that last "until next".
---@param samples profkit.Samples
function Builder:samples(samples)
  for part in pairs(type(samples) == "table" and samples or { samples }) do
    if not IS_PART[part] then
      util.raise("samples takes a table of columns, and has no part %s", text.quote(part))
    end
  end
  local unit = samples.unit or "ns"
  local nanoseconds = units.factor(unit, "ns")
  if not (samples.node and samples.cost and nanoseconds) then
    util.raise "samples need a node and a cost, and their unit is one of time"
  end
  self:take_shape "stacks"
  local parts = util.merged(samples, {
    labels = self:labels(samples.labels --[[@as table]]),
  })
  for place, cost in pairs(type(samples.cost) == "table" and samples.cost or { samples.cost }) do
    local metric = self.metrics[place]
      or util.raise("the builder has no metric %s", text.quote(place))
    if cost == "until next" then
      local factor = units.factor(unit, metric.unit)
        or util.raise("%s is no metric of time", metric.name)
      cost = until_next(samples) * factor
      self:update_period(metric, cost:sum(), #cost)
    elseif place == samples.uneven and columns.is_column(cost) then
      local reals <close> = cost / 1 -- their squares may not fit in integers
      local squares <close> = reals * reals
      self:update_period(metric, squares:sum(), cost:sum())
    end
    parts[place] = cost
  end
  self.store:add_samples(parts, nanoseconds, Builder.NO_STACK)
  self.counted = self.counted or samples.calls ~= nil
end

---@class profkit.WholeSpans
---@field node profkit.Cells its stack, which ends in its name; a span with none is left out
---@field time profkit.Cells
---@field duration profkit.Cells
---@field unit? "ns"|"us"|"ms"|"s" ns unless given
---@field labels? profkit.Cells|table<string, string|number>
---@field arguments? profkit.Arguments

local IS_PART_OF_SPANS = util.set { "node", "time", "duration", "unit", "labels", "arguments" }

---Keeps a call, a request or a wait whole, or columns of them. They add no cost.
---@param spans profkit.WholeSpans
function Builder:spans(spans)
  for part in pairs(type(spans) == "table" and spans or { spans }) do
    if not IS_PART_OF_SPANS[part] then
      util.raise("spans takes a table of columns, and has no part %s", text.quote(part))
    end
  end
  local nanoseconds = units.factor(spans.unit or "ns", "ns")
  if not (spans.node and spans.time and spans.duration and nanoseconds) then
    util.raise "spans need a node, a time and a duration, and their unit is one of time"
  end
  self:take_shape "stacks"
  local places, texts = span_arguments.encode(self.keeps_spans and spans.arguments or nil)
  local parts = util.merged(spans, {
    labels = self:labels(spans.labels --[[@as table]]),
  })
  parts.arguments = places
  self.store:add_spans(parts, nanoseconds, texts)
end

---Keeps the period of a sampled metric, unless one was given, at the mean cost of its samples so far.
---@private
---@param metric profkit.Metric
---@param sum number of more samples' costs, each times its weight
---@param weight number of those samples together
function Builder:update_period(metric, sum, weight)
  local so_far = self.lengths[metric]
  if so_far or metric.kind == "sampled" and not metric.period then
    so_far = so_far or { sum = 0.0, count = 0.0 }
    so_far.sum, so_far.count = so_far.sum + sum, so_far.count + weight
    self.lengths[metric] = so_far
    metric.period = so_far.sum > 0 and so_far.count > 0 and so_far.sum / so_far.count or nil
  end
end
