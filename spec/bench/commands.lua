--- Whole commands on the large inputs, against `top`. INPUT=NAME picks a column.

local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"

--- The median of three runs, each paired with `top`: the ratio of their times, and the peak memory.
local function against_top(command, path)
  local function line(words)
    return ("%s %s >/dev/null"):format(helper.command(), (words:gsub("FILE", path)))
  end
  return measure.against(line(command), line "top FILE", 3)
end

local COMMANDS = {
  "top FILE",
  "summary FILE",
  "callers FILE --of =main",
  "calltree FILE",
  "tree FILE",
  "lines FILE",
  "dot FILE",
  "flame FILE",
  "html FILE",
  "folded FILE",
  "speedscope FILE",
  "pprof FILE",
  "callgrind FILE",
  "diff FILE FILE",
  "check FILE FILE --max-increase 1",
}
local ALL_INPUTS = { "big.folded", "big.callgrind", "big.pstats", "big.pb.gz" }
local INPUTS = os.getenv "INPUT" and { os.getenv "INPUT" } or ALL_INPUTS
local HAS_LINES = { ["big.callgrind"] = true, ["big.pb.gz"] = true }

-- The target is 4 times top's time, or 0.6 s, and 3 times its memory, or 100 MB.
local list, top_megabytes = {}, {}
for i, command in ipairs(COMMANDS) do
  list[i] = { command = command:match "%a+" }
  for _, name in ipairs(INPUTS) do
    if list[i].command ~= "lines" or HAS_LINES[name] then
      local ratio, seconds, megabytes = against_top(command, (measure.input(name)))
      top_megabytes[name] = top_megabytes[name] or megabytes
      local time = i == 1 and ("%.2f s"):format(seconds) or ("%.1f"):format(ratio)
      list[i][name] = ("%s%s, %.0f MB%s"):format(
        time,
        ratio > 4 and seconds > 0.6 and "*" or "",
        megabytes,
        megabytes > math.max(3 * top_megabytes[name], 100) and "*" or ""
      )
    end
  end
end
measure.print(list, { "command", table.unpack(INPUTS) })
print "Times are ratios to top's. * marks a miss."
