--- Turns metrics into callgrind's events, whose costs are whole and not negative.

local pk = require "profkit"

---@class profkit.CallgrindEvent
---@field name string one word, unlike any other event's
---@field metric profkit.Metric
---@field unit string
---@field factor integer from the metric's own unit

---The kind of costs in the current metric that the format cannot hold, if there are any.
---@param profile profkit.Profile
---@return string?
local function unsupported_costs(profile)
  if profile:has_negative_costs() then
    return "negative"
  end
  return profile:has_fractions() and profile.total >= 2 ^ 62 and "such large" or nil
end

---Costs in Xdebug's ticks have become ns, and the name must not say otherwise.
---@param metric profkit.Metric
---@return string
local function event_name(metric)
  local word = pk.text.printable(metric.name):gsub("%(%d+(%a+)%)$", "(%1)"):gsub("[ ,]", "_")
  return word == "" and "cost" or word
end

---The current metric comes first, because that is the one that readers show.
---@param profile profkit.Profile
---@param out profkit.Out
---@return profkit.CallgrindEvent[]
return function(profile, out)
  local events, taken = {}, {}
  for index, metric in ipairs(profile.metrics) do
    local view = profile:use(metric.name)
    local kind = unsupported_costs(view)
    if kind then
      out:warn(("%s is left out: the callgrind format has no %s costs"):format(metric.name, kind))
    else
      local unit, factor, is_rounded = view:whole_unit()
      local word = event_name(metric)
      local name = taken[word] and word .. "_" .. index or word
      local event = { name = name, metric = metric, unit = unit, factor = factor }
      taken[event.name] = true
      table.insert(events, metric.name == profile.metric and 1 or #events + 1, event)
      if is_rounded and unit ~= "ns" then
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
