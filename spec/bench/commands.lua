--- Whole commands on the large inputs, against `top`.

local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"

local dir <close> = helper.directory()

local function run(command, path)
  local words = command:gsub("FILE", path):gsub("OUT", dir.path .. "/out")
  local seconds, megabytes = measure.run(("%s %s >/dev/null"):format(helper.command(), words))
  return seconds, megabytes
end

local COMMANDS = {
  "top FILE",
  "summary FILE",
  "callers FILE --of =main",
  "calltree FILE",
  "tree FILE",
  "dot FILE",
  "flame FILE",
  "html FILE --no-call-graph",
  "folded FILE",
  "speedscope FILE",
  "pprof FILE",
  "callgrind FILE",
  "diff FILE FILE",
  "check FILE FILE --max-increase 1",
}
local INPUTS = { "big.folded", "big.callgrind", "big.pstats", "big.pb.gz" }

-- The target is 4 times top's time, or 0.6 s, and 3 times its memory, or 100 MB.
local list, top = {}, {}
for i, command in ipairs(COMMANDS) do
  list[i] = { command = command:match "%a+" }
  for _, name in ipairs(INPUTS) do
    local seconds, megabytes = run(command, (measure.input(name)))
    top[name] = top[name] or { seconds = seconds, megabytes = megabytes }
    local misses = seconds > math.max(4 * top[name].seconds, 0.6)
      or megabytes > math.max(3 * top[name].megabytes, 100)
    list[i][name] = ("%.1f s, %.0f MB%s"):format(seconds, megabytes, misses and " (missed)" or "")
  end
end
measure.print(list, { "command", table.unpack(INPUTS) })
