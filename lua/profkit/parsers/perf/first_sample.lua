--- Finds the first sample in the output of `perf script`, and from it how the rest are laid out.

local frame = require "profkit.parsers.perf.frame"
local header = require "profkit.parsers.perf.header"
local lpeg = require "lpeg"

---@alias profkit.PerfStyle
---| "strict" # headers have a time or an event
---| "bare" # any line above a call chain is a header
---| "headless" # call chains alone
---| "flat" # each line is a sample, known by the address of its frame

local MAX_CHATTER = 200

local P, R = lpeg.P, lpeg.R
---Rules most other text out, far sooner than frame.find would.
local address = R("09", "af", "AF") ^ 1 * " "
local has_address = (-address * (1 - P " ") ^ 0 * " ") ^ 0 * address

---@param line string
---@return boolean
local function is_whole_sample(line)
  local fields = header.strict(line)
  if not fields then
    return false
  end
  local rest = line:sub(fields.rest)
  if fields.time then
    return (fields.event or fields.period or frame.split(rest)) ~= nil
  end
  return fields.tid ~= nil and select(2, frame.split(rest)) ~= nil
end

---@param line string
---@return boolean
local function ends_in_frame(line)
  local start = line:find "^[^#\t]" and has_address:match(line) and frame.find(line, 1)
  return start and start > 1 and line:find("^%x+ [^%s%d]", start) ~= nil or false
end

---@param head string
---@return string? line
---@return profkit.PerfStyle?
return function(head)
  local previous, count = "", 0
  for line in (head .. "\n"):gmatch "([^\n]*)\n" do
    line = line:match "^.*[^\r]" or ""
    if frame.is_chained(line) and (line:find "^\t *%x+ %S" or #line == 17) then
      local style = header.strict(previous) and "strict"
        or previous:find "^[^#]" and previous:find "%S" and "bare"
      return style and previous or line, style or "headless"
    elseif not line:find "^#" then
      if is_whole_sample(line) then
        return line, "strict"
      elseif ends_in_frame(line) then
        return line, "flat"
      elseif count == MAX_CHATTER then
        return nil
      end
      count = count + 1
    end
    -- A file may have been saved double-spaced.
    previous = (line ~= "" or not header.strict(previous)) and line or previous
  end
end
