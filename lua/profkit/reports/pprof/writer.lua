--- Writes profile.proto. What the format has no place for goes in comments, which the pprof parser
--- reads back: docs/formats.md lists them.

local module = (...):match "^(.*)%."

local Tables = require(module .. ".tables")
local pk = require "profkit"
local stacks_of = require "profkit.reports.shared.export_stacks"
local whole_metric = require "profkit.reports.shared.whole_numbers"

local fields = pk.protobuf

local SAMPLE_TYPE, SAMPLE, PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_TYPE = 1, 2, 11, 12, 13, 14
local UNITS = {
  ns = "nanoseconds",
  us = "microseconds",
  ms = "milliseconds",
  s = "seconds",
  bytes = "bytes",
  count = "count",
}

---@class profkit.PprofWriter
---@field profile profkit.Profile of stacks
---@field wholes profkit.WholeMetric[]
---@field sink fun(piece: string)
---@field tables profkit.PprofTables
local Writer = {}
Writer.__index = Writer

---pprof shows a comment above its reports, unless it starts with #.
---@param comment string
function Writer:comment(comment)
  self.sink(fields(COMMENT, self.tables:string(comment)))
end

---@param field integer
---@param name string
---@param unit string
function Writer:value_type(field, name, unit)
  self.sink(fields(field, fields(1, self.tables:string(name), 2, self.tables:string(UNITS[unit]))))
end

function Writer:types()
  local taken, sampled = {}, nil
  for i, metric in ipairs(self.profile.metrics) do
    local unit, factor = self.wholes[i].unit, self.wholes[i].factor
    local period = metric.period and metric.period * 1.0 * factor
    local whole_period = period and math.tointeger(period)
    local numeral = period and pk.units.exact(whole_period or period) or ""
    self:value_type(SAMPLE_TYPE, metric.name, unit)
    self:comment(("#profkit kind=%s period=%s metric="):format(metric.kind, numeral) .. metric.name)
    taken[metric.name] = true
    if whole_period and (not sampled or sampled.period == 1) then
      sampled = { name = metric.name, unit = unit, period = whole_period }
    end
  end
  if self.profile.counted then
    local name = "calls"
    while taken[name] do
      name = name .. "_"
    end
    self:value_type(SAMPLE_TYPE, name, "count")
    self:comment("#profkit kind=calls period= metric=" .. name)
  end
  if sampled then
    self:value_type(PERIOD_TYPE, sampled.name, sampled.unit)
  end
  self.sink(
    fields(
      PERIOD,
      sampled and sampled.period,
      DEFAULT_TYPE,
      self.tables:string(self.profile.metric)
    )
  )
end

---@param is_flat boolean
function Writer:notes(is_flat)
  local profile = self.profile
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

---A value such as "12" or "12 bytes" is written as a number, if it would be read back the same.
---@param key string
---@param value string
---@return string
function Writer:label(key, value)
  local digits, space, unit = value:match "^(-?[1-9]%d*)( ?)(%l*)$"
  local amount, tables = digits and tonumber(digits), self.tables
  local has_unit = space == " " and (unit == "bytes" or unit:find "seconds$")
  if math.type(amount) == "integer" and (has_unit or space .. unit == "") then
    return fields(1, tables:string(key), 3, amount, 4, has_unit and tables:string(unit))
  end
  return fields(1, tables:string(key), 2, tables:string(value))
end

---@param set table<string, string>
---@return string
function Writer:labels(set)
  local parts = {}
  for key in pairs(set) do
    parts[#parts + 1] = key
  end
  table.sort(parts, pk.text.precedes)
  for i, key in ipairs(parts) do
    parts[i] = fields(3, self:label(key, set[key]))
  end
  return table.concat(parts)
end

function Writer:samples()
  local tables, wholes, sink = self.tables, self.wholes, self.sink
  local callers_of = self.profile:path_joiner(function(fn, line, file)
    return fields(1, tables:location(fn, line, file)):sub(2) -- the id, without its tag
  end, { lines = true, leaf_first = true, without_leaf = true })
  local labels, ids, sample_fields, node = {}, {}, {}, nil
  for sample in self.profile:samples { order = "stack", lines = true, costs = true, reuse = true } do
    local values, calls, fn, set = sample.costs, sample.calls, sample.fn, sample.labels
    ---@cast values integer[]
    local is_empty = not calls or calls == 0
    for i = 1, #wholes do
      if values[i] ~= 0 then
        local round = wholes[i].round
        values[i], is_empty = round and round(fn, values[i]) or values[i], false
      end
    end
    values[#wholes + 1] = calls
    if not is_empty then
      if sample.node ~= node then
        node, ids[2] = sample.node, callers_of(sample.node)
      end
      ids[1], labels[set] =
        tables:location(fn, sample.line, sample.file), labels[set] or self:labels(set)
      sample_fields[1], sample_fields[2] = fields(1, ids, 2, values), labels[set]
      sink(fields(SAMPLE, sample_fields))
    end
  end
end

---@param profile profkit.Profile
---@param out profkit.Out
---@param sink fun(piece: string)
return function(profile, out, sink)
  local stacks, wholes = stacks_of(profile, out), {}
  for i, metric in ipairs(stacks.metrics) do
    wholes[i] = whole_metric(stacks:use(metric.name))
    if wholes[i].round and wholes[i].unit ~= "ns" then
      out:warn(("%s is rounded: the pprof format has no fractions"):format(metric.name))
    end
  end
  local writer = { profile = stacks, wholes = wholes, sink = sink, tables = Tables.new(sink) }
  setmetatable(writer, Writer)
  writer:types()
  writer:notes(profile.shape == "flat")
  writer:samples()
end
