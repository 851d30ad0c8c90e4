--- When functions of a graph are merged, their totals may overlap, so the new total is propagated
--- from the calls. It must still lie between the costliest member's and the sum of them all.

local Builder = require "profkit.model.builder"
local Data = require "profkit.model.data"

local REPLACE_TOTAL = 16 -- as in csrc/core/rewrite.h

---@param old profkit.core.Graph
---@param members integer[]
---@param total number
---@param is_estimate boolean
---@return number
local function bounded(old, members, total, is_estimate)
  local least, most = -math.huge, 0
  for _, id in ipairs(members) do
    local _, own, _, _, own_is_estimate = old:function_at(id)
    if own and own < 0 then
      return total
    elseif own and (is_estimate or not own_is_estimate) then
      least = math.max(least, own)
    end
    most = most + (own or 0)
  end
  local nearest = math.max(least, is_estimate and math.min(total, most) or total)
  return math.abs(nearest - total) > math.abs(total) * 1e-9 and nearest or total
end

---@param old profkit.Data
---@param new profkit.Profile with the same metrics
---@param groups table<integer, integer[]> by new function, the old ones that it was made of
---@param first integer the first metric to correct
---@param last integer
---@return profkit.Data
local function corrected(old, new, groups, first, last)
  local totals, actions, is_wrong = {}, {}, false
  for metric = first, last do
    local before, _ <close> = old:temporary_graph(metric, true)
    local after, _ <close> = new._data:temporary_graph(metric, true)
    for id, members in pairs(groups) do
      local _, total, _, _, is_estimate = after:function_at(id)
      local right = total and bounded(before, members, total, is_estimate)
      totals[id] = totals[id] or {}
      totals[id][metric] = right
      if is_estimate or right ~= total then
        actions[id], is_wrong = REPLACE_TOTAL, is_wrong or right ~= total
      end
    end
  end
  if not is_wrong then
    return Data.new(new._data.store, new):sharing_records(new._data)
  end
  local builder <close> = Builder.new { metrics = new.metrics, shape = "graph" }
  local plan = { actions = actions, keeps_ids = true, factors = {} }
  for metric = 1, #new.metrics do
    plan.factors[metric] = (metric < first or metric > last) and 0 or nil
  end
  new._data.store:copy_functions(builder.store)
  new._data.store:rewrite(builder.store, plan)
  for id = 1, new._data.store:sizes() do
    if actions[id] then
      builder:cost(id, 0, { total = totals[id], estimated = true })
    end
  end
  return assert(builder:finish())._data:sharing_records(new._data)
end

---@param old profkit.Profile
---@param new profkit.Profile with the same metrics
---@param groups table<integer, integer[]> by new function, the old ones that it was made of
---@return profkit.Data # the new profile's, with each metric corrected when it is asked for
return function(old, new, groups)
  local function of_metric(metric)
    return corrected(old._data, new, groups, metric, metric)
  end
  return of_metric(old._index):for_one_metric(old._index, of_metric, function()
    return corrected(old._data, new, groups, 1, #new.metrics)
  end)
end
