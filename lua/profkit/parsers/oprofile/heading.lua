--- Reads opreport's heading, which says what each column of samples holds. OProfile calls that a
--- class: either an event, or one processor's or thread's share of the only event.

local module = (...):match "^(.*)%."
local read_columns = require(module .. ".columns")

---@class profkit.OprofileClass
---@field metric integer
---@field key? string of its label
---@field value? string

local LABELS = {
  ["Samples on CPU"] = "cpu",
  ["Processes with a thread ID of"] = "tid",
  ["Processes with a thread group ID of"] = "process",
  ["Samples matching a unit mask of"] = "unit_mask",
}

---One event may be counted twice, with different unit masks or counts.
---@param events { name: string, mask: string?, count: string? }[]
---@return string[]
local function distinct_names(events)
  local uses, names = {}, {}
  for _, event in ipairs(events) do
    uses[event.name] = (uses[event.name] or 0) + 1
  end
  for i, event in ipairs(events) do
    names[i] = uses[event.name] == 1 and event.name
      or ("%s:%s:%s"):format(event.name, event.count or i, event.mask or 0)
  end
  return names
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param count integer of columns
---@param events table[]
---@param labelled profkit.OprofileClass[]
---@return profkit.OprofileClass[]
local function classes_of(input, builder, count, events, labelled)
  local names = distinct_names(events)
  if #events == 0 then -- the timer interrupt
    for i = 1, #labelled == 0 and count or 1 do
      names[i] = i == 1 and "samples" or "samples_" .. i
    end
  end
  local classes = {}
  for i, name in ipairs(names) do
    classes[i] = { metric = builder:metric { name = name, kind = "sampled", period = 1 } }
  end
  classes = #names == 1 and #labelled > 0 and labelled or classes
  if #classes ~= count then
    local message = "expected a column of samples for each of the %d named above, not %d"
    input:fail(message:format(#classes, count))
  end
  return classes
end

---@param line string
---@return any
local function reports_lost_samples(line)
  return line:find "^WARNING.*[Ll]ost samples" or line:find "^WARNING.*buffer overflow"
end

---@param line string
---@return any
local function starts_heading(line)
  return line:find "^Counted %S+ events"
    or LABELS[line:match "^([%a ]+) %w"]
    or line:find "^%s*samples|"
    or reports_lost_samples(line)
    or read_columns(line)
end

---Whether a line is one of opreport's own that says nothing about the columns.
---@param line string
---@return any
local function is_preamble(line)
  return line:find "^CPU: " or line:find "^Profiling through " or line:find "^Using .* for samples"
end

---Reads up to and including the column titles.
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.OprofileColumns
---@return profkit.OprofileClass[]
return function(input, builder)
  input:skip_text_above(builder, starts_heading, is_preamble)
  local events, labelled = {}, {}
  for line in input:lines() do
    local columns = read_columns(line)
    local event, phrase, value = line:match "^Counted (%S+) events", line:match "^([%a ]+) (%w+)"
    if columns then
      return columns, classes_of(input, builder, columns.classes, events, labelled)
    elseif event then
      events[#events + 1] =
        { name = event, mask = line:match "unit mask of (0x%x+)", count = line:match "count (%d+)" }
    elseif LABELS[phrase] then
      labelled[#labelled + 1] = { metric = 1, key = LABELS[phrase], value = value }
    elseif line:find "^%s*samples|" then
      input:fail "this report lists images, not symbols; make it again with: opreport -l"
    elseif reports_lost_samples(line) then
      builder:warn(input:locate "OProfile lost some samples")
    end
  end
  input:fail 'expected column titles, from "samples" to "symbol name"' ---@diagnostic disable-line: missing-return
end
