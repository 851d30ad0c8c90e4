--- The fields that start a sample in `perf script`. A thread's name may hold anything, so it ends
--- where the fields after it first fit.

local lpeg = require "lpeg"

local Cg, Cp, Ct, P, R, S = lpeg.Cg, lpeg.Cp, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S

---Those that differ from sample to sample are spans: first and last positions in the line.
---@class profkit.PerfHeader
---@field comm? string
---@field pid? string
---@field tid? string
---@field cpu? integer[]
---@field time? integer[]
---@field period? integer[]
---@field event? string
---@field rest integer where the event's arguments, or the frame, start

local header = {}

---The fields all lie well within this, which bounds the search for the end of a name.
local LONGEST = 2048
local PERIOD_WIDTH = 10

local blank, digits = S " \t", R "09" ^ 1
local blanks, gap, boundary = blank ^ 0, blank ^ 1, #blank + -1
local the_end = #(blanks * -1)

local function span(name, pattern)
  local last = Cp() / function(after)
    return after - 1
  end
  return Cg(Ct(Cp() * pattern * last), name)
end

local id = P "-" ^ -1 * digits
local ids = (Cg(id, "pid") * "/") ^ -1 * Cg(id, "tid")
local cpu = "[" * span("cpu", id) * "]"
local mode = S "KUHGg" * S "MESp" ^ -2 -- from `-F +misc`
local time = span("time", digits * "." * digits) * ":" * boundary
local event = Cg((1 - blank - ":" * boundary) ^ 1, "event") * ":" * boundary
local period = span("period", digits) * (#(gap * (event + R("09", "af") ^ 1 * gap * 1)) + the_end)
local rest = blanks * Cg(Cp(), "rest")

local function after_comm(fields)
  return Ct(
    blanks * (fields + Cg((gap ^ -1 * (1 - blank) - gap * fields) ^ 1, "comm") * gap * fields)
  )
end

local place = (ids * gap * (cpu * gap) ^ -1 + cpu * gap) * (mode * gap) ^ -1
local timed = after_comm(place ^ -1 * time * (gap * period) ^ -1 * (gap * event) ^ -1 * rest)

---With no time between them, only its width tells a period from a thread's id.
local function is_wide(line, after)
  local start = after - PERIOD_WIDTH
  return start >= 1
    and line:sub(start, after - 1):find "^ *%d+$" ~= nil
    and (start == 1 or line:find("^[ %d]", start - 1) ~= nil)
end
local wide_period = #(digits * P(is_wide)) * period
local untimed = after_comm((wide_period * gap + place * (wide_period * gap) ^ -1) * event * rest)
local event_alone = after_comm(event * the_end * rest)
local numbers = wide_period + (ids * (gap * cpu) ^ -1 + cpu) * (gap * wide_period) ^ -1
local bare = event_alone
  + after_comm(numbers * the_end * rest)
  + Ct(blanks * Cg((gap ^ -1 * (1 - blank)) ^ 1, "comm") ^ -1 * rest)

---Reads a header that has a time or an event, and so can be told from other text.
---@param line string
---@return profkit.PerfHeader?
function header.strict(line)
  if not (line:find(": ", 1, true) or line:find(":\t", 1, true) or line:find("^:", -1)) then
    return nil
  end
  local start = line:sub(1, LONGEST)
  return timed:match(start)
    or untimed:match(start)
    or #line < LONGEST and event_alone:match(line)
    or nil
end

---Reads text that is known to be a header and nothing more, whatever fields it has.
---@param text string
---@return profkit.PerfHeader?
function header.bare(text)
  return #text < LONGEST and bare:match(text) or nil
end

return header
