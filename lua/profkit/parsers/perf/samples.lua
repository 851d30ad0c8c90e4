--- Drives the scanner in csrc/formats/perf_script/, which runs over the lines and adds up the stacks.
--- It stops at a line unlike any before it, and Reader:line tells it what that is. Each method that
--- takes a line returns whether it has told the scanner; if not, the line is rejected.

local module = (...):match "^(.*)%."
local Functions = require(module .. ".functions")
local core = require "profkit.core"
local grammar = require(module .. ".grammar")
local perf_events = require "profkit.parsers.shared.perf_events"
local pk = require "profkit"

local ADDRESS_WIDTH = 16
local TRUNCATED = "[truncated]"
local MAX_STACK = 127 -- the usual limit, of both the kernel and `perf script`
local ENOUGH_STACKS = 50
local NOWHERE = {}
local MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"

---@class profkit.PerfReader
---@field input profkit.Input
---@field builder profkit.Builder
---@field scanner profkit.core.PerfScript
---@field functions profkit.PerfFunctions
---@field layout? profkit.PerfLayout
---@field first_header? profkit.PerfHeader
---@field is_unterminated? boolean the current line is the file's last, and has no newline
---@field whole_symbols table<string, true> those seen so far with no object after them
local Reader = {}
Reader.__index = Reader

---@param frame profkit.PerfFrame?
---@return integer? handle nil if there is no frame, or the file stops in the middle of it
---@return boolean? depends_on_address
function Reader:function_of(frame)
  if not frame then
    return nil
  elseif not frame.object then -- nothing marks its end
    local symbol = frame.symbol or ""
    if self.is_unterminated and not self.whole_symbols[symbol] then
      return nil
    end
    self.whole_symbols[symbol] = true
  end
  return self.functions:find(frame)
end

---@param line string
---@return true
function Reader:ignore(line)
  self.scanner:frame(line, nil)
  return true
end

---@param frame profkit.PerfFrame?
---@param line string
---@return boolean
function Reader:frame(frame, line)
  local handle, depends_on_address = self:function_of(frame)
  if handle then
    self.scanner:frame(line, handle, depends_on_address)
  end
  return handle ~= nil
end

---@param header profkit.PerfHeader
---@param line string
---@return integer
function Reader:metric(header, line)
  local event = header.event and perf_events.metric_name(header.event)
  local metric = { name = event or header.period and "period" or "samples", kind = "sampled" }
  if not header.period then
    metric.period = 1
  elseif metric.name:find "^cpu%-clock" or metric.name:find "^task%-clock" then
    -- Only a clock keeps its period; perf tunes the others as it goes.
    metric.unit, metric.period = "ns", tonumber(line:sub(header.period[1], header.period[2]))
  elseif perf_events.is_off_cpu(metric.name) then
    metric.unit = "ns"
  end
  return self.builder:metric(metric)
end

---Other text can look like a header, but seldom has all the fields of the first one.
---@param header profkit.PerfHeader
---@return boolean
function Reader:lacks_fields(header)
  self.first_header = self.first_header or header
  for _, name in ipairs { "tid", "time", "event", "period" } do
    local is_optional = name == "period" and header.event -- a tracepoint has none
    if self.first_header[name] and not header[name] and not is_optional then
      return true
    end
  end
  return false
end

---The parts of a header's line whose digits change neither its labels nor its function.
---@param header profkit.PerfHeader
---@param frame profkit.PerfFrame?
---@param line string
---@return integer[] # the first and last positions of each
local function varying_spans(header, frame, line)
  local spans = { header.rest, frame and frame.first - 1 or #line } -- the event's arguments
  local first = header.cpu or header.tod or header.time -- these three are next to each other
  if first then
    spans[3], spans[4] = first[1], (header.time or header.tod or first)[2]
  end
  if frame then
    table.move({ frame.trailer, #line }, 1, 2, #spans + 1, spans)
  end
  return spans
end

---@param header profkit.PerfHeader
---@param line string
---@return boolean
function Reader:header(header, line)
  if line:find("^metric: ", header.rest) or header.event == "metric" then
    return self:ignore(line) -- `-F +metric` repeats the start of the sample's header
  end
  local frame = grammar.frame_in_header(line, header.rest)
  local handle = self:function_of(frame)
  if (self.is_unterminated and not handle) or self:lacks_fields(header) then
    return false
  end
  local cost, time = header.period or NOWHERE, header.time or NOWHERE
  local labels =
    self.builder:labels { thread = header.comm, tid = header.tid, process = header.pid }
  -- stylua: ignore
  self.scanner:header(
    line, self:metric(header, line), labels, handle,
    cost[1], cost[2], time[1], time[2], table.unpack(varying_spans(header, frame, line))
  )
  return true
end

---A frame whose tab has been expanded or stripped, as by an editor or a web page.
---@param line string
---@return profkit.PerfFrame?
function Reader:untabbed_frame(line)
  local frame = grammar.frame:match(line)
  if not frame or self.layout == "one line" then
    return nil
  elseif frame.first + #frame.address > ADDRESS_WIDTH + 1 then -- further right than any period
    return frame
  elseif self.layout == "full" and (frame.object or frame.offset or line:find "^   ") then
    return frame
  end
end

---@param line string
---@return profkit.PerfHeader?
function Reader:minimal_header(line)
  if self.layout == "minimal" then
    return grammar.minimal_header(line)
  end
  local frame = self.layout == "one line" and grammar.frame_in_header(line, 1)
  return frame and grammar.minimal_header(line:sub(1, frame.first - 1)) or nil
end

---@param source profkit.PerfSourceLine that of the frame above
---@param line string
---@return true
function Reader:source_line(source, line)
  if source.file and source.file ~= "??" and source.line > 0 and source.line < 1 << 32 then
    self.scanner:source_line(line, source.file, source.line)
    return true
  end
  return self:ignore(line)
end

---@param line string
---@return boolean
function Reader:line(line)
  if line:sub(1, 1) == "\t" then
    local frame = grammar.frame:match(line)
    return not frame and grammar.ignored:match(line) and self:ignore(line)
      or self:frame(frame, line)
  end
  local record = grammar.record:match(line)
  if record then
    if record:find "^LOST" then
      self.builder:warn(self.input.name .. ": perf lost some samples")
    end
    return self:ignore(line)
  end
  local header = grammar.full_header(line)
  local is_comment = line:find "^#" and not (header and header.time and line:find "^#%S")
  if header and not is_comment then
    return self:header(header, line)
  elseif grammar.ignored:match(line) then
    return self:ignore(line)
  end
  local frame = self:untabbed_frame(line)
  if frame then
    return self:frame(frame, line)
  end
  local source = grammar.source_line:match(line)
  header = self:minimal_header(line)
  if header and (not source or self.layout == "one line") then -- `  kworker/u16:12` fits both
    return self:header(header, line)
  elseif source then
    return self:source_line(source, line)
  elseif self.functions.has_source_lines and line:find "^  %S" and not self.is_unterminated then
    return self:ignore(line) -- a source line that names no line
  end
  return false
end

---The text does not say which code keeps frame pointers. Where most stacks are only a leaf, the
---program does not, and the few longer ones cannot be trusted either.
---@param profile profkit.Profile
---@param scanner profkit.core.PerfScript
---@param input profkit.Input
---@return profkit.Profile
local function mark_rootless(profile, scanner, input)
  local stacks, name = {}, input.name
  stacks.all, stacks.at_limit, stacks.leaf_only = scanner:stacks()
  if stacks.all >= ENOUGH_STACKS and stacks.leaf_only > stacks.all / 2 then
    local message = input:_with_advice(
      "%s: %s is the root of all stacks, as %s of them have no caller",
      "for a program without frame pointers, record with --call-graph dwarf",
      "compile with -fno-omit-frame-pointer"
    )
    local function new_root()
      return TRUNCATED
    end
    return profile:rewrite({ labels = new_root }):with_warning(
      message:format(name, TRUNCATED, pk.units.percent(stacks.leaf_only, stacks.all))
    )
  elseif stacks.at_limit > 0 then
    local message = "%s: %s is the root of %s (%s), which stop at perf's limit of %d frames; raise the"
      .. " sysctl kernel.perf_event_max_stack, and give perf script --max-stack"
    local count, share =
      pk.text.plural(stacks.at_limit, "stack"), pk.units.percent(stacks.at_limit, stacks.all)
    return profile:with_warning(
      message:format(name, TRUNCATED, count, share, MAX_STACK),
      stacks.at_limit / stacks.all
    )
  end
  return profile
end

---What `perf script --header` says of the run. Its date has no zone, so is taken to be local.
---@param head string
---@param program string? the first sample's thread
---@return { command?: string, recorded?: integer }
local function described_run(head, program)
  local words = {}
  for word in (head:match "\n# cmdline : ([^\n]*)" or ""):gmatch "%S+" do
    words[#words + 1] = word
  end
  local month, day, hour, min, sec, year =
    head:match "# captured on *: %a+ (%u%l%l) +(%d%d?) (%d%d):(%d%d):(%d%d) (2%d%d%d)"
  local place = month and MONTHS:find(month)
  return {
    command = perf_events.command(words, program),
    recorded = place and os.time {
      year = year,
      month = (place + 2) // 3,
      day = day,
      hour = hour,
      min = min,
      sec = sec,
    },
  }
end

---@param input profkit.Input
---@param start profkit.PerfStart?
---@return profkit.Profile?, string?
return function(input, start)
  local layout = start and start.layout
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  if layout == "no headers" then
    builder:metric { name = "samples", kind = "sampled", period = 1 }
  end
  local head = input:peek(64 * 1024)
  local first_line = start and start.line or "" -- or as much of it as was seen
  input:skip_text_above(builder, function(line)
    return line:sub(1, #first_line) == first_line
  end, function(line)
    return grammar.ignored:match(line)
  end)
  local functions = Functions.new(input, builder, start ~= nil and start.has_source_lines)
  local truncated, no_stack =
    builder:fn { name = TRUNCATED }, builder:fn { name = Functions.UNKNOWN }
  local scanner <close> = core.perf_script(
    input.stream,
    builder.store,
    layout == "no headers",
    no_stack,
    MAX_STACK,
    truncated
  )
  -- stylua: ignore
  local reader = setmetatable({
    input = input, builder = builder, scanner = scanner, functions = functions, layout = layout, whole_symbols = {},
  }, Reader)
  local function reject(line, expected)
    input:reject(line, expected, builder)
    scanner:drop()
  end
  -- Where frames end in ")", a last line with no newline shows by itself whether it is whole.
  local end_is_checked = false
  for reason, line in input:_stops(scanner) do
    reader.is_unterminated = input:is_unterminated()
    if reason == "malformed" then
      reject(line, "a sample's header")
    elseif not reader:line(line) then
      input:line() -- the scanner had put it back
      reject(line, "a sample's header or a frame")
      end_is_checked = true -- that has warned of the cut
    elseif reader.is_unterminated or not (end_is_checked or functions.has_source_lines) then
      end_is_checked = line:sub(-1) == ")"
    end
  end
  -- Where samples differ in cost, their mean (weighted by cost) gives the same sampling error.
  for index, metric in ipairs(builder.metrics) do
    metric.period = metric.period or scanner:period(index)
  end
  input.may_lack_newline = end_is_checked
  if #builder.metrics == 0 then
    input:fail "expected at least one whole sample"
  elseif input:is_unterminated() and not end_is_checked then
    builder:cut(input.name .. ": the file may be cut off, as its last line has no newline", "maybe")
  end
  local profile, problem =
    builder:finish(described_run(head, (reader.first_header or NOWHERE).comm))
  return profile and mark_rootless(functions:complete(profile), scanner, input), problem
end
