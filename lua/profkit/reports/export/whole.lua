--- Whole numbers for a format that has no fractions. Times go to nanoseconds. What is left is
--- rounded as one running sum through the functions, so no function is out by 1, nor is the total.

local pk = require "profkit"

---@class profkit.WholeMetric
---@field unit string
---@field factor number from the metric's own unit
---@field round? fun(fn: profkit.Function, cost: number): integer for each of its costs, if some are fractions

local MOST = 2 ^ 62

---@param profile profkit.Profile
---@return profkit.Function[] functions those with a fractional cost, in order
---@return table<profkit.Function, number>[] sums of those costs, by metric; none if it has none
---@return number[] sizes of the whole, by metric
local function survey(profile)
  local functions, listed, sums, sizes = {}, {}, {}, {}
  for sample in profile:samples { costs = true } do
    local costs, fn = sample.costs, sample.fn
    ---@cast costs number[]
    for index = 1, #costs do
      local cost = costs[index]
      sizes[index] = (sizes[index] or 0.0) + (cost < 0 and -1.0 * cost or cost)
      if math.type(cost) == "float" then
        functions[#functions + 1], listed[fn] = not listed[fn] and fn or nil, true
        sums[index] = sums[index] or {}
        sums[index][fn] = (sums[index][fn] or 0) + cost
      end
    end
  end
  return functions, sums, sizes
end

---@param functions profkit.Function[]
---@param sums table<profkit.Function, number>
---@param factor number
---@return fun(fn: profkit.Function, cost: number): integer
local function rounding(functions, sums, factor)
  local owed, running = {}, 0.5
  for _, fn in ipairs(functions) do
    owed[fn], running = running, (running + (sums[fn] or 0) * factor) % 1
  end
  return function(fn, cost)
    if math.type(cost) == "integer" then
      return cost * factor --[[@as integer]]
    end
    local due = cost * factor + owed[fn]
    owed[fn] = due % 1
    return math.floor(due)
  end
end

---@param profile profkit.Profile
---@return profkit.WholeMetric[]
return function(profile)
  local functions, sums, sizes = survey(profile)
  local metrics = {}
  for index, metric in ipairs(profile.metrics) do
    local factor = sums[index] and pk.units.factor(metric.unit, "ns") or 1
    factor = sums[index] and sizes[index] * factor < MOST and factor or 1
    local round = sums[index] and rounding(functions, sums[index], factor)
    if round and sizes[index] >= MOST then
      function round()
        error(("the costs of %s do not fit in 64 bits"):format(pk.text.quote(metric.name)), 0)
      end
    end
    metrics[index] = { unit = factor ~= 1 and "ns" or metric.unit, factor = factor, round = round }
  end
  return metrics
end
