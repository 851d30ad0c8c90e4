--- The rule for stopping, on simulated runs: 500 samples each, on a machine whose speed varies by 5%.

local pk = require "profkit"
local stopping = require "profkit.compare.stopping"

local SHARES = { 0.35, 0.2, 0.15, 0.1, 0.1, 0.05, 0.03, 0.02 }
local SAMPLES, NOISE, MOST_RUNS, TRIALS = 500, 0.05, 40, 100

local function normal()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end

--- `factor` is for f2, which has a fifth of the cost.
local function run(factor)
  local builder = pk.builder { metrics = { { name = "samples", kind = "sampled", period = 1 } } }
  local speed = math.exp(NOISE * normal())
  for f, share in ipairs(SHARES) do
    local mean = SAMPLES * share * speed * math.exp(NOISE * normal()) * (f == 2 and factor or 1)
    builder:stack({ "main", "f" .. f }, math.max(math.floor(mean + mean ^ 0.5 * normal() + 0.5), 0))
  end
  return assert(builder:finish())
end

--- In how many trials `counts` holds at the end, and the mean number of runs a side.
local function trials(factor, allowance, counts)
  math.randomseed(29)
  local count, runs = 0, 0
  for _ = 1, TRIALS do
    local base, new, diff = {}, {}, nil
    for round = 1, MOST_RUNS do
      base[round], new[round] = run(1), run(factor)
      if stopping.is_look(round) then
        diff = assert(pk.diff(base, new))
        if stopping.is_settled(diff, allowance) then
          break
        end
      end
    end
    count, runs = count + (counts(diff) and 1 or 0), runs + diff.runs.new
  end
  return count, runs / TRIALS
end

describe("the rule for stopping", function()
  it("looks at the runs less and less often", function()
    local looks = {}
    for runs = 1, 45 do
      looks[#looks + 1] = stopping.is_look(runs) and runs or nil
    end
    assert.same({ 5, 8, 12, 18, 27, 41 }, looks)
  end)

  it("lets a check of a command against itself fail in at most 5 of 100 trials", function()
    local failures, runs = trials(1, 2, function(diff)
      return diff:verdict(2).verdict == "failed"
    end)
    assert.is_true(failures <= 5, failures)
    assert.is_true(runs < 27, runs)
  end)

  it("lets a diff of a command against itself find a change in at most 5 #slow", function()
    local alarms = trials(1, nil, function(diff)
      return diff.total.status ~= "same" or diff:rows()[1].status ~= "same"
    end)
    assert.is_true(alarms <= 5, alarms)
  end)

  it("lets a check name a function that is a half slower in at least 90, and soon", function()
    local named, runs = trials(1.5, 2, function(diff)
      local outcome = diff:verdict(2)
      for _, reason in ipairs(outcome.verdict == "failed" and outcome.reasons or {}) do
        if reason.name == "f2" then
          return true
        end
      end
    end)
    assert.is_true(named >= 90, named)
    assert.is_true(runs < 15, runs)
  end)

  it("lets a diff name one that is faster #slow", function()
    local named = trials(1 / 1.5, nil, function(diff)
      return diff:rows()[1].name == "f2" and diff:rows()[1].status == "faster"
    end)
    assert.is_true(named >= 90, named)
  end)
end)
