--- How much costs vary between runs, and whether a change stands out from that.
---
--- A cost of about c is predicted to have the variance `relative * (c * c + knee * c)`: the machine's
--- share grows with the square, and sampling's with the cost itself. Costs are compared on the scale
--- on which that is the same for all: the logarithm above the knee, and the square root below it.
--- docs/comparing.md has the rest of the method.

local statistics = require "profkit.compare.statistics"

local abs, max, min, sqrt = math.abs, math.max, math.min, math.sqrt

local PEERS = 15 -- the costliest functions, which show the machine's noise
local MOST_BORROWED = 10 -- degrees of freedom that a function gains from them
local LEAST_RELATIVE = 1e-12
-- With one run a side, `check` takes noise to be as large as it usually gets: these deviations,
-- and more for a timed function below this share of the total.
local USUAL = { total = 0.08, fn = 0.1, small = 0.05 }
local POWER = 0.8416 -- standard errors beyond the margin, at which a change is seen 4 times in 5

---@class profkit.Change
---@field base number the mean of the runs
---@field new number
---@field change number
---@field low? number the interval, where the noise is known
---@field high? number
---@field status "slower"|"faster"|"same"

---A series is a list of one cost in each run, the base ones first.
---@class profkit.Noise
---@field private base integer how many runs are base ones
---@field private count integer
---@field private freedom integer
---@field private period number of sampling, or 0
---@field private total_period number what a unit of the total adds to its variance, by sampling
---@field private is_assumed boolean
---@field private is_exact boolean
---@field private relative number
---@field private knee number
---@field private borrowed number
---@field private common number the relative variance that all functions share, as the total shows it
local Noise = {}
Noise.__index = Noise

---@param cost number
---@param knee number
---@return number
local function to_scale(cost, knee)
  local ratio = abs(cost / knee)
  local scaled = 2 * math.log(sqrt(ratio) + sqrt(ratio + 1))
  return cost < 0 and -scaled or scaled
end

---@param scaled number
---@param knee number
---@return number
local function from_scale(scaled, knee)
  local grown = math.exp(min(abs(scaled), 200) / 2)
  local cost = knee * ((grown - 1 / grown) / 2) ^ 2
  return scaled < 0 and -cost or cost
end

---@private
---@param series number[]
---@return number? variance within the sides, relative to their means; nothing if a mean is 0
---@return number inverse of the mean
function Noise:spread(series)
  local base, base_squares = statistics.mean(series, 1, self.base)
  local new, new_squares = statistics.mean(series, self.base + 1, self.count)
  if base == 0 or new == 0 then
    return nil, 0
  end
  return (base_squares / base ^ 2 + new_squares / new ^ 2) / self.freedom,
    ((self.base - 1) / abs(base) + (self.count - self.base - 1) / abs(new)) / self.freedom
end

---Predicts variances from medians, which one erratic function does not move.
---@private
---@param functions fun(): number[]? self costs, the largest first
---@param totals number[]
function Noise:fit(functions, totals)
  local variances, inverses, excess = {}, {}, {}
  local typical = statistics.median_variance(self.freedom)
  for series in functions do
    local variance, inverse = self:spread(series)
    if variance then
      variances[#variances + 1], inverses[#inverses + 1] = variance / typical, inverse
    end
  end
  for i = 1, min(#variances, PEERS) do
    excess[i] = variances[i] - self.period * inverses[i]
  end
  local variance, inverse = self:spread(totals)
  self.common = max((variance or 0) - self.period * inverse, 0)
  self.borrowed = max(min(#variances - 2, MOST_BORROWED), 0)
  self.relative = max(statistics.median(excess), LEAST_RELATIVE)
  for i = 1, #variances do
    excess[i] = (variances[i] - self.relative) / inverses[i]
  end
  local per_cost = max(self.period, #variances > PEERS and statistics.median(excess) or 0)
  self.knee = max(per_cost / self.relative, abs(totals[1] / 1e6), 1e-100)
end

---What is known of the noise before the runs are looked at.
---@class profkit.Sampling
---@field is_exact? boolean
---@field period? number the cost of one sample
---@field total_period? number the same, as far as it is chance how many samples the total has
---@field assumes_noise? boolean with one run a side, allow for the usual noise between runs

---@param totals number[]
---@param base_count integer
---@param sampling profkit.Sampling
---@param functions fun(): number[]? not called with one run a side
---@return profkit.Noise
function Noise.new(totals, base_count, sampling, functions)
  local period = sampling.period or 0
  local noise = setmetatable({
    base = base_count,
    count = #totals,
    freedom = #totals - 2,
    period = period,
    total_period = sampling.total_period or period,
    is_exact = sampling.is_exact,
    is_assumed = #totals == 2 and sampling.assumes_noise and not sampling.is_exact,
    relative = LEAST_RELATIVE,
    knee = period / LEAST_RELATIVE,
    borrowed = 0,
    common = 0,
  }, Noise)
  if noise.freedom > 0 then
    noise:fit(functions, totals)
  elseif noise.is_assumed then
    noise.relative = USUAL.fn ^ 2
    noise.knee = period > 0 and period / noise.relative or max(abs(totals[1] * USUAL.small), 1e-100)
  end
  return noise
end

local scaled = {}

---@private
---@param series number[]
---@param mean number its size over both sides
---@param is_total boolean? the total is steadier than any function, and borrows nothing from them
---@return number shift between the sides' means, on the scale
---@return number variance of one run, on the scale
---@return number freedom
function Noise:on_scale(series, mean, is_total)
  for run = 1, self.count do
    scaled[run] = to_scale(series[run], self.knee)
  end
  local base, base_squares = statistics.mean(scaled, 1, self.base)
  local new, new_squares = statistics.mean(scaled, self.base + 1, self.count)
  local sampling = (is_total and self.total_period or self.period) / (mean + self.knee)
  local freedom = self.freedom
  if self.is_assumed then
    local usual = is_total and USUAL.total or USUAL.fn
    local machine = usual ^ 2 * (self.period > 0 and mean / (mean + self.knee) or 1)
    return new - base, sampling + machine, math.huge
  elseif freedom == 0 then -- with nothing known of the machine, the total is given as much as a function
    return new - base, self.period / (mean + self.knee), math.huge
  end
  local own, borrowed = (base_squares + new_squares) / freedom, is_total and 0 or self.borrowed
  local shrunk = (borrowed * self.relative + freedom * own) / (borrowed + freedom)
  local variance = max(own, shrunk, sampling, 1e-300)
  -- One that is noisier than predicted can borrow less, and what all share is measured only once.
  local pooled = freedom + borrowed * self.relative / max(own, self.relative)
  local shared = min(self.common * mean / (mean + self.knee) / variance, 1)
  return new - base, variance, 1 / (shared ^ 2 / freedom + (1 - shared) ^ 2 / pooled)
end

---@param series number[]
---@return number base
---@return number new
---@return number change
---@return boolean varies
function Noise:means(series)
  local base, base_squares, new, new_squares = series[1], 0, series[2], 0
  if self.count > 2 then
    base, base_squares = statistics.mean(series, 1, self.base)
    new, new_squares = statistics.mean(series, self.base + 1, self.count)
  end
  local change = new - base
  if
    change ~= 0
    and math.type(change) == "float"
    and abs(change) <= (abs(base * 1.0) + abs(new * 1.0)) * 1e-12
  then
    change = 0
  end
  return base, new, change == 0 and 0 or change, base_squares + new_squares > 0
end

---@private
---@param varies boolean
---@return boolean
function Noise:is_absent(varies)
  return self.period == 0
    and not varies
    and (self.is_exact or self.freedom == 0 and not self.is_assumed)
end

---@param series number[]
---@param chance number of a false alarm
---@param is_total boolean?
---@return profkit.Change
function Noise:estimate(series, chance, is_total)
  local base, new, change, varies = self:means(series)
  local low, high
  if not self:is_absent(varies) then
    local knee = self.knee
    local shift, variance, freedom = self:on_scale(series, abs(base / 2) + abs(new / 2), is_total)
    local margin = statistics.critical(chance, freedom)
      * sqrt(variance * (1 / self.base + 1 / (self.count - self.base)))
    -- Where runs differ widely the mean on the scale is not that of the costs. Both are covered.
    local from, to = to_scale(base, knee), to_scale(new, knee)
    low = min(from_scale(min(from + shift, to) - margin, knee) - base, change)
    high = max(from_scale(max(from + shift, to) + margin, knee) - base, change)
    if base >= 0 and new >= 0 then
      low = max(low, -base)
    end
  elseif self.is_exact then
    low, high = change, change
  end
  local status = "same"
  if change > 0 and (low or change) > 0 then
    status = "slower"
  elseif change < 0 and (high or change) < 0 then
    status = "faster"
  end
  return { base = base, new = new, change = change, low = low, high = high, status = status }
end

---The smallest rise that these runs would show 4 times in 5.
---@param totals number[]
---@param chance number
---@return number
function Noise:smallest_rise(totals, chance)
  local base, new, _, varies = self:means(totals)
  if self:is_absent(varies) then
    return 0
  end
  local _, variance, freedom = self:on_scale(totals, abs(base / 2) + abs(new / 2), true)
  local reach = (statistics.critical(chance, freedom) + POWER)
    * sqrt(variance * (1 / self.base + 1 / (self.count - self.base)))
  return from_scale(to_scale(base, self.knee) + reach, self.knee) - base
end

---About how many runs a side would show a change of this size 4 times in 5, if it is real.
---@param series number[]
---@param chance number
---@param change number
---@param is_total boolean?
---@return integer
function Noise:runs_needed(series, chance, change, is_total)
  local base, new = self:means(series)
  local _, variance, freedom = self:on_scale(series, abs(base / 2) + abs(new / 2), is_total)
  local shift = to_scale(base + change, self.knee) - to_scale(base, self.knee)
  local runs = max(self.base, self.count - self.base) + 1
  while runs < 10000 do
    local critical = statistics.critical(chance, freedom + 2 * runs - self.count)
    if (critical + POWER) * sqrt(2 * variance / runs) <= shift then
      break
    end
    runs = runs + max(runs // 10, 1)
  end
  return runs
end

return Noise
