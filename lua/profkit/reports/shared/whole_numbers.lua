--- Whole numbers for a format that has no fractions. Times go to nanoseconds. What is left is
--- rounded as one running sum through the functions, so no function is out by 1, nor is the total.

local pk = require "profkit"

---@class profkit.WholeMetric
---@field unit string
---@field factor number from the metric's own unit
---@field round? fun(fn: profkit.Function, cost: number): integer for each of its costs, if some are fractions

local MAX_TOTAL = 2 ^ 62

---@param profile profkit.Profile
---@return profkit.Function[] functions those with a fractional cost, in order
---@return table<profkit.Function, number> sums of those costs
---@return number size of all costs, gains and losses alike
local function find_fractions(profile)
  local functions, sums, size = {}, {}, 0
  for sample in profile:samples { reuse = true } do
    local cost, fn = sample.cost, sample.fn
    size = size + math.abs(1.0 * cost)
    if math.type(cost) == "float" then
      if not sums[fn] then
        functions[#functions + 1] = fn
      end
      sums[fn] = (sums[fn] or 0) + cost
    end
  end
  return functions, sums, size
end

---@param functions profkit.Function[]
---@param sums table<profkit.Function, number>
---@param factor number
---@return fun(fn: profkit.Function, cost: number): integer
local function rounding(functions, sums, factor)
  local carry, running = {}, 0.5
  for _, fn in ipairs(functions) do
    carry[fn], running = running, (running + sums[fn] * factor) % 1
  end
  return function(fn, cost)
    if math.type(cost) == "integer" then
      return cost * factor --[[@as integer]]
    end
    local exact = cost * factor + carry[fn]
    carry[fn] = exact % 1
    return math.floor(exact)
  end
end

---@param profile profkit.Profile whose current metric is meant
---@return profkit.WholeMetric
return function(profile)
  local whole = { unit = profile.unit, factor = 1 }
  if profile:has_fractions() then
    local functions, sums, size = find_fractions(profile)
    local factor = #functions > 0 and pk.units.factor(profile.unit, "ns")
    if factor and size * factor < MAX_TOTAL then
      whole.unit, whole.factor = "ns", factor
    elseif #functions > 0 and size >= MAX_TOTAL then
      error(("the costs of %s do not fit in 64 bits"):format(pk.text.quote(profile.metric)), 0)
    end
    whole.round = #functions > 0 and rounding(functions, sums, whole.factor) or nil
  end
  return whole
end
