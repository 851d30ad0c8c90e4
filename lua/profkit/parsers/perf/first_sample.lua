--- Finds the first sample in the output of `perf script`, and from it how the rest are laid out.
--- Logs and other tools' reports have numbers and colons too, so a line counts as a sample only
--- with something that perf alone prints.

local grammar = require "profkit.parsers.perf.grammar"

---@alias profkit.PerfLayout
---| "full" # headers have a time or an event
---| "minimal" # they have neither, so any line above a call chain is one
---| "no headers" # call chains alone
---| "one line" # minimal headers, each with its frame on the same line

---@class profkit.PerfStart
---@field line string the first sample's first line
---@field layout profkit.PerfLayout
---@field has_source_lines boolean
---@field is_sure boolean the lines that follow bear out that this is perf's

local MAX_LINES_ABOVE, LINES_CHECKED = 200, 50
local MAX_COMM = 15 -- the kernel's limit on a thread's name
local PADDED_ADDRESS_END = 17 -- a tab or a space, then 16 columns

---@param frame profkit.PerfFrame?
---@return boolean
local function has_offset_or_object(frame)
  return frame ~= nil and (frame.offset or frame.object) ~= nil
end

---Whether a frame has an address and more that a count or a size in a table would not have.
---@param frame profkit.PerfFrame?
---@return boolean
local function is_unmistakable(frame)
  if not frame or #frame.address < 3 then
    return false
  end
  return (frame.offset or frame.address:find "%a" or (frame.object or ""):find "^[/[]") ~= nil
end

---@param line string
---@param header profkit.PerfHeader? the line above, if it is a full header
---@return boolean
local function starts_call_chain(line, header)
  local frame = grammar.frame:match(line)
  if not frame then
    return false
  end
  local address_end = frame.first + #frame.address - 1
  if line:find "^\t" then
    return address_end == PADDED_ADDRESS_END
      or has_offset_or_object(frame)
      or header ~= nil and header.time ~= nil and header.event ~= nil
  elseif grammar.full_header(line) then
    return false
  end
  -- The tab has been expanded or stripped.
  return (header ~= nil or address_end > PADDED_ADDRESS_END) and has_offset_or_object(frame)
end

---Whether a header with no time is followed by a frame on its line.
---@param header profkit.PerfHeader?
---@param frame profkit.PerfFrame?
---@return boolean
local function is_untimed_sample(header, frame)
  if not header or not frame or #(header.comm or "") > MAX_COMM then
    return false
  end
  return #frame.address >= 4 and frame.address:find "^[^0]" ~= nil or frame.symbol == "[unknown]"
end

---@param line string
---@param header profkit.PerfHeader
---@return boolean
local function is_whole_sample(line, header)
  local frame = grammar.frame_in_header(line, header.rest)
  if not header.time then
    return is_untimed_sample(header, frame)
  elseif has_offset_or_object(frame) then
    return true
  end
  local decimals = #line:sub(header.time[1], header.time[2]):match "%d*$"
  if decimals ~= 6 and decimals ~= 9 then
    return false
  elseif frame or header.rest > #line then
    return (frame or header.event or header.period) ~= nil
  end
  -- The rest is the arguments of a tracepoint, such as sched:sched_switch.
  return header.event ~= nil and (header.event:find ".:." or header.tid and header.cpu) ~= nil
end

---@param line string
---@return boolean
local function is_one_line_sample(line)
  local frame = not line:find "^\t" and grammar.frame_in_header(line, 1)
  if not frame or not frame.symbol then
    return false
  end
  return is_untimed_sample(grammar.minimal_header(line:sub(1, frame.first - 1)), frame)
end

---@param line string
---@param above string
---@return profkit.PerfLayout? layout
---@return string? first_line
local function layout_at(line, above)
  local header_above, header = grammar.full_header(above), grammar.full_header(line)
  if starts_call_chain(line, header_above) then
    if above == "" then
      return "no headers", line
    end
    return header_above and "full" or "minimal", above
  elseif header and is_whole_sample(line, header) then
    return "full", line
  elseif not header and is_one_line_sample(line) then
    return "one line", line
  end
end

---@param line string
---@return boolean
local function is_skipped(line)
  return (grammar.ignored:match(line) or grammar.record:match(line)) ~= nil
end

---Checks that most lines fit, and that some line could be nothing but perf's.
---@param start profkit.PerfStart
---@param lines string[] from the first sample on
---@param misfits integer how many lines above it were not perf's
local function confirm(start, lines, misfits)
  local fits, has_proof = 0, false
  for _, line in ipairs(lines) do
    local header = grammar.full_header(line)
    local frame = grammar.frame_in_header(line, header and header.rest or 1)
      or not header and grammar.frame:match(line)
      or nil
    if not header and not frame and grammar.source_line:match(line) then
      start.has_source_lines = true
    elseif header or frame then
      fits = fits + 1
      has_proof = has_proof
        or is_unmistakable(frame)
        or header ~= nil
          and header.time ~= nil
          and (header.event or is_whole_sample(line, header))
    elseif line:find "%S" and not is_skipped(line) then
      misfits = misfits + 1
    end
  end
  start.is_sure = has_proof and fits >= misfits
end

---@param head string
---@return profkit.PerfStart?
return function(head)
  local lines = (head .. "\n"):gmatch "([^\r\n]*)\r*\n?"
  local above, others = "", 0
  for line in lines do
    if line:find "%S" and not is_skipped(line) then
      local layout, first_line = layout_at(line, above)
      if layout then
        local start = { line = first_line, layout = layout, has_source_lines = false }
        local checked = { line }
        if first_line ~= line then
          checked, others = { above, line }, others - 1
        end
        for i = #checked + 1, LINES_CHECKED + 2 * others do
          checked[i] = lines()
        end
        confirm(start, checked, others)
        return start
      elseif others == MAX_LINES_ABOVE then
        return nil
      end
      above, others = line, others + 1
    elseif not grammar.full_header(above) then -- a file may have been saved double-spaced
      above = ""
    end
  end
end
