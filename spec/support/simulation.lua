--- Simulates sampled runs of a program of 40 functions with Zipf-like costs, 1,000 samples a run.
--- The machine's speed varies by 5% between runs, and each function by another 5%.

local pk = require "profkit"

local FUNCTIONS, SAMPLES, NOISE = 40, 1000, 0.05
local GROWING = 2 -- it takes 11.7% of the time

local function normal()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end

local function poisson(mean)
  local count, elapsed = -1, 0
  while elapsed < mean do
    count, elapsed = count + 1, elapsed - math.log(1 - math.random())
  end
  return count
end

--- `growth` is of one function, or of all with `is_whole`. The first run of a side that `is_disturbed`
--- is three times slower.
local function runs(count, growth, is_whole, is_disturbed)
  local list, harmonic = {}, 0
  for f = 1, FUNCTIONS do
    harmonic = harmonic + 1 / f
  end
  for i = 1, count do
    local b, speed =
      pk.builder { metrics = { { name = "samples", kind = "sampled", period = 1 } } },
      math.exp(NOISE * normal()) * (is_disturbed and i == 1 and 3 or 1)
    for f = 1, FUNCTIONS do
      local mean = SAMPLES / harmonic / f * ((is_whole or f == GROWING) and 1 + growth or 1)
      b:stack({ "main", "f" .. f }, poisson(mean * speed * math.exp(NOISE * normal())))
    end
    list[i] = assert(b:finish())
  end
  return list
end

--- The shares of trials in which `check --max-increase 2` fails, and is inconclusive, when one function
--- (or the `whole`) grows by `growth`. `outlier` names a side with a disturbed run.
return function(settings)
  math.randomseed(2024)
  local failures, doubts = 0, 0
  for _ = 1, settings.trials do
    local passed, _, _, outcome = pk.check {
      base = runs(settings.runs, 0, false, settings.outlier == "base"),
      new = runs(settings.runs, settings.growth, settings.whole, settings.outlier == "new"),
      max_increase = 2,
    }
    failures = failures + (passed and 0 or 1)
    doubts = doubts + (outcome.verdict == "inconclusive" and 1 or 0)
  end
  return failures / settings.trials, doubts / settings.trials
end
