--- Finds the first sample in the output of `perf script`, and from it how the rest are laid out.
--- Logs and other tools' reports have numbers and colons too, so a line counts as a sample only
--- with something that perf alone prints.

local module = (...):match "^(.*)%."
local grammar = require(module .. ".grammar")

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

---Whether a frame cannot be a row of a table, with a count in place of the address.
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
---@param above string the line above it, or "" if that is no header
---@return profkit.PerfLayout? layout nil unless this line is in a sample
---@return string? first_line of that sample
local function layout_at(line, above)
  local header_above, header = grammar.full_header(above), grammar.full_header(line)
  if starts_call_chain(line, header_above) then
    if above == "" then
      return "no headers", line
    end
    return header_above and "full" or "minimal", above
  elseif header then
    return is_whole_sample(line, header) and "full" or nil, line
  end
  local frame = grammar.frame_in_header(line, 1)
  if frame and frame.symbol and not line:find "^\t" then
    header = grammar.minimal_header(line:sub(1, frame.first - 1))
    return is_untimed_sample(header, frame) and "one line" or nil, line
  end
end

---Checks that most lines fit, and that some line could be nothing but perf's.
---@param start profkit.PerfStart
---@param lines string[] from the first sample on
---@param others integer how many lines above it were not perf's
local function confirm(start, lines, others)
  local perf_lines, has_proof = 0, false
  for _, line in ipairs(lines) do
    local header = grammar.full_header(line)
    local frame = grammar.frame_in_header(line, header and header.rest or 1)
    if header then
      perf_lines = perf_lines + 1
      if header.time and (header.event or is_whole_sample(line, header)) then
        has_proof = true
      end
    elseif frame or grammar.frame:match(line) then
      perf_lines, frame = perf_lines + 1, frame or grammar.frame:match(line)
    elseif grammar.source_line:match(line) then
      start.has_source_lines = true
    elseif line:find "%S" and not grammar.ignored:match(line) then
      others = others + 1
    end
    has_proof = has_proof or is_unmistakable(frame)
  end
  start.is_sure = has_proof and perf_lines >= others
end

---@param head string
---@return profkit.PerfStart?
return function(head)
  local lines = (head .. "\n"):gmatch "([^\r\n]*)\r*\n?"
  local above, others = "", 0
  for line in lines do
    if line:find "%S" and not grammar.ignored:match(line) then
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
