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

local function runs(count, growth)
  local list, harmonic = {}, 0
  for f = 1, FUNCTIONS do
    harmonic = harmonic + 1 / f
  end
  for i = 1, count do
    local b, speed =
      pk.builder { metrics = { { name = "samples", kind = "sampled", period = 1 } } },
      math.exp(NOISE * normal())
    for f = 1, FUNCTIONS do
      local mean = SAMPLES / harmonic / f * (f == GROWING and 1 + growth or 1)
      b:stack({ "main", "f" .. f }, poisson(mean * speed * math.exp(NOISE * normal())))
    end
    list[i] = assert(b:finish())
  end
  return list
end

--- The share of trials in which `check --max-increase 2` fails, when one function grows by `growth`.
return function(settings)
  math.randomseed(2024)
  local failures = 0
  for _ = 1, settings.trials do
    local passed = pk.check {
      base = runs(settings.runs, 0),
      new = runs(settings.runs, settings.growth),
      max_increase = 2,
    }
    failures = failures + (passed and 0 or 1)
  end
  return failures / settings.trials
end
