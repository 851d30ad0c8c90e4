--- What keeping time costs a load, and how long a range of a million samples takes.

local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"

local SAMPLES, STACKS = 1000000, 100000

--- As `perf script` prints them: so many distinct stacks, 6 to 25 deep, on eight threads.
local function write_samples(path)
  local file <close> = assert(io.open(path, "w"))
  local stacks = { "\t1000 main+0x10 (/srv/app)\n" }
  math.randomseed(1)
  for i = 2, STACKS do
    local frame = ("\t%x f%d+0x10 (/srv/app)\n"):format(i, math.random(20000))
    stacks[i] = frame .. stacks[i <= 6 and i - 1 or math.random(math.max(5, i // 20), i - 1)]
  end
  for i = 1, SAMPLES do
    local stack = math.floor(STACKS ^ math.random())
    local header = "pool-%d %d %.6f: %d cycles:\n"
    file:write(
      header:format(stack % 8, 100 + stack % 8, 5000 + i / 4000, math.random(500000, 700000))
    )
    file:write(stacks[stack], "\n")
  end
end

local function median_seconds(action)
  local seconds = {}
  for i = 1, 5 do
    collectgarbage()
    local start = os.clock()
    action()
    seconds[i] = os.clock() - start
  end
  return measure.median(seconds)
end

local dir <close> = helper.directory()
local path, profiles, seconds = dir:file "million.perf", {}, {}
write_samples(path)
for _, keeps_time in ipairs { false, true } do
  seconds[keeps_time] = median_seconds(function()
    profiles[keeps_time] =
      assert(pk.load(path, { needs = { "lines", keeps_time and "time" or nil } }))
  end)
end
local timed = profiles[true]
local range = median_seconds(function()
  assert(timed:between("25%..75%").total < timed.total)
end)
measure.print({
  { figure = "load with time / without", measured = seconds[true] / seconds[false], target = 1.25 },
  {
    figure = "more bytes a sample",
    measured = (timed:sizes().bytes - profiles[false]:sizes().bytes) / SAMPLES,
    target = 12,
  },
  { figure = "between, ms", measured = range * 1000, target = 100 },
}, { "figure", "measured", "target" })
