--- Warns of what a recording lacks.

local KINDS = require((...):match "^.*%." .. "kinds")
local pk = require "profkit"

---@param tallies profkit.jfr.Tally[]
---@param field string
---@return string? # such as `3 of 90 jdk.ExecutionSample, 1 of 2 jdk.ThreadPark`
local function list_counts(tallies, field)
  local parts = {}
  for _, tally in ipairs(tallies) do
    if tally[field] > 0 then
      local part, whole = pk.units.count(tally[field]), pk.units.count(tally.count)
      parts[#parts + 1] = ("%s of %s %s"):format(part, whole, pk.text.printable(tally.name))
    end
  end
  if #parts > 3 then
    return table.concat(parts, ", ", 1, 3) .. ", and others"
  end
  return parts[1] and table.concat(parts, ", ")
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param tallies profkit.jfr.Tally[]
---@param lost table<string, number> by the event that told of it
return function(input, builder, tallies, lost)
  local function warn(message)
    builder:warn(input.name .. ": " .. message)
  end
  local truncated, unresolved =
    list_counts(tallies, "truncated"), list_counts(tallies, "unresolved")
  if truncated then
    local message = "the outermost frames are missing in %s, which are under [truncated]"
    local advice =
      "record with -XX:FlightRecorderOptions:stackdepth=2048, or a larger jstackdepth for async-profiler"
    warn(input:_with_advice(message:format(truncated), advice))
  end
  if unresolved then
    warn("the file lacks the stacks of " .. unresolved)
  end
  for _, name in ipairs { "jdk.CPUTimeSamplesLost", "jdk.DataLoss" } do
    if (lost[name] or 0) > 0 then
      warn(("the JVM lost %s %s"):format(pk.units.count(lost[name]), KINDS[name].lost))
    end
  end
end
