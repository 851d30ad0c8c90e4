--- Tells the scanner what each distinct line from `perf script` is.

local frame = require "profkit.parsers.perf.frame"
local header = require "profkit.parsers.perf.header"
local lpeg = require "lpeg"
local pk = require "profkit"

local C, P, R, S = lpeg.C, lpeg.P, lpeg.R, lpeg.S

local UNKNOWN = "[unknown]"

local digits = R "09" ^ 1
local line_number = ":" * (digits / tonumber) * (S " \t" + -1)
---With no debugging information, `-F +srcline` prints an object and an address instead.
local source_line = "  " * -S " \t" * (C((1 - line_number) ^ 1) * line_number + lpeg.Cc(false))
---Comments, records that are not samples, and what `-F +srccode` and `-F +insn` add.
local aside = P "#" + "PERF_RECORD_" + "|" * digits + " insn: " + " ilen: "

---@class profkit.PerfReader
---@field input profkit.Input
---@field builder profkit.Builder
---@field style? profkit.PerfStyle
---@field handles table<string|false, table<string, integer>> by object, by symbol
---@field has_objects? boolean frames so far have named their objects
---@field first? profkit.PerfHeader
local Reader = {}
Reader.__index = Reader

---@param object string?
---@return string?
local function module_of(object)
  if object and object ~= "inlined" and object ~= UNKNOWN then
    return (object:gsub(" %(deleted%)$", ""))
  end
end

---@param text string
---@param is_last boolean
---@return integer?
function Reader:frame(text, is_last)
  local symbol, object = frame.split(text)
  -- A last line that lacks its object is cut off, unless earlier frames show that all lack one.
  if not symbol or (is_last and not object and (self.has_objects or not self.handles[false])) then
    return nil
  end
  local handles = self.handles[object or false]
  if not handles then
    handles, self.has_objects = {}, self.has_objects or object ~= nil
    self.handles[object or false] = handles
  end
  handles[symbol] = handles[symbol]
    or self.builder:fn { name = symbol ~= "" and symbol or UNKNOWN, module = module_of(object) }
  return handles[symbol]
end

---@param fields profkit.PerfHeader
---@param line string
---@return integer
function Reader:metric(fields, line)
  local name = fields.event or (fields.period and "period" or "samples")
  local is_clock = fields.period and (name:find "^cpu%-clock" or name:find "^task%-clock")
  -- Only a clock keeps its period; perf tunes the others as it goes.
  local period = is_clock and tonumber(line:sub(fields.period[1], fields.period[2]))
    or not fields.period and 1
  return self.builder:metric {
    name = name,
    unit = is_clock and "ns" or "count",
    kind = "sampled",
    period = period or nil,
  }
end

---Other text can look like a header, but seldom like one with the same fields as the first.
---Only tracepoints, which have no period, differ from other events.
---@param fields profkit.PerfHeader
---@return boolean
function Reader:is_like_first(fields)
  self.first = self.first or fields
  local first = self.first --[[@as profkit.PerfHeader]]
  return (fields.event or not first.event)
      and (fields.time or not first.time)
      and (fields.tid or not first.tid)
      and (fields.period or fields.event or not first.period)
      and true
    or false
end

---@param fields profkit.PerfHeader
---@param line string
---@param is_last boolean
---@return profkit.BlockLine
function Reader:header(fields, line, is_last)
  if line:find("^PERF_RECORD_", fields.rest) or (fields.event or ""):find "^PERF_RECORD_" then
    if line:find "PERF_RECORD_LOST" then
      self.builder:warn(self.input.name .. ": perf lost some samples")
    end
    return false
  end
  local start, last = frame.find(line, fields.rest)
  local leaf = start and self:frame(line:sub(start, last), is_last)
  if (is_last and not leaf) or not self:is_like_first(fields) then
    return nil
  end
  local arguments = { fields.rest, (start or #line + 1) - 1 }
  local varying = {}
  for _, span in ipairs {
    fields.time or {},
    fields.cpu or {},
    arguments[1] <= arguments[2] and arguments or {},
  } do
    table.move(span, 1, #span, #varying + 1, varying)
  end
  return {
    header = true,
    metric = self:metric(fields, line),
    labels = { thread = fields.comm, tid = fields.tid, process = fields.pid },
    frame = leaf,
    cost = fields.period,
    varying = varying,
  }
end

---@param line string
---@return profkit.PerfHeader?
function Reader:header_fields(line)
  local fields = header.strict(line)
  if line:find "^#" then -- a thread's name can start so too
    return fields and fields.time and line:find "^#%S" and fields or nil
  elseif not fields and self.style == "flat" then
    local start = frame.find(line, 1)
    return start and header.bare(line:sub(1, start - 1))
  end
  return fields
end

---Whether a line is a frame whose tab has been expanded. A lone period is indented too, but less.
---@param line string
---@return boolean
function Reader:is_indented_frame(line)
  local _, last = line:find "^ +%x+%f[%s%z]"
  return last ~= nil and (last > 16 or self.style == "strict" and line:find "^   " ~= nil)
end

---@param line string
---@param is_last boolean
---@return profkit.BlockLine
function Reader:line(line, is_last)
  if line:byte() == 9 then
    return self:frame(line, is_last)
  end
  local fields = self:header_fields(line)
  if fields then
    return self:header(fields, line, is_last)
  elseif aside:match(line) then
    return false
  elseif self:is_indented_frame(line) then
    return not (is_last and self.style == "strict" and not line:find "%)$")
        and self:frame(line, is_last)
      or nil
  end
  local file, number = source_line:match(line)
  if file ~= nil and not (self.style == "bare" and line:find "^ +%d+ *$") then
    local is_known = file and file ~= "??" and number > 0 and number < 1 << 32
    return is_known and { file = file, line = number } or false
  end
  fields = self.style == "bare" and header.bare(line) or nil
  return fields and self:header(fields, line, is_last)
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param first string the first sample's first line, or as much of it as was seen
local function skip_to_first(input, builder, first)
  local chatter
  input:skip_to(function(line)
    local starts = line:sub(1, #first) == first
    chatter = chatter
      or (
        not starts
        and line:find "%S"
        and not aside:match(line)
        and not line:find "PERF_RECORD_"
        and line
      )
    return starts
  end)
  if chatter then
    builder:warn(
      input:locate("skipped the text above the first sample, from " .. pk.text.quote(chatter))
    )
  end
end

---@param input profkit.Input
---@param first string?
---@param style profkit.PerfStyle?
---@return profkit.Profile?, string?
return function(input, first, style)
  local headless = style == "headless"
  local builder <close> = pk.builder {
    metrics = headless and { { name = "samples", kind = "sampled", period = 1 } } or {},
  }
  skip_to_first(input, builder, first or "")
  local reader =
    setmetatable({ input = input, builder = builder, style = style, handles = {} }, Reader)
  input:scan_blocks(builder, {
    leaf_first = true,
    offset_mark = "+0x",
    headless = headless,
    no_stack = builder:fn { name = UNKNOWN },
    expected = "a sample's header or a frame",
    line = function(line, is_last)
      return reader:line(line, is_last)
    end,
  })
  if #builder.metrics == 0 then
    input:fail "expected at least one whole sample"
  end
  return builder:finish()
end
