--- Writes profile.proto. The header and the labels are written here, and the samples by
--- csrc/formats/pprof/writer.c.

local dialect = require "profkit.model.dialect"
local pk = require "profkit"
local stacks_of = require "profkit.reports.shared.export_stacks"

local fields = pk.protobuf

local SAMPLE_TYPE, STRING, PERIOD_TYPE, PERIOD, COMMENT, DEFAULT_TYPE = 1, 6, 11, 12, 13, 14
local UNITS = {
  ns = "nanoseconds",
  us = "microseconds",
  ms = "milliseconds",
  s = "seconds",
  bytes = "bytes",
  count = "count",
}

---@class profkit.PprofWriter
---@field sink fun(piece: string)
---@field strings table<string, integer> the ids of those written
---@field last_string integer
---@field sampled? { name: string, unit: string, period: integer } the metric whose period is the file's
---@field export? profkit.core.Export of the last samples
local Writer = {}
Writer.__index = Writer

---A string's id. A new one is written.
---@param text string
---@return integer
function Writer:string(text)
  if not self.strings[text] then
    self.last_string = self.last_string + 1
    self.strings[text] = self.last_string
    self.sink(fields(STRING, text))
  end
  return self.strings[text]
end

---@param metrics table[] with a `name`, a `period`, and a metric's `kind` or "calls"
---@param flags table<string, boolean>
---@param notes string[]
function Writer:comments(metrics, flags, notes)
  for _, line in ipairs(dialect.write("pprof", metrics, flags, notes)) do
    self.sink(fields(COMMENT, self:string(line)))
  end
end

---@param field integer
---@param name string
---@param unit string
function Writer:value_type(field, name, unit)
  self.sink(fields(field, fields(1, self:string(name), 2, self:string(UNITS[unit]))))
end

---@param view profkit.Profile with the metric as its current one
---@param out profkit.Out
function Writer:metric_type(view, out)
  local metric = view.metrics[view._index]
  local unit, factor, is_rounded = view:whole_unit()
  if is_rounded and unit ~= "ns" then
    out:warn(("%s is rounded: the pprof format has no fractions"):format(metric.name))
  end
  local period = metric.period and metric.period * 1.0 * factor
  local whole_period = period and math.tointeger(period)
  self:value_type(SAMPLE_TYPE, metric.name, unit)
  self:comments(
    { { name = metric.name, kind = metric.kind, period = whole_period or period } },
    {},
    {}
  )
  if whole_period and (not self.sampled or self.sampled.period == 1) then
    self.sampled = { name = metric.name, unit = unit, period = whole_period }
  end
end

---@param metrics profkit.Metric[] whose names are taken
function Writer:calls_type(metrics)
  local name, taken = "calls", {}
  for _, metric in ipairs(metrics) do
    taken[metric.name] = true
  end
  while taken[name] do
    name = name .. "_"
  end
  self:value_type(SAMPLE_TYPE, name, "count")
  self:comments({ { name = name, kind = "calls" } }, {}, {})
end

---A value such as "12" or "12 bytes" is written as a number, if it would be read back the same.
---@param key string
---@param value string
---@return string
function Writer:label(key, value)
  local digits, space, unit = value:match "^(-?[1-9]%d*)( ?)(%l*)$"
  local amount = digits and tonumber(digits)
  local has_unit = space == " " and (unit == "bytes" or unit:find "seconds$")
  if math.type(amount) == "integer" and (has_unit or space .. unit == "") then
    return fields(1, self:string(key), 3, amount, 4, has_unit and self:string(unit))
  end
  return fields(1, self:string(key), 2, self:string(value))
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

---@param part profkit.Profile
function Writer:samples(part)
  local data, labels, costs = part._data, {}, {}
  for _, id in ipairs(data.store:label_sets()) do
    labels[id] = self:labels(data:label_sets()[id])
  end
  for i, metric in ipairs(part.metrics) do
    costs[i] = part:use(metric.name):_whole_costs()
  end
  self.export = data.store:export_pprof(costs, labels, self.last_string, self.export)
  for piece, last_string in self.export.next_piece, self.export do
    self.last_string = last_string
    self.sink(piece)
  end
end

function Writer:__close()
  local _ <close> = self.export
end

---The stacks of a graph are estimated for each metric alone, so they are written one after another,
---each after its type.
---@param profile profkit.Profile
---@param out profkit.Out
---@param sink fun(piece: string)
return function(profile, out, sink)
  local stacks = stacks_of(profile, out)
  local writer <close> = setmetatable({ sink = sink, strings = {}, last_string = 0 }, Writer)
  -- String 0 stands for none, so an empty name or value gets a string of its own.
  sink(fields(STRING, ""))
  local flags = { flat = profile.shape == "flat" }
  flags.estimated, flags.self_estimated = stacks.estimated, stacks.self_estimated
  writer:comments({}, flags, stacks:notes())
  if stacks.filters[1] then
    local filters = pk.text.printable(table.concat(stacks.filters, "; "))
    sink(fields(COMMENT, writer:string("profkit: filters: " .. filters)))
  end
  sink(fields(DEFAULT_TYPE, writer:string(stacks.metric)))
  stacks._data:each_store(function(data, first, last)
    local part = stacks:_with { _data = data }
    for index = first, last do
      writer:metric_type(part:_with { _index = index }, out)
    end
    if stacks.counted then
      writer:calls_type(stacks.metrics)
    end
    writer:samples(part)
  end)
  if writer.sampled then
    writer:value_type(PERIOD_TYPE, writer.sampled.name, writer.sampled.unit)
    sink(fields(PERIOD, writer.sampled.period))
  end
end
