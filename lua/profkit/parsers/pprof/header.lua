--- What a pprof file says of itself: its sample types, its period, and profkit's own comments.

local dialect = require "profkit.model.dialect"
local pk = require "profkit"

---@class profkit.PprofHeader
---@field metrics profkit.Metric[]
---@field factors integer[] by value: from the file's unit to ours
---@field default? string
---@field calls? integer the value that counts calls
---@field notes string[] for `builder:note`
---@field is_export? boolean profkit's own export wrote the file
---@field flat? boolean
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

---Reads the comments of profkit's export into the header, and gives what they say of each metric.
---@param header profkit.PprofHeader
---@param comments string[]
---@return table<string, profkit.Metric> # by name
local function read_comments(header, comments)
  local exported = {}
  for _, comment in ipairs(comments) do
    local fact, value = dialect.read("pprof", comment)
    if fact == "note" then
      table.insert(header.notes, value)
    elseif fact == "metric" then
      if KINDS[value.kind] or value.kind == "calls" then
        exported[value.name], header.is_export = value, true
      end
    elseif fact then
      header[fact] = true
    end
  end
  return exported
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

---@param file profkit.core.PprofHeader
---@param fail fun(problem: string)
local function check_values(file, fail)
  local count = #file.types
  local found = file.fewest_values ~= count and file.fewest_values or file.most_values
  if count == 0 then
    fail "expected a sample type, but there is none"
  elseif count > MAX_TYPES then
    fail "the sample types are over the limit of 256 metrics"
  elseif file.samples > 0 and found ~= count then
    fail(("expected %d values in each sample, one for each type, not %d"):format(count, found))
  end
end

---@param file profkit.core.PprofHeader
---@param fail fun(problem: string)
---@return profkit.PprofHeader
return function(file, fail)
  check_values(file, fail)
  local header, is_used = { metrics = {}, factors = {}, notes = {} }, {}
  local period_type = file.period_types[#file.period_types] or {}
  local period_of = periods(file.period, period_type.name, period_type.unit)
  local exported = read_comments(header, file.comments)
  -- pprof itself may have merged a flat file of ours with others, and kept its comment.
  header.flat = header.flat and file.deepest <= 1
  for value, sample_type in ipairs(file.types) do
    local name, unit, factor = sample_type.name or "", convert_unit(sample_type.unit)
    local note = exported[name]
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
      end
      is_used[name], header.factors[value], header.default = true, factor, name
      table.insert(header.metrics, metric)
    end
  end
  header.default = is_used[file.default] and file.default or header.default
  return header
end
