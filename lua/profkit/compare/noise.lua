--- How much costs vary between runs, and whether a change stands out from that.
---
--- A cost of about c is predicted to have the variance `relative * (c * c + knee * c)`: the machine's
--- share grows with the square, and sampling's with the cost itself. Costs are compared on the scale
--- on which that is the same for all: the logarithm above the knee, and the square root below it.
--- That scale is `2 * asinh(sqrt(c / knee))`. `relative` is the median over the peers, and
--- `relative * knee` is the period, or the median over the 1,000 costliest functions if that is more.
---
--- A function's variance, pooled over the groups, is never below the measured one or that of sampling.
--- Its degrees of freedom follow Satterthwaite's formula. The interval is Student's, turned back into
--- cost, so it reaches further up than down. The total is tested on its own variance.

local statistics = require "profkit.compare.statistics"

local abs, max, min, sqrt = math.abs, math.max, math.min, math.sqrt

local PEERS = 15 -- the costliest functions, which show the machine's noise
local MOST_BORROWED = 10 -- degrees of freedom that their noise adds to one function's
local LEAST_RELATIVE = 1e-12
-- With one run a side, `check` assumes these standard deviations for the total and for a function.
-- A function that was timed, not sampled, and has less than the share `small`, is given more.
local USUAL = { total = 0.08, fn = 0.1, small = 0.05 }
local POWER = 0.8416 -- standard errors beyond the margin, at which a change is seen 4 times in 5

---@class profkit.Change
---@field base number the mean of the runs
---@field new number
---@field change number
---@field low? number the interval, where the noise is known
---@field high? number
---@field status "slower"|"faster"|"same"

---A series is a list of one cost in each run, group after group. Methods that speak of a base and a
---new side need exactly two groups.
---@class profkit.Noise
---@field private ends integer[] the last run of each group: a side of a comparison, or a version
---@field private base integer how many runs the first group has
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
local Noise = {
  USUAL = USUAL,
  PEERS = PEERS,
  MOST_FITTED = 1000, -- functions from which the noise is predicted
}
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
---@return number? variance within the groups, relative to their means; nothing if a mean is 0
---@return number inverse of the mean
function Noise:spread(series)
  local variance, inverse, first = 0, 0, 1
  for _, last in ipairs(self.ends) do
    local mean, squares = statistics.mean(series, first, last)
    if mean == 0 then
      return nil, 0
    end
    variance, inverse = variance + squares / mean ^ 2, inverse + (last - first) / abs(mean)
    first = last + 1
  end
  return variance / self.freedom, inverse / self.freedom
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
  self.borrowed = Noise.borrowed_from(#variances)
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
---@field total_period? number the period for the total: smaller, if its number of samples is not random
---@field assumes_noise? boolean with one run a side, allow for the usual noise between runs

---@param totals number[]
---@param ends integer[] the last run of each group
---@param sampling profkit.Sampling
---@param functions fun(): number[]? not called with one run a side
---@return profkit.Noise
function Noise.new(totals, ends, sampling, functions)
  local period = sampling.period or 0
  local noise = setmetatable({
    ends = ends,
    base = ends[1],
    count = #totals,
    freedom = #totals - #ends,
    period = period,
    total_period = sampling.total_period or period,
    is_exact = sampling.is_exact,
    is_assumed = #totals == #ends and sampling.assumes_noise and not sampling.is_exact,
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

---Averages a function's own variance with the one that its peers predict, but never lowers it. A
---function that is noisier than predicted gains fewer degrees of freedom from them.
---@param own number
---@param freedom number of `own`
---@param predicted number
---@param borrowed number degrees of freedom that the prediction counts for
---@return number variance
---@return number freedom
function Noise.pooled(own, freedom, predicted, borrowed)
  local average = (borrowed * predicted + freedom * own) / (borrowed + freedom)
  return max(own, average), freedom + borrowed * predicted / max(own, predicted)
end

---How many degrees of freedom a prediction from so many functions counts for.
---@param count integer
---@return integer
function Noise.borrowed_from(count)
  return max(min(count - 2, MOST_BORROWED), 0)
end

local scaled, two_levels = {}, {}

---The mean of each group on the scale, and how much one run varies about it.
---@param series number[]
---@param mean number its size over all groups
---@param is_total boolean? the total is steadier than any function, so their noise is not applied to it
---@param levels number[] is filled with the means
---@return number variance of one run, on the scale
---@return number freedom
---@return number sampling the part of a variance that sampling alone explains
function Noise:levels(series, mean, is_total, levels)
  for run = 1, self.count do
    scaled[run] = to_scale(series[run], self.knee)
  end
  local squares, first = 0, 1
  for group, last in ipairs(self.ends) do
    local level, own = statistics.mean(scaled, first, last)
    levels[group], squares, first = level, squares + own, last + 1
  end
  local sampling = (is_total and self.total_period or self.period) / (mean + self.knee)
  local freedom = self.freedom
  if self.is_assumed then
    local usual = is_total and USUAL.total or USUAL.fn
    local machine = usual ^ 2 * (self.period > 0 and mean / (mean + self.knee) or 1)
    return sampling + machine, math.huge, sampling
  elseif freedom == 0 then -- the machine's noise is unknown, so even the total gets the full period
    return self.period / (mean + self.knee), math.huge, sampling
  end
  local borrowed = is_total and 0 or self.borrowed
  local variance, pooled = Noise.pooled(squares / freedom, freedom, self.relative, borrowed)
  variance = max(variance, sampling, 1e-300)
  -- Each run measures the noise that all functions share only once, so that part gains no freedom.
  local shared = min(self.common * mean / (mean + self.knee) / variance, 1)
  return variance, 1 / (shared ^ 2 / freedom + (1 - shared) ^ 2 / pooled), sampling
end

---@private
---@param series number[]
---@param mean number its size over both sides
---@param is_total boolean?
---@return number shift between the sides' means, on the scale
---@return number variance of one run, on the scale
---@return number freedom
function Noise:on_scale(series, mean, is_total)
  local variance, freedom = self:levels(series, mean, is_total, two_levels)
  return two_levels[2] - two_levels[1], variance, freedom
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

---Whether there is no noise to allow for, so that every difference counts.
---@param varies boolean the runs of some group differ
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
    -- Where runs differ widely, the mean of the scaled costs is not the scaled mean cost. The
    -- interval is widened to hold both.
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
