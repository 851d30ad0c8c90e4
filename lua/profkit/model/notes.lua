--- The facts about a profile that no export has a place for, as lines of text. A writer puts them
--- in comments, and its parser hands those to `builder:note`.

local text = require "profkit.base.text"
local units = require "profkit.base.units"

local notes = {}

local CUT, MAYBE_CUT = "cut off", "maybe cut off"

---@param profile profkit.Profile
---@return string[]
function notes.of(profile)
  local lines = { profile.cut and (profile.cut.is_certain and CUT or MAYBE_CUT) or nil }
  for _, snapshot in ipairs(profile._snapshots or {}) do
    table.insert(lines, "snapshot=" .. snapshot.heap)
  end
  for _, metric in ipairs(profile.metrics) do
    if metric.interval then
      local interval, name = units.exact(metric.interval), text.printable(metric.name)
      table.insert(lines, ("interval=%s metric=%s"):format(interval, name))
    end
  end
  return lines
end

---Applies a line to a builder that has all its metrics. One that is not known is passed over.
---@param builder profkit.Builder
---@param line string
function notes.apply(builder, line)
  local heap = line:match "^snapshot=(%x+)$"
  local digits, name = line:match "^interval=(%S+) metric=(.*)"
  local interval = tonumber(digits)
  if line == CUT then
    builder:cut "this was exported from a profile that is cut off"
  elseif line == MAYBE_CUT then
    builder:cut("this was exported from a profile that may be cut off", "maybe")
  elseif heap then
    table.insert(builder.snapshots, { heap = heap })
  elseif interval and interval > 0 and interval < math.huge then
    for _, metric in ipairs(builder.metrics) do
      if metric.unit == "count" and text.printable(metric.name) == name then
        metric.interval = interval
      end
    end
  end
end

return notes
