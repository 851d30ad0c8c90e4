--- Turns metrics into callgrind's events, whose costs are whole and not negative.

local pk = require "profkit"

---@class profkit.CallgrindEvent
---@field name string one word, unlike any other event's
---@field metric profkit.Metric
---@field index integer the metric's
---@field unit string
---@field factor number from the metric's unit to `unit`
---@field fractional boolean

---@param profile profkit.Profile
---@return table<integer, true> negative
---@return table<integer, true> fractional
local function survey(profile)
  local negative, fractional = {}, {}
  for sample in profile:samples { costs = true } do
    for index, cost in ipairs(sample.costs) do
      negative[index] = negative[index] or cost < 0 or nil
      fractional[index] = fractional[index] or math.type(cost) == "float" or nil
    end
  end
  return negative, fractional
end

---The current metric comes first, because that is the one that readers show.
---@param profile profkit.Profile
---@param out profkit.Out
---@return profkit.CallgrindEvent[]
return function(profile, out)
  local negative, fractional = survey(profile)
  local events, taken = {}, {}
  for index, metric in ipairs(profile.metrics) do
    local total = profile:use(metric.name).total
    local factor = fractional[index] and pk.units.factor(metric.unit, "ns") or 1
    factor = total * factor < 2 ^ 62 and factor or 1
    -- Costs in Xdebug's ticks have become ns, and the name must not say otherwise.
    local name = pk.text
      .printable(metric.name)
      :gsub("%(%d+(%a+)%)$", "(%1)")
      :gsub("[ ,]", "_")
      :gsub("^$", "cost")
    name = taken[name] and name .. "_" .. index or name
    if negative[index] or (math.type(total) == "float" and total >= 2 ^ 63) then
      out:warn(
        ("%s is left out: the callgrind format has no %s costs"):format(
          metric.name,
          negative[index] and "negative" or "such large"
        )
      )
    else
      local event = {
        name = name,
        metric = metric,
        index = index,
        unit = factor ~= 1 and "ns" or metric.unit,
        factor = factor,
        fractional = fractional[index] or false,
      }
      table.insert(events, metric.name == profile.metric and 1 or #events + 1, event)
      taken[name] = true
      if fractional[index] and event.unit ~= "ns" then
        out:warn(("%s is rounded: the callgrind format has no fractions"):format(metric.name))
      end
    end
  end
  if #events == 0 then
    error(
      "callgrind: the format has no negative costs, and every metric has some; write pprof instead",
      0
    )
  end
  return events
end
