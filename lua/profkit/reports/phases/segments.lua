--- Splits a run where its mix of functions changes.
---
--- Every bucket of time starts as a segment. The two neighbours that are most alike are joined,
--- again and again, until all neighbours differ: some function's share changes between them by a
--- good margin, and by far more than it does from one bucket to the next.

local LEAST_CHANGE = 0.2 -- of a function's share
local LEAST_Z = 5 -- standard errors; high, as every function is tried at every place
local LEAST_LENGTH = 0.02 -- of the buckets that have a cost

---Sums up to each bucket that has a cost, so that those of a segment take one subtraction.
---@class profkit.PhaseSums
---@field buckets integer[] those with a cost
---@field sample_cost number that of one independent sample, going by the jitter of all functions
---@field weight table<integer, number>
---@field costs table<integer, number>[] by function
---@field jitter table<integer, number>[] by function: the variance shown by neighbouring buckets
local Sums = {}
Sums.__index = Sums

---@param costs profkit.CostOverTime
---@return profkit.PhaseSums
local function sums_of(costs)
  local sums = setmetatable({ buckets = {}, weight = { [0] = 0.0 }, costs = {}, jitter = {} }, Sums)
  local buckets, all = sums.buckets, costs.all
  for bucket, cost in ipairs(all) do
    if cost > 0 then
      table.insert(buckets, bucket)
      sums.weight[#buckets] = sums.weight[#buckets - 1] + cost
    end
  end
  local all_jitter, all_spread = 0, 0
  for f, series in ipairs(costs.series) do
    local own, jitter = { [0] = 0.0 }, { [0] = 0.0 }
    for i, bucket in ipairs(buckets) do
      local before = buckets[i - 1] or bucket
      local step = series[bucket] / all[bucket] - series[before] / all[before]
      own[i] = own[i - 1] + series[bucket]
      jitter[i] = jitter[i - 1] + step * step / (1 / all[bucket] + 1 / all[before])
    end
    sums.costs[f], sums.jitter[f] = own, jitter
    local share = own[#buckets] / sums.weight[#buckets]
    all_jitter, all_spread =
      all_jitter + jitter[#buckets], all_spread + share * (1 - share) * #buckets
  end
  sums.sample_cost = all_spread > 0 and all_jitter / all_spread or 0
  return sums
end

---The log-likelihood of so many hits in so many tries, at their own rate.
---@param hits number
---@param tries number
---@return number
local function likelihood(hits, tries)
  local misses = tries - hits
  return (hits > 0 and hits * math.log(hits / tries) or 0)
    + (misses > 0 and misses * math.log(misses / tries) or 0)
end

---Compares the buckets after `first` up to `cut` with those from there up to `last`.
---@param first integer
---@param cut integer
---@param last integer
---@return number gain how much a cut there explains, of the function that it explains best
---@return boolean differ
function Sums:compare(first, cut, last)
  local count, weight = #self.buckets, self.weight
  local left, right = weight[cut] - weight[first], weight[last] - weight[cut]
  local precision, gain, differ = 1 / (1 / left + 1 / right), 0, false
  for f, own in ipairs(self.costs) do
    local before, after = own[cut] - own[first], own[last] - own[cut]
    local change = math.abs(before / left - after / right)
    gain = math.max(gain, change * change * precision)
    if change >= LEAST_CHANGE and not differ then
      local jitter = self.jitter[f]
      local within = jitter[last] - jitter[cut + 1] + jitter[cut] - jitter[first + 1]
      local variance = math.max(within / math.max(last - first - 2, 1), jitter[count] / count)
      -- The z-test trusts a few samples of a rare function too much, and the G-test does not.
      local g = 2
        * (
          likelihood(before, left)
          + likelihood(after, right)
          - likelihood(before + after, left + right)
        )
      differ = change * change * precision >= LEAST_Z ^ 2 * variance
        and g >= LEAST_Z ^ 2 * self.sample_cost
    end
  end
  return gain, differ and math.min(cut - first, last - cut) >= math.max(count * LEAST_LENGTH, 2)
end

---Removes the cuts between segments that do not differ, and then the weakest beyond `most`.
---@param cuts integer[] from 0 to the number of buckets
---@param most integer segments
function Sums:join(cuts, most)
  local gains, differ = {}, {}
  local function judge(i)
    if cuts[i - 1] and cuts[i + 1] then
      gains[cuts[i]], differ[cuts[i]] = self:compare(cuts[i - 1], cuts[i], cuts[i + 1])
    end
  end
  local function weakest(among_all)
    local found
    for i = 2, #cuts - 1 do
      local may_go = among_all or not differ[cuts[i]]
      if may_go and (not found or gains[cuts[i]] < gains[cuts[found]]) then
        found = i
      end
    end
    return found
  end
  for i = 2, #cuts - 1 do
    judge(i)
  end
  repeat
    local i = weakest(false) or #cuts - 1 > most and weakest(true)
    if i then
      table.remove(cuts, i)
      judge(i - 1)
      judge(i)
    end
  until not i
end

---Moves each cut to the best place between its neighbours: early joins are made on little evidence.
---@param cuts integer[]
function Sums:refine(cuts)
  for i = 2, #cuts - 1 do
    local best = 0
    for cut = cuts[i - 1] + 1, cuts[i + 1] - 1 do
      local gain = self:compare(cuts[i - 1], cut, cuts[i + 1])
      if gain > best then
        best, cuts[i] = gain, cut
      end
    end
  end
end

---@param costs profkit.CostOverTime with a series for each function's total
---@param most integer phases
---@return integer[] starts the first bucket of each phase
return function(costs, most)
  local sums, cuts, starts = sums_of(costs), {}, { 1 }
  for i = 0, #sums.buckets do
    cuts[i + 1] = i
  end
  sums:join(cuts, most)
  sums:refine(cuts)
  sums:join(cuts, most)
  for i = 2, #cuts - 1 do
    starts[i] = sums.buckets[cuts[i] + 1]
  end
  return starts
end
