--- What the benchmarks share: the large inputs, and timing against a yardstick.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

local measure = {}

local PAIRS = 5

local function median(list)
  table.sort(list)
  return list[(#list + 1) // 2]
end

--- The path of a large input, and its entry in totals.json. Inputs are made on first use, in
--- $BENCH_DIR or build/bench; those of another scale, in a directory beside that.
function measure.input(name, scale)
  local directory = (os.getenv "BENCH_DIR" or "build/bench") .. (scale and "-x" .. scale or "")
  if not pk.system.inspect(directory .. "/" .. name) then
    io.stderr:write("Writing the large inputs to ", directory, "\n")
    assert(
      os.execute(
        ("python3 spec/bench/make-inputs.py %s --scale %s >&2"):format(
          helper.quote(directory),
          scale or 1
        )
      )
    )
  end
  return directory .. "/" .. name, cjson.decode(helper.read(directory .. "/totals.json"))[name]
end

--- Runs a shell command once: its wall time in seconds, peak memory in MB, and output.
function measure.run(command, worst_status)
  local started = pk.system.now()
  local output, said, status = helper.shell("/usr/bin/time -f '\\n%M' " .. command)
  local seconds = pk.system.now() - started
  assert(status <= (worst_status or 0), ("%s failed: %s"):format(command, said))
  return seconds, tonumber(said:match "(%d+)%s*$") * 1024 / 1e6, output
end

--- Runs a command and a yardstick in alternation: the median ratio of their times, then the
--- command's median seconds, peak memory in MB, and output.
function measure.against(command, yardstick, pairs)
  local ratios, times, peak, output = {}, {}, 0, nil
  for i = 1, pairs or PAIRS do
    local base = measure.run(yardstick)
    local seconds, megabytes
    seconds, megabytes, output = measure.run(command)
    ratios[i], times[i], peak = seconds / base, seconds, math.max(peak, megabytes)
  end
  return median(ratios), median(times), peak, output
end

--- The median wall time of a function, in seconds.
function measure.seconds(action, runs)
  local times = {}
  for i = 1, runs or PAIRS do
    collectgarbage()
    local started = pk.system.now()
    action()
    times[i] = pk.system.now() - started
  end
  return median(times)
end

function measure.is_installed(program)
  return select(3, helper.shell("command -v " .. program)) == 0
end

--- Prints records as a table with these columns.
function measure.print(list, columns)
  io.write(pk.rows(list, { columns = columns }):render())
end

return measure
