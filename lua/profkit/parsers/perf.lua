--- The text that `perf script` prints: a header for each sample, then its frames, leaf first.
---
---     comm pid/tid [cpu] time: period event: arguments
---             address symbol+0xoffset (object)
---
--- `-F` can leave out any field. Without call chains, the one frame ends the header's line.

local lpeg = require "lpeg"
local pk = require "profkit"

local C, Cg, Cp, Ct, P, R, S = lpeg.C, lpeg.Cg, lpeg.Cp, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S

local blank, digits = S " \t", R "09" ^ 1
local gap, boundary = blank ^ 1, #blank + -1
local address = R("09", "af") ^ 1

local header, untimed_header, bare_header
do
  local function span(name, pattern)
    return Cg(
      Ct(Cp() * pattern * (Cp() / function(after)
        return after - 1
      end)),
      name
    )
  end
  local id = P "-" ^ -1 * digits
  local ids = (Cg(id, "pid") * "/") ^ -1 * Cg(id, "tid")
  local cpu = "[" * span("cpu", id) * "]"
  local time = span("time", digits * "." * digits) * ":" * boundary
  local event = Cg((1 - blank - ":" * boundary) ^ 1, "event") * ":" * boundary
  local period = span("period", digits) * #(gap * (event + address * gap * 1) + blank ^ 0 * -1)
  local rest = blank ^ 0 * Cg(Cp(), "rest")

  -- A thread's name may hold anything, so it ends where the fields after it first fit.
  local function after_comm(fields)
    return Ct(blank ^ 0 * (fields + Cg((1 - gap * fields) ^ 1, "comm") * gap * fields))
  end
  local place = (ids * gap) ^ -1 * (cpu * gap) ^ -1
  header = after_comm(place * time * (gap * period) ^ -1 * (gap * event) ^ -1 * rest)

  -- With no time between them, only its width of ten tells a period from a thread's id.
  local function is_wide(subject, after)
    return subject:sub(1, after - 1):match " *%d+$":len() > 10
  end
  local wide_period = #(digits * P(is_wide)) * period * gap
  local numbers = wide_period + (ids * gap * (cpu * gap) ^ -1 + cpu * gap) * wide_period ^ -1
  untimed_header = after_comm(numbers * event * rest) + after_comm(event * #(blank ^ 0 * -1) * rest)
  bare_header = after_comm((ids * (gap * cpu) ^ -1 + cpu) * blank ^ 0 * -1)
    + Ct(Cg((1 - blank ^ 0 * -1) ^ 1, "comm"))
end

local source_line = "  "
  * -blank
  * (C((1 - ":" * digits * boundary) ^ 1) * ":" * (digits / tonumber) + lpeg.Cc(false))

---Splits `symbol (object)` where there is no offset to go by, and perhaps no object.
---@param rest string
---@return string symbol
---@return string? object
local function split_loose(rest)
  local reversed = rest:reverse():match "^%b)("
  local object = reversed and rest:sub(1 - #reversed, -2)
  local symbol = reversed and (" " .. rest:sub(1, -1 - #reversed)):match "^ ?(.*) $"
  if symbol and (object:find "^[/[]" or not object:find "[ ,&*]") then
    return symbol, object
  end
  return rest:gsub("%+0x%x+$", ""), nil
end

---Both the symbol and the object may hold spaces and parentheses.
---@param text string
---@return string? symbol
---@return string? object
local function split_frame(text)
  local symbol, object = text:match "^%s*%x+ (.-)%+0x%x+ %((.*)%)%s*$"
  local rest = symbol == nil and text:match "^%s*%x+%f[%s%z](.*)"
  if not rest then
    return symbol, object
  end
  return split_loose(rest:match "^%s*(.*%S)" or "")
end

---@param line string
---@return boolean
local function is_frame(line)
  return line:find "^\t%s*%x+%f[%s%z]" ~= nil
end

---@param line string
---@return table?
local function strict_header(line)
  local fields = #line < 2048
    and not line:find "^#"
    and not is_frame(line)
    and (header:match(line) or untimed_header:match(line))
  return fields or #line >= 2048 and header:match(line:sub(1, 2048)) or nil
end

---@type profkit.Parser
local perf = { about = "the text that `perf script` prints" }

---The first line of the first sample, and the grammar of headers that it calls for.
---@param head string
---@return string? line
---@return "strict"|"bare"|"headless"|nil
local function first_sample(head)
  local previous, count = "", 0
  for line in head:gmatch "([^\n]-)\r*\n" do
    local fields = line:find ":" and strict_header(line)
    if
      fields
      and fields.time
      and (fields.event or fields.period or split_frame(line:sub(fields.rest)))
    then
      return line, "strict"
    elseif
      fields
      and fields.event
      and fields.tid
      and select(2, split_frame(line:sub(fields.rest)))
    then
      return line, "strict"
    elseif is_frame(line) and line:find "^\t *%x+ %S" then
      local style = strict_header(previous) and "strict"
        or previous:find "^[^#]" and previous:find "%S" and "bare"
      return style and previous or line, style or "headless"
    end
    previous, count = line, count + (line:find "^#" and 0 or 1)
    if count > 200 then
      return
    end
  end
end

function perf.detect(head)
  return head:find "^PERFILE2" or head:find "^2ELIFREP" or first_sample(head .. "\n")
end

---@class profkit.PerfReader
---@field input profkit.Input
---@field builder profkit.Builder
---@field style string
---@field has_objects? boolean frames so far have named their objects
---@field has_events? boolean
local Reader = {}
Reader.__index = Reader

---@param text string
---@param is_last boolean
---@return integer?
function Reader:frame(text, is_last)
  local symbol, object = split_frame(text)
  if not symbol or (is_last and self.has_objects and not object) then
    return nil
  end
  self.has_objects = self.has_objects or object ~= nil
  object = object
      and object ~= "inlined"
      and object ~= "[unknown]"
      and object:gsub(" %(deleted%)$", "")
    or nil
  return self.builder:fn { name = symbol ~= "" and symbol or "[unknown]", module = object }
end

---@param fields table
---@param line string
---@return integer
function Reader:metric(fields, line)
  local name = fields.event or (fields.period and "period" or "samples")
  local is_clock = fields.period and (name:find "^cpu%-clock" or name:find "^task%-clock")
  -- Only a clock keeps its period; perf tunes the others as it goes.
  local period = is_clock and tonumber(line:sub(table.unpack(fields.period)))
    or not fields.period and 1
  return self.builder:metric {
    name = name,
    unit = is_clock and "ns" or "count",
    kind = "sampled",
    period = period or nil,
  }
end

---@param fields table
---@param line string
---@param is_last boolean
---@return profkit.BlockLine
function Reader:header(fields, line, is_last)
  local rest = fields.rest and line:sub(fields.rest) or ""
  if (fields.event or rest):find "^PERF_RECORD_" then
    if line:find "PERF_RECORD_LOST" then
      self.builder:warn(self.input.name .. ": perf lost some samples")
    end
    return false
  end
  local has_frame = rest:find "^%x+ "
    and (rest:find "%)%s*$" or #line:sub(1, fields.rest - 1):match " *$" + #rest:match "^%x+" > 16)
  local frame = has_frame and self:frame(rest, is_last) or nil
  if (is_last and not frame) or (self.has_events and not fields.event) then
    return nil
  end
  self.has_events = fields.event ~= nil
  local varying = {}
  for _, span in ipairs {
    fields.time or {},
    fields.cpu or {},
    not frame and rest ~= "" and { fields.rest, #line } or {},
  } do
    table.move(span, 1, #span, #varying + 1, varying)
  end
  return {
    header = true,
    metric = self:metric(fields, line),
    labels = { thread = fields.comm, tid = fields.tid, process = fields.pid },
    frame = frame,
    cost = fields.period,
    varying = varying,
  }
end

---@param line string
---@param is_last boolean
---@return profkit.BlockLine
function Reader:line(line, is_last)
  if line:byte() == 9 then
    return self:frame(line, is_last)
  end
  local fields = strict_header(line) or line:find "^#%S" and header:match(line)
  if fields then
    return self:header(fields, line, is_last)
  elseif line:find "^#" then
    return false
  elseif line:find "^    *%x+ " then -- a frame whose tab has been expanded
    return self:frame(line, is_last)
  end
  local file, number = source_line:match(line)
  if file ~= nil then
    return file
        and file ~= "??"
        and number > 0
        and number < 1 << 32
        and { file = file, line = number }
      or false
  end
  return self.style == "bare" and self:header(bare_header:match(line), line, is_last) or nil
end

function perf.parse(input)
  local head = input:peek(64 * 1024)
  if head:find "^PERFILE2" or head:find "^2ELIFREP" then
    return nil,
      ("this is perf's raw data; turn it into text with: perf script -i %s > profile.perf"):format(
        input.name
      )
  end
  local first, style = first_sample(head .. "\n")
  local headless = style == "headless"
  local builder <close> = pk.builder {
    metrics = headless and { { name = "samples", kind = "sampled", period = 1 } } or {},
  }
  local chatter
  input:skip_to(function(line)
    local starts = line == first or not first or (#line > #first and line:sub(1, #first) == first)
    chatter = chatter or (not starts and line:find "^[^#]" and line:find "%S" and line)
    return starts
  end)
  if chatter then
    builder:warn(
      input:locate("skipped the text above the first sample, from " .. pk.text.quote(chatter))
    )
  end
  local reader = setmetatable({ input = input, builder = builder, style = style }, Reader)
  input:scan_blocks(builder, {
    leaf_first = true,
    headless = headless,
    no_stack = builder:fn { name = "[unknown]" },
    expected = "a sample's header or a frame",
    line = function(line, is_last)
      return reader:line(line, is_last)
    end,
  })
  return builder:finish()
end

return perf
