--- What a pprof file says of itself: its sample types, its period, and profkit's own comments.

local pk = require "profkit"

---@class profkit.PprofHeader
---@field metrics profkit.Metric[]
---@field factors integer[] by value: from the file's unit to ours
---@field default? string
---@field calls? integer the value that counts calls
---@field notes string[] for `builder:note`
---@field drops_frames boolean
---@field is_export? boolean profkit's own export wrote the file
---@field shape? "flat"
---@field estimated? boolean
---@field self_estimated? boolean

-- Any other unit is a count.
local UNITS = {}
for words, unit in pairs {
  ["nanosecond ns"] = { "ns", 1 },
  ["microsecond us μs µs"] = { "us", 1 },
  ["millisecond ms"] = { "ms", 1 },
  ["second sec s"] = { "s", 1 },
  ["minute"] = { "s", 60 },
  ["hour hr"] = { "s", 3600 },
  ["byte b"] = { "bytes", 1 },
  ["kilobyte kbyte kb"] = { "bytes", 1 << 10 },
  ["megabyte mbyte mb"] = { "bytes", 1 << 20 },
  ["gigabyte gbyte gb"] = { "bytes", 1 << 30 },
  ["terabyte tbyte tb"] = { "bytes", 1 << 40 },
  ["petabyte pbyte pb"] = { "bytes", 1 << 50 },
} do
  for word in words:gmatch "[^ ]+" do
    UNITS[word], UNITS[word .. "s"] = unit, unit
  end
end

local KINDS = { exact = true, timed = true, sampled = true }
local MAX_TYPES = 257

---@param word string?
---@return string unit
---@return integer factor
local function convert_unit(word)
  local known = UNITS[(word or ""):lower()]
  return known and known[1] or "count", known and known[2] or 1
end

---Reads the comments of profkit's export: sets the header's flags, and gives metrics' notes by name.
---@param header profkit.PprofHeader
---@param comments string[]
---@return table<string, { kind: string, period?: number }>
local function read_notes(header, comments)
  local notes = {}
  for _, comment in ipairs(comments) do
    local flag = comment:match "^profkit: ([%a_]+):"
    local kind, period, name = comment:match "^#profkit kind=(%a+) period=(%S*) metric=(.*)"
    header.notes[#header.notes + 1] = comment:match "^#profkit: (.*)"
    if flag == "estimated" or flag == "self_estimated" then
      header[flag] = true
    elseif flag == "flat" then
      header.shape = "flat"
    elseif KINDS[kind] or kind == "calls" then
      local size = tonumber(period)
      notes[name] = { kind = kind, period = size and size > 0 and size < math.huge and size or nil }
      header.is_export = true
    end
  end
  return notes
end

---Gives the function from a metric to the cost of one of its samples, where the file tells.
---@param period integer
---@param name string?
---@param word string?
---@return fun(metric: profkit.Metric): number?
local function periods(period, name, word)
  local unit, factor = convert_unit(word)
  return function(metric)
    local scale = period > 0 and pk.units.factor(unit, metric.unit)
    if scale and (unit ~= "count" or metric.name == name) then
      local size = 1.0 * period * factor * scale
      return math.tointeger(size) or size
    end
    return metric.name == "samples" and metric.unit == "count" and 1 or nil
  end
end

---@param message profkit.Protobuf
---@param count integer of sample types
local function check_values(message, count)
  if count == 0 then
    message:fail "expected a sample type, but there is none"
  elseif count > MAX_TYPES then
    message:fail "the sample types are over the limit of 256 metrics"
  elseif
    message.samples > 0 and (message.fewest_values ~= count or message.most_values ~= count)
  then
    local found = message.fewest_values ~= count and message.fewest_values or message.most_values
    local problem = "expected %d values in each sample, one for each type, not %d"
    message:fail(problem:format(count, found))
  end
end

---@param message profkit.Protobuf
---@return profkit.PprofHeader
return function(message)
  local header, is_used = { metrics = {}, factors = {}, notes = {} }, {}
  local types = table.pack(message:unpack "1(1t 2t)")
  local period, default, period_type = message:unpack "12i 14t 11s"
  local period_of = periods(period, message:unpack("1t 2t", period_type or ""))
  local notes = read_notes(header, { message:unpack "13t*" })
  -- pprof itself may have merged a flat file of ours with others, and kept its comment.
  header.shape = message.deepest <= 1 and header.shape or nil
  header.drops_frames = not header.shape and (message:unpack "7t" or "") ~= ""
  check_values(message, types.n // 2)
  for value = 1, types.n // 2 do
    local name, unit, factor = types[2 * value - 1] or "", convert_unit(types[2 * value])
    local note = notes[name]
    name = name == "" and not note and "cost" or name
    while is_used[name] do
      name = name .. "_" .. value
    end
    if note and note.kind == "calls" and not header.calls then
      header.calls = value
    else
      local metric = { name = name, unit = unit, kind = "sampled" }
      if note and KINDS[note.kind] then
        metric.kind, metric.period = note.kind, note.period
      else
        metric.period = period_of(metric)
        metric.interval = name == "samples" and period_of { name = name, unit = "ns" } or nil
        metric.interval = name == "samples" and period_of { name = name, unit = "ns" } or nil
      end
      is_used[name], header.factors[value], header.default = true, factor, name
      table.insert(header.metrics, metric)
    end
  end
  header.default = is_used[default] and default or header.default
  return header
end
