--- Tells whether the mix of functions differs between two neighbouring stretches of a run.
---
--- It does if one function's total changes by a good margin, or if much self cost moves among many.
--- Either change must be far beyond the noise, which is what neighbouring buckets differ by.

local LEAST_CHANGE = 0.2 -- of one function's share
local LEAST_DISTANCE = 0.25 -- between two mixes of self costs, less what noise adds
local LEAST_Z = 5 -- standard errors; high, as every function is tried at every place

---Running sums over the buckets that have a cost, so that those of a stretch take one subtraction.
---@class profkit.Mix
---@field buckets integer[] those with a cost
---@field private all table<integer, number>
---@field private totals table<integer, number>[] by function
---@field private selves table<integer, number>[]
---@field private jitters table<integer, number>[] the variance of each total between neighbours
---@field private sample_cost number that of one independent sample, going by the noise
local Mix = {}
Mix.__index = Mix

---@param costs number[]
---@param buckets integer[]
---@return table<integer, number>
local function running_sum(costs, buckets)
  local sums = { [0] = 0.0 }
  for i, bucket in ipairs(buckets) do
    sums[i] = sums[i - 1] + math.max(costs[bucket], 0)
  end
  return sums
end

---@param costs number[]
---@param all number[]
---@param buckets integer[]
---@return table<integer, number>
local function running_jitter(costs, all, buckets)
  local sums = { [0] = 0.0 }
  for i, bucket in ipairs(buckets) do
    local before = buckets[i - 1] or bucket
    local step = costs[bucket] / all[bucket] - costs[before] / all[before]
    sums[i] = sums[i - 1] + step * step / (1 / all[bucket] + 1 / all[before])
  end
  return sums
end

---Pearson's test of the self costs in the buckets after `first` up to `cut`, and from there to `last`.
---@private
---@param first integer
---@param cut integer
---@param last integer
---@return number chi_squared in units of cost, not of samples
---@return integer degrees of freedom
---@return number distance from 0 for the same shares to 1 for no function in common
function Mix:compare_selves(first, cut, last)
  local left, right = self.all[cut] - self.all[first], self.all[last] - self.all[cut]
  local chi_squared, present, distance = 0, 0, 0
  for _, sums in ipairs(self.selves) do
    local before, after = sums[cut] - sums[first], sums[last] - sums[cut]
    if before + after > 0 then
      local change = before / left - after / right
      chi_squared = chi_squared + change * change / (before + after)
      present, distance =
        present + 1, distance + change * change / (before / left + after / right) / 2
    end
  end
  return chi_squared * left * right, math.max(present - 1, 0), distance
end

---@param totals profkit.CostOverTime with a series for each function's total
---@param selves profkit.CostOverTime the same for self costs
---@return profkit.Mix
function Mix.new(totals, selves)
  local mix = setmetatable({ buckets = {}, totals = {}, selves = {}, jitters = {} }, Mix)
  for bucket, cost in ipairs(totals.all) do
    if cost > 0 then
      table.insert(mix.buckets, bucket)
    end
  end
  mix.all = running_sum(totals.all, mix.buckets)
  for f, series in ipairs(totals.series) do
    mix.totals[f] = running_sum(series, mix.buckets)
    mix.jitters[f] = running_jitter(series, totals.all, mix.buckets)
  end
  for f, series in ipairs(selves.series) do
    mix.selves[f] = running_sum(series, mix.buckets)
  end
  local noise, degrees = 0, 0
  for cut = 1, #mix.buckets - 1 do
    local chi_squared, freedom = mix:compare_selves(cut - 1, cut, cut + 1)
    noise, degrees = noise + chi_squared, degrees + math.max(freedom, 1)
  end
  mix.sample_cost = noise / math.max(degrees, 1)
  return mix
end

---The log-likelihood of so many hits in so many tries, at their own rate.
---@param hits number
---@param tries number
---@return number
local function likelihood(hits, tries)
  local misses = tries - hits
  local of_hits = hits > 0 and hits * math.log(hits / tries) or 0
  return of_hits + (misses > 0 and misses * math.log(misses / tries) or 0)
end

---Compares the buckets after `first` up to `cut` with those from there up to `last`.
---@param first integer
---@param cut integer
---@param last integer
---@return number evidence for a cut there, in units of cost
---@return boolean differ
function Mix:compare(first, cut, last)
  local count = #self.buckets
  local left, right = self.all[cut] - self.all[first], self.all[last] - self.all[cut]
  local chi_squared, degrees, distance = self:compare_selves(first, cut, last)
  local excess = chi_squared - degrees * self.sample_cost
  local enough = (LEAST_Z * math.sqrt(2 * degrees) + LEAST_Z ^ 2) * self.sample_cost
  local noise = degrees * self.sample_cost * (1 / left + 1 / right) / 4
  local differ, strongest = distance - noise >= LEAST_DISTANCE and excess > enough, 0
  for f, sums in ipairs(self.totals) do
    local before, after = sums[cut] - sums[first], sums[last] - sums[cut]
    local change = math.abs(before / left - after / right)
    local squared = change * change / (1 / left + 1 / right)
    strongest = math.max(strongest, squared)
    if change >= LEAST_CHANGE and not differ then
      local jitter = self.jitters[f]
      local within = jitter[last] - jitter[cut + 1] + jitter[cut] - jitter[first + 1]
      local variance = math.max(within / math.max(last - first - 2, 1), jitter[count] / count)
      -- The z-test trusts a few samples of a rare function too much, and the G-test does not.
      local apart = likelihood(before, left) + likelihood(after, right)
      local g = 2 * (apart - likelihood(before + after, left + right))
      differ = squared >= LEAST_Z ^ 2 * variance and g >= LEAST_Z ^ 2 * self.sample_cost
    end
  end
  return math.max(4 * strongest, excess), differ -- a share's variance is at most a quarter
end

return Mix
