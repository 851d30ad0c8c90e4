--- Sets aside the runs that something else on the machine disturbed.

local Costs = require "profkit.compare.costs"
local statistics = require "profkit.compare.statistics"
local util = require "profkit.base.util"

local LEAST_FACTOR = 1.5 -- between a run's total and the median of its side
local DEVIATIONS = 5 * 1.4826 -- five standard deviations, in median absolute deviations
local EXPLAINED = 0.8 -- of a run's excess
local LEAST_REST = 0.05 -- of a run must lie outside a function, or there is no rest to compare

---@class profkit.Outlier
---@field side "base"|"new"
---@field run integer its place on that side
---@field source? string
---@field factor number its total over the median of its side
---@field explained_by? string for a slow new run, the one function that made it so

---A run is an outlier if it is far from its side's median, both outright and for the spread of all
---the runs. If over a third of a side are that far, that is how the program behaves.
---@param totals number[] the base ones first
---@param base_count integer
---@return table<integer, number> factors by run: an outlier's total over its side's median
local function find(totals, base_count)
  local sides = { { 1, base_count }, { base_count + 1, #totals } }
  local factors, distances, found = {}, {}, {}
  for _, side in ipairs(sides) do
    local first, last = side[1], side[2]
    local median = statistics.median(table.move(totals, first, last, 1, {}))
    if last - first >= 2 and median > 0 then
      local own = {}
      for run = first, last do
        factors[run] = math.max(totals[run] / median, 0)
        own[#own + 1] = math.abs(math.log(factors[run]))
      end
      table.sort(own)
      -- With an odd number of runs, one is the median, and its distance of 0 is left out.
      table.move(own, 1 + #own % 2, #own, #distances + 1, distances)
    end
  end
  table.sort(distances)
  local spread = distances[(#distances + 1) // 2] or 0
  local limit = math.max(math.log(LEAST_FACTOR), DEVIATIONS * spread)
  for _, side in ipairs(sides) do
    local far = {}
    for run = side[1], side[2] do
      if factors[run] and math.abs(math.log(factors[run])) > limit then
        far[#far + 1] = run
      end
    end
    for _, run in ipairs(#far <= (side[2] - side[1] + 1) // 3 and far or {}) do
      found[run] = factors[run]
    end
  end
  return found
end

---A busy machine slows everything. Where one function accounts for a slow run, and the rest of the
---program took much its usual time, the program itself is sometimes slow.
---@param costs profkit.Costs of the usual runs, as its base, and the slow one
---@return string? name of the deepest such function
local function culprit_of(costs)
  local totals, culprit, least, series = costs.totals, nil, math.huge, nil
  local usual, slow = statistics.mean(totals, 1, costs.base), totals[#totals]
  local function explains(figures, least_rest)
    local own_usual, own_slow = statistics.mean(figures, 1, costs.base), figures[#figures]
    local rest = usual - own_usual
    return own_slow - own_usual >= EXPLAINED * (slow - usual)
      and rest >= least_rest * usual
      and slow - own_slow <= rest * math.sqrt(slow / usual) + usual * 1e-9
  end
  for number = 1, costs.count do
    series = costs:series(number, series)
    local size = series.total[#totals]
    if explains(series.self, 0) then
      return costs:name(number)
    elseif series.has_total and size < least and explains(series.total, LEAST_REST) then
      culprit, least = costs:name(number), size
    end
  end
  return culprit
end

---@param all profkit.Profile[] the base ones first
---@param conversions number[] that bring them to one unit
---@param base_count integer
---@return profkit.Profile[] runs those that are kept
---@return number[] factors their conversions
---@return profkit.Outlier[] outliers
---@return integer base_count of those that are kept
return function(all, conversions, base_count)
  local totals = {}
  for run, profile in ipairs(all) do
    totals[run] = profile.total * 1.0 * conversions[run]
  end
  local far, runs, factors, kept_base = find(totals, base_count), {}, {}, 0
  for run, profile in ipairs(all) do
    if not far[run] then
      runs[#runs + 1], factors[#factors + 1] = profile, conversions[run]
      kept_base = run <= base_count and #runs or kept_base
    end
  end
  ---The costs of the new runs that are kept, as a base, and those of one more run.
  local function beside_usual(run)
    local function with(kept, last)
      return util.joined(table.move(kept, kept_base + 1, #kept, 1, {}), { last })
    end
    return Costs.new(with(runs, all[run]), #runs - kept_base, with(factors, conversions[run]))
  end
  local outliers = {}
  for run, profile in ipairs(all) do
    local is_new = run > base_count
    outliers[#outliers + 1] = far[run]
      and {
        side = is_new and "new" or "base",
        run = is_new and run - base_count or run,
        source = profile.source,
        factor = far[run],
        explained_by = is_new and far[run] > 1 and culprit_of(beside_usual(run)) or nil,
      }
  end
  return runs, factors, outliers, kept_base
end
