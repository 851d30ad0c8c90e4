--- Writes profile.proto as a stream: each string, function and location just before its first use.
--- What the format has no place for goes in comments, and in fields from 100 on, which other
--- readers pass over: docs/formats.md lists them.

local pk = require "profkit"
local stacks_of = require "profkit.reports.export.stacks"
local whole_metrics = require "profkit.reports.export.whole"
local wire = require "profkit.reports.pprof.wire"

local number, sized, varint = wire.number, wire.sized, wire.varint

local UNITS = {
  ns = "nanoseconds",
  us = "microseconds",
  ms = "milliseconds",
  s = "seconds",
  bytes = "bytes",
  count = "count",
}
local HAS_FUNCTIONS_FILES_AND_LINES = number(7, 1) .. number(8, 1) .. number(9, 1)

---A table that makes each value when it is first asked for.
---@param make fun(key: any): any
---@return table
local function memo(make)
  return setmetatable({}, {
    __index = function(known, key)
      known[key] = make(key)
      return known[key]
    end,
  })
end

---@class profkit.PprofWriter
---@field sink fun(piece: string)
---@field counts table<integer, integer> by field: how many have been written
---@field strings table<string, integer>
---@field mappings table<string, integer> by module
---@field functions table<profkit.Function, integer>
---@field callers table<profkit.Function, string> the location with no line, as a varint
---@field lines table<profkit.Function, table<integer|string, string>> likewise, those with one
---@field labels table<table, string> a set's fields
local Writer = {}
Writer.__index = Writer

---@param field integer
---@return integer
function Writer:next_id(field)
  self.counts[field] = (self.counts[field] or 0) + 1
  return self.counts[field]
end

---@param field integer
---@param text string?
---@return string
function Writer:text(field, text)
  return number(field, text and self.strings[text])
end

---Writes a message of one of the tables, and gives its id.
---@param field integer
---@param fields string
---@param id integer?
---@return integer
function Writer:record(field, fields, id)
  id = id or self:next_id(field)
  self.sink(sized(field, number(1, id) .. fields))
  return id
end

---The id of a function, which is written with those that enclose it if it is new.
---@param first profkit.Function
---@return integer
function Writer:function_id(first)
  local ids, new, fn = self.functions, {}, first
  while fn and not ids[fn] do
    ids[fn], new[#new + 1], fn = self:next_id(5), fn, fn.parent
  end
  for _, each in ipairs(new) do
    local name = self:text(2, each.name) .. self:text(4, each.file) .. number(5, each.line)
    self:record(5, name .. number(100, each.column) .. number(101, ids[each.parent]), ids[each])
  end
  return ids[first]
end

---To pprof a line is always in its function's file, so one that is elsewhere is kept from it.
---@param fn profkit.Function
---@param line integer?
---@param file string? if it is not the function's
---@return string
function Writer:location(fn, line, file)
  local fields = number(2, fn.module and self.mappings[fn.module])
    .. sized(4, number(1, self:function_id(fn)) .. number(2, not file and line or nil))
  return varint(
    self:record(4, file and fields .. self:text(100, file) .. number(101, line) or fields)
  )
end

---@param sample profkit.Sample
---@return string
function Writer:leaf(sample)
  local fn, line = sample.fn, sample.line
  if not line then
    return self.callers[fn]
  end
  local file = sample.file ~= fn.file and sample.file or nil
  local known, key = self.lines[fn], file and line .. ":" .. file or line
  known[key] = known[key] or self:location(fn, line, file)
  return known[key]
end

---A value such as "12" or "12 bytes" is written as a number, if it would be read back the same.
---@param key string
---@param value string
---@return string
function Writer:label(key, value)
  local digits, space, unit = value:match "^(-?[1-9]%d*)( ?)(%l*)$"
  local amount = digits and tonumber(digits)
  local is_unit = space == " " and (unit == "bytes" or unit:find "seconds$")
  if math.type(amount) == "integer" and (is_unit or space .. unit == "") then
    return self:text(1, key)
      .. number(3, amount --[[@as integer]])
      .. self:text(4, is_unit and unit or nil)
  end
  return self:text(1, key) .. self:text(2, value)
end

---@param sink fun(piece: string)
---@return profkit.PprofWriter
local function new_writer(sink)
  local self = setmetatable({ sink = sink, counts = {}, functions = {} }, Writer)
  -- String 0 stands for none, so an empty name or value gets a string of its own.
  sink(sized(6, ""))
  self.strings = memo(function(text)
    sink(sized(6, text))
    return self:next_id(6)
  end)
  self.mappings = memo(function(module)
    return self:record(3, self:text(5, module) .. HAS_FUNCTIONS_FILES_AND_LINES)
  end)
  self.callers = memo(function(fn)
    return self:location(fn)
  end)
  self.lines = memo(function()
    return {}
  end)
  self.labels = memo(function(set)
    local fields = {}
    for key in pairs(set) do
      fields[#fields + 1] = key
    end
    table.sort(fields)
    for i, key in ipairs(fields) do
      fields[i] = sized(3, self:label(key, set[key]))
    end
    return table.concat(fields)
  end)
  return self
end

---pprof shows a comment above its reports, unless it starts with #.
---@param comment string
function Writer:comment(comment)
  self.sink(self:text(13, comment))
end

---@param field integer
---@param name string
---@param unit string
function Writer:value_type(field, name, unit)
  self.sink(sized(field, self:text(1, name) .. self:text(2, UNITS[unit])))
end

---@param profile profkit.Profile
---@param wholes profkit.WholeMetric[]
function Writer:types(profile, wholes)
  local taken, sampled = {}, nil
  for i, metric in ipairs(profile.metrics) do
    local unit, period = wholes[i].unit, metric.period and metric.period * 1.0 * wholes[i].factor
    local numeral = period and pk.units.exact(math.tointeger(period) or period) or ""
    self:value_type(1, metric.name, unit)
    self:comment(("#profkit kind=%s period=%s metric="):format(metric.kind, numeral) .. metric.name)
    taken[metric.name], period = true, period and math.tointeger(period)
    if period and (not sampled or sampled.period == 1) then
      sampled = { name = metric.name, unit = unit, period = period }
    end
  end
  if profile.counted then
    local name = "calls"
    while taken[name] do
      name = name .. "_"
    end
    self:value_type(1, name, "count")
    self:comment("#profkit kind=calls period= metric=" .. name)
  end
  if sampled then
    self:value_type(11, sampled.name, sampled.unit)
    self.sink(number(12, sampled.period))
  end
  self.sink(self:text(14, profile.metric))
end

---@param profile profkit.Profile
---@param is_flat boolean
function Writer:notes(profile, is_flat)
  if is_flat then
    self:comment "profkit: flat: callers are not known"
  end
  if profile.estimated then
    self:comment "profkit: estimated: the stacks, and so cum, are apportioned from a call graph"
  end
  if profile.self_estimated then
    self:comment "profkit: self_estimated: filters chose among those stacks, so flat is too"
  end
  if #profile.filters > 0 then
    self:comment("profkit: filters: " .. pk.text.printable(table.concat(profile.filters, "; ")))
  end
end

---@param profile profkit.Profile
---@param wholes profkit.WholeMetric[]
function Writer:samples(profile, wholes)
  local callers, labels, sink = self.callers, self.labels, self.sink
  local ids, values, count = {}, {}, #wholes
  for sample in profile:samples { frames = true, costs = true } do
    local frames, costs, calls = sample.frames, sample.costs, sample.calls
    ---@cast frames profkit.Function[]
    ---@cast costs integer[]
    local is_empty = not calls or calls == 0
    for i = 1, count do
      local cost = wholes[i].round and wholes[i].round(sample.fn, costs[i]) or costs[i]
      values[i], is_empty = varint(cost), is_empty and cost == 0
    end
    values[count + 1] = calls and varint(calls)
    if not is_empty then
      local depth = #frames
      ids[1] = self:leaf(sample)
      for level = 2, depth do
        ids[level] = callers[frames[depth + 1 - level]]
      end
      local stack = sized(1, table.concat(ids, "", 1, depth))
      sink(sized(2, stack .. sized(2, table.concat(values)) .. labels[sample.labels]))
    end
  end
end

---@param profile profkit.Profile
---@param out profkit.Out
---@param sink fun(piece: string)
return function(profile, out, sink)
  local stacks = stacks_of(profile, out)
  local wholes, writer = whole_metrics(stacks), new_writer(sink)
  for i, whole in ipairs(wholes) do
    if whole.round and whole.unit ~= "ns" then
      out:warn(("%s is rounded: the pprof format has no fractions"):format(stacks.metrics[i].name))
    end
  end
  writer:types(stacks, wholes)
  writer:notes(stacks, profile.shape == "flat")
  writer:samples(stacks, wholes)
end
