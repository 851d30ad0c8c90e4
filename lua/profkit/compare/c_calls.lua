--- Finds the Lua functions whose cost changed in the C functions that they call. A Lua programmer
--- cannot make `string.rep` slower or faster, only call it more or less, so the change is the caller's.

---@param costs profkit.Costs
---@param number integer
---@return boolean
local function is_c_function(costs, number)
  local data, id = costs:latest(number)
  local _, _, module = assert(data).store:function_at(id)
  return module == "[C]"
end

---A function's self cost plus that of the C functions that it calls. Where a C function calls back
---into Lua, as `pcall` does, its self cost is shared among its callers by their inclusive cost.
---@param costs profkit.Costs
---@param number integer
---@return number[]
local function with_c_callees(costs, number)
  local sums = costs:series(number).self
  for callee, arc in costs:arcs(number, "callees") do
    if is_c_function(costs, callee) then
      local series = costs:series(callee)
      for run, total in ipairs(series.total) do
        sums[run] = sums[run] + (total ~= 0 and arc[run] * (series.self[run] / total) or 0)
      end
    end
  end
  return sums
end

---@param changes profkit.Changes
---@param least number a smaller change is not reported
---@return table<integer, "slower"|"faster"> statuses by function
return function(changes, least)
  local costs, statuses = changes.costs, {}
  for number, status in ipairs(changes.status) do
    local inclusive = changes.inclusive[number]
    if status == "same" and math.abs(inclusive) > least and not is_c_function(costs, number) then
      local estimate = changes:estimate(with_c_callees(costs, number), "self")
      local agrees = math.abs(estimate.change) > least and (estimate.change > 0) == (inclusive > 0)
      statuses[number] = agrees and estimate.status ~= "same" and estimate.status or nil
    end
  end
  return statuses
end
