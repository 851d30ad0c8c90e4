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
---@field profile profkit.Profile of stacks
---@field sink fun(piece: string)
---@field strings table<string, integer> the ids of those written
---@field last_string integer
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

---@param comment string
function Writer:comment(comment)
  self.sink(fields(COMMENT, self:string(comment)))
end

---@param field integer
---@param name string
---@param unit string
function Writer:value_type(field, name, unit)
  self.sink(fields(field, fields(1, self:string(name), 2, self:string(UNITS[unit]))))
end

---@param out profkit.Out
---@return profkit.Metric[] # as they are written
function Writer:types(out)
  local written, taken, sampled = {}, {}, nil
  for _, metric in ipairs(self.profile.metrics) do
    local unit, factor, is_rounded = self.profile:use(metric.name):whole_unit()
    if is_rounded and unit ~= "ns" then
      out:warn(("%s is rounded: the pprof format has no fractions"):format(metric.name))
    end
    local period = metric.period and metric.period * 1.0 * factor
    local whole_period = period and math.tointeger(period)
    self:value_type(SAMPLE_TYPE, metric.name, unit)
    table.insert(
      written,
      { name = metric.name, kind = metric.kind, period = whole_period or period }
    )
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
    table.insert(written, { name = name, kind = "calls" })
  end
  if sampled then
    self:value_type(PERIOD_TYPE, sampled.name, sampled.unit)
  end
  self.sink(
    fields(PERIOD, sampled and sampled.period, DEFAULT_TYPE, self:string(self.profile.metric))
  )
  return written
end

---@param metrics profkit.Metric[]
---@param is_flat boolean
function Writer:comments(metrics, is_flat)
  local profile = self.profile
  local flags =
    { flat = is_flat, estimated = profile.estimated, self_estimated = profile.self_estimated }
  for _, line in ipairs(dialect.write("pprof", metrics, flags, profile:notes())) do
    self:comment(line)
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

function Writer:samples()
  local data, labels, costs = self.profile._data, {}, {}
  for _, id in ipairs(data.store:label_sets()) do
    labels[id] = self:labels(data:label_sets()[id])
  end
  for i, metric in ipairs(self.profile.metrics) do
    costs[i] = self.profile:use(metric.name):_whole_costs()
  end
  local samples <close> = data.store:export_pprof(costs, labels, self.last_string)
  for piece in samples.next_piece, samples do
    self.sink(piece)
  end
end

---@param profile profkit.Profile
---@param out profkit.Out
---@param sink fun(piece: string)
return function(profile, out, sink)
  local writer = {
    profile = stacks_of(profile, out):_with_all_metrics(),
    sink = sink,
    strings = {},
    last_string = 0,
  }
  setmetatable(writer, Writer)
  -- String 0 stands for none, so an empty name or value gets a string of its own.
  sink(fields(STRING, ""))
  writer:comments(writer:types(out), profile.shape == "flat")
  writer:samples()
end
