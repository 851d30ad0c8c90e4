--- What the reports about time show alike.

local pk = require "profkit"

local time_columns = {
  from = { field = "from", kind = "cost", unit = "ns" },
  to = { field = "to", kind = "cost", unit = "ns" },
  cost = { field = "cost", kind = "cost", share = true, estimated = "estimated" },
}

---@param profile profkit.Profile
---@param costs profkit.CostOverTime
---@return string[]
function time_columns.warnings(profile, costs)
  if costs.untimed == 0 then
    return {}
  end
  local warning = pk.units.format(costs.untimed, profile.unit) .. " has no time, and is not shown"
  local timed = {}
  for _, metric in ipairs(costs.untimed == profile.total and profile.metrics or {}) do
    if profile:use(metric.name):over_time({ buckets = 1 }).all[1] ~= 0 then
      table.insert(timed, "--metric " .. pk.text.printable(metric.name))
    end
  end
  return { timed[1] and ("%s; try %s"):format(warning, table.concat(timed, " or ")) or warning }
end

return time_columns
