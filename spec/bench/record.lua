--- The recorder: how much it slows a program down, and how close it comes to the truth.
--- Times are CPU time, and leave out starting, naming and reporting.

local core = require "profkit.core"
local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"

local PAIRS = tonumber(os.getenv "PAIRS") or 7
local WORKLOADS = { "fib", "json", "coroutines", "churn" }
local LUA = helper.quote(helper.build .. "/lua")
local MODES = {
  { name = "trace", lua = LUA, rounds = 1, targets = { 4.5, 2.0, 2.7, 1.6 } },
  { name = "sample", lua = LUA, rounds = 1, targets = { 1.1, 1.1, 1.2, 1.1 } },
  { name = "alloc", lua = LUA, rounds = 1, targets = { 1.2, 1.2, 1.2, 1.2 } },
  { name = "agent", lua = "luajit", rounds = 3, targets = { 1.2, 1.2, 1.2, 1.2 } },
}

local function timed(action)
  local started = core.nanoseconds(true)
  action()
  return core.nanoseconds(true) - started
end

local function load_workload(name)
  local quiet = setmetatable({ print = function() end }, { __index = _G })
  return assert(loadfile(("spec/bench/lua/%s.lua"):format(name), "t", quiet))
end

local CORE = helper.shell("taskset -cp $$"):match "(%d+)%s*$"

local function start(lua, ...)
  local command = "taskset -c %s %s spec/bench/run_workload.lua %s"
  return assert(io.popen(command:format(CORE, lua, table.concat({ ... }, " "))))
end

--- A machine's speed varies by more than a sampler costs. So the plain and the recorded run share
--- one core at the same time, and the plain one has more rounds if it would end much sooner.
local function slowdown(workload, mode, target)
  local ratios = {}
  for i = 1, PAIRS do
    local plain <close> = start(mode.lua, workload, mode.rounds * math.floor(target + 0.5))
    local recorded <close> = start(mode.lua, workload, mode.rounds, mode.name)
    ratios[i] = assert(recorded:read "n") / assert(plain:read "n")
  end
  return measure.median(ratios)
end

local slowdowns = {}
for _, mode in ipairs(MODES) do
  local row = { mode = mode.name }
  for i, workload in ipairs(WORKLOADS) do
    local target = mode.targets[i]
    local ratio = slowdown(workload, mode, target)
    row[workload] = ("%.2f (%.1f)%s"):format(ratio, target, ratio > target and " MISSED" or "")
  end
  slowdowns[#slowdowns + 1] = row
end
print "Slowdown (target); that of the agent is on LuaJIT\n"
measure.print(slowdowns, { "mode", table.unpack(WORKLOADS) })

-- Three kinds of work, whose true shares are found by timing them with no recorder.
local function fib(n)
  if n < 2 then
    return n
  end
  return fib(n - 1) + fib(n - 2)
end

local function dense()
  fib(27)
end

local function loop()
  local sum = 0
  for i = 1, 2000000 do
    sum = sum + i % 7 * 3
  end
end

local haystack = ("a"):rep(2500)
local function long_call()
  haystack:find "a*b"
end

local PARTS = { { "dense", dense }, { "loop", loop }, { "long_call", long_call } }

---The shares in percent. Plain and recorded rounds alternate, so that both meet the same machine.
local function shares(options, rounds)
  local truth, found, true_sum, found_sum = {}, {}, 0, 0
  for _ = 1, rounds do
    for _, part in ipairs(PARTS) do
      local time = timed(part[2]) + timed(part[2])
      truth[part[1]], true_sum = (truth[part[1]] or 0) + time, true_sum + time
    end
    local profile = pk.record(function()
      for _, part in ipairs(PARTS) do
        part[2]()
        part[2]()
      end
    end, options)
    for _, row in ipairs(profile:functions()) do
      found[row.name] = (found[row.name] or 0) + row.total
    end
    found_sum = found_sum + profile.total
  end
  local row, worst = {}, 0
  for _, part in ipairs(PARTS) do
    local share, true_share = 100 * found[part[1]] / found_sum, 100 * truth[part[1]] / true_sum
    row[part[1]] = ("%.1f (%.1f)"):format(share, true_share)
    worst = math.max(worst, math.abs(share - true_share))
  end
  return row, worst
end

local accuracy = {}
for i, case in ipairs {
  { "trace", { mode = "trace" }, 10, 2 * PAIRS },
  { "sample", { mode = "sample" }, 3, 12 * PAIRS },
} do
  local row, worst = shares(case[2], case[4])
  row.mode = case[1]
  row.error = ("%.1f (%d)%s"):format(worst, case[3], worst > case[3] and " MISSED" or "")
  accuracy[i] = row
end
print "\nShares in percent (the truth), and the worst error in points (target)\n"
measure.print(accuracy, { "mode", "dense", "loop", "long_call", "error" })

-- Every round of this does the same work, and few of them meet the collector. So what a round takes
-- beyond the usual is the collector's, which needs no recorder to measure.
local ROUNDS, kept, times = 30000, {}, {}
for i = 1, ROUNDS do -- now, so that every run has the same heap
  times[i] = 0
end

local function round(number)
  local list = {}
  for i = 1, 8 do
    list = { list, i }
    for _ = 1, 150 do
    end
  end
  kept[number % 3000 + 1] = list
  return kept
end

local function excess_percent()
  local nanoseconds, reading = core.nanoseconds, math.huge
  for i = 1, ROUNDS do
    local started = nanoseconds(true)
    round(i)
    times[i] = nanoseconds(true) - started
  end
  for _ = 1, 100 do
    reading = math.min(reading, timed(os.time))
  end
  local usual, sum, extra = measure.median(times), 0, 0
  for _, time in ipairs(times) do
    sum, extra = sum + time - reading, extra + (time > 2 * usual and time - usual or 0)
  end
  return 100 * extra / sum
end

--- Interruptions count as excess too, so the run with the least is the nearest to the truth.
local function true_collector_share()
  local least = math.huge
  for run = 1, 4 do
    collectgarbage()
    local percent = excess_percent()
    least = run > 1 and math.min(least, percent) or least -- the first run fills `kept`
  end
  return least
end

local collector = {}
for _, kind in ipairs { "incremental", "generational" } do
  local before, truth, found = collectgarbage(kind), 0, { trace = 0, sample = 0 }
  for _ = 1, PAIRS do
    truth = truth + true_collector_share() / PAIRS
    for mode, runs in pairs { trace = 2, sample = 12 } do -- a run has only some ten samples
      for _ = 1, runs do
        collectgarbage()
        local profile = pk.record(function()
          for i = 1, ROUNDS do
            round(i)
          end
        end, { mode = mode })
        found[mode] = found[mode]
          + 100 * profile:focus("=(garbage collector)").total / profile.total / (runs * PAIRS)
      end
    end
  end
  collectgarbage(before)
  local row = { collector = kind, truth = ("%.1f"):format(truth) }
  for mode, share in pairs(found) do
    row[mode] = ("%.1f%s"):format(share, math.abs(share - truth) > 5 and " MISSED" or "")
  end
  collector[#collector + 1] = row
end
print "\nThe collector's share in percent, to be within 5 points of the truth\n"
measure.print(collector, { "collector", "truth", "trace", "sample" })

local totals = {}
for _, workload in ipairs { "json", "coroutines", "churn" } do
  -- Whether a string is new depends on when the collector last ran, so it is kept out of this.
  local function allocations(options)
    collectgarbage()
    collectgarbage "stop"
    local profile = pk.record(load_workload(workload), options)
    collectgarbage "restart"
    return profile
  end
  local exact, sampled =
    allocations { mode = "alloc", exact = true }, allocations { mode = "alloc" }
  local row, by_line, worst = { workload = workload }, {}, 0
  for _, metric in ipairs { "bytes", "objects" } do
    local off = 100 * (sampled:use(metric).total / exact:use(metric).total - 1)
    row[metric] = ("%+.2f%% (3%%)%s"):format(off, math.abs(off) > 3 and " MISSED" or "")
  end
  for profile, sign in pairs { [exact] = 1, [sampled] = -1 } do
    for sample in profile:samples() do
      local place = ("%s:%s"):format(sample.file or sample.fn.file, sample.line)
      by_line[place] = (by_line[place] or 0) + sign * 100 * sample.cost / profile.total
    end
  end
  for _, difference in pairs(by_line) do
    worst = math.max(worst, math.abs(difference))
  end
  row.worst_line = ("%.1f points"):format(worst)
  totals[#totals + 1] = row
end
print "\nSampled allocations against exact ones (target)\n"
measure.print(totals, { "workload", "bytes", "objects", "worst_line" })
