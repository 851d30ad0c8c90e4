--- input:scan_protobuf, the fast path of pprof: one protocol buffer, whose samples are lists of ids.
--- The whole input is read first, since what an id means may come after its last use.
---
--- A format names fields by number, each with a letter: `i` an integer, `z` a zigzag integer,
--- `f` a float (all 0 if absent), `s` bytes, `t` a string by its place in the string table (both
--- nil if absent). The last may repeat, as in `3t*`, or be a repeated message, as in `4(1i 2t)`.

local core = require "profkit.core"
local limits = require "profkit.base.limits"
local util = require "profkit.base.util"

---Each number is that of a field.
---@class profkit.ProtobufLayout
---@field samples? { field: integer, ids: integer, values?: integer, labels?: integer, leaf_first?: boolean } without `values`, each sample counts 1
---@field strings? integer the string table, whose first string is number 0
---@field tables? { name: string, field: integer, id: integer }[] repeated messages that have ids

---@class profkit.Resolution
---@field frame fun(id: integer): integer|integer[]|nil, integer?, string? for each distinct id: a function's handle, several (root first) or none; then a line, and its file if that is not the function's
---@field labels? fun(bytes: string): table<string, string|number>? for each distinct run of label fields
---@field metrics? table<integer, integer> the metric of each value; by default, they are in order
---@field factors? table<integer, number> what to multiply each value by
---@field calls? integer which of the values is a count of calls

---@class profkit.Protobuf
---@field samples integer how many there were
---@field fewest_values integer in one sample
---@field most_values integer
---@field deepest integer the most ids in one sample
---@field package input profkit.Input
---@field package tables { name: string }[]
---@field package scanner profkit.core.Protobuf
---@field package cut? integer the offset of the last field, if it is cut off
---@field package is_gzip_cut? boolean
local Message = { __name = "profkit.Protobuf" }
Message.__index = Message

local NONE = {}
local FAULTS = {
  damaged = "expected a protobuf field",
  mistyped = "protobuf field NUMBER has the wrong type",
  string = "there is no string NUMBER",
  undefined = "TABLE NUMBER is used but not defined",
  repeated = "TABLE NUMBER is defined twice (two files joined? name both, and they are merged)",
  values = "a sample is over the limit of 256 metrics",
  expands = "the records and strings are used so often that they expand beyond the limit",
  long = "a repeated field is over the limit of NUMBER values",
}

---Ends the parse. If the file is cut off, that is given as the cause.
---@param problem string
---@param byte integer?
function Message:fail(problem, byte)
  if self.cut then
    self.input:fail("the file is cut off: " .. problem, self.cut)
  elseif byte then
    self.input:fail(problem, byte)
  end
  self.input.failure = ("%s: %s"):format(self.input.name, problem)
  error(self.input.failure, 0)
end

---The values that a format names: in `bytes`, or else in the fields that the layout leaves out.
---@param format string
---@param bytes string?
---@return any ...
function Message:unpack(format, bytes)
  return self.scanner:unpack(format, bytes)
end

---A function from an id in one of the layout's tables to the values that a format names. For an
---id that is not there it fails the parse or, if `optional`, gives nothing.
---@param name string
---@param format string
---@param optional boolean?
---@return fun(id: integer): ...
function Message:lookup(name, format, optional)
  for place, known in ipairs(self.tables) do
    if known.name == name then
      return self.scanner:lookup(place, format, optional)
    end
  end
  error(("the layout has no table %s"):format(name), 0)
end

---Adds the samples to a builder. A builder of the shape `flat` gets the leaf of each.
---@param builder profkit.Builder
---@param how profkit.Resolution
function Message:resolve(builder, how)
  local scanner, frame, metrics = self.scanner, how.frame, how.metrics or {}
  local frames, lines, files, labels = scanner:ids(), scanner:ids(), {}, {}
  for i = 1, #frames do
    local functions, line, file = frame(frames[i])
    frames[i], lines[i] = functions, line
    if file then
      files[i] = file
    end
  end
  for set = 1, how.labels and select(5, scanner:sizes()) or 0 do
    labels[set] = builder:labels(how.labels(scanner:labels_at(set)))
  end
  for value = 1, how.metrics and 0 or self.most_values do
    if value ~= how.calls then
      metrics[value] = how.calls and value > how.calls and value - 1 or value
    end
  end
  local is_flat = builder.shape == "flat"
  builder:take_shape(is_flat and "flat" or "stacks")
  builder.counted = builder.counted or how.calls ~= nil
  local no_stack = builder:fn { name = builder.NO_STACK }
  local factors = how.factors or NONE
  -- stylua: ignore
  scanner:resolve(builder.store, frames, lines, files, labels, metrics, factors, how.calls, no_stack, is_flat)
  if self.cut and not self.is_gzip_cut then
    builder:cut(self.input:locate("the file is cut off; its last field is left out", self.cut))
  end
end

function Message:__close()
  local _ <close> = self.scanner
end

---@param input profkit.Input
---@param layout profkit.ProtobufLayout
---@return profkit.Protobuf
return function(input, layout)
  local samples, tables, fields = layout.samples or NONE, layout.tables or NONE, {}
  for _, known in ipairs(tables) do
    if not (known.name and known.field and known.id) then
      util.raise 'a table of a layout is like { name = "frame", field = 4, id = 1 }'
    end
    table.move({ known.field, known.id }, 1, 2, #fields + 1, fields)
  end
  local message = setmetatable({ input = input, tables = tables }, Message)
  local function fail(fault, byte, number, place)
    local words = { NUMBER = number, TABLE = tables[place] and tables[place].name }
    local may_be_cut = not message.cut and (fault == "string" or fault == "undefined")
    local hint = may_be_cut and "; is the file cut off?" or ""
    message:fail(FAULTS[fault]:gsub("%u+", words) .. hint, byte >= 0 and byte or nil)
  end
  local scanner = core.protobuf(
    input.stream,
    fail,
    limits.memory,
    samples.field,
    samples.ids,
    samples.values,
    samples.labels,
    samples.leaf_first,
    layout.strings,
    table.unpack(fields)
  )
  local ending, byte, id, place = scanner:run()
  while not ending do
    input:tick()
    ending, byte, id, place = scanner:run()
  end
  if FAULTS[ending] then
    local _ <close> = scanner
    fail(ending, byte, id, place)
  end
  message.scanner, message.is_gzip_cut = scanner, input:is_cut()
  message.cut = (ending == "cut" or message.is_gzip_cut) and byte or nil
  message.samples, message.fewest_values, message.most_values, message.deepest = scanner:sizes()
  return message
end
