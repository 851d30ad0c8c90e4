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
  local amount = pk.units.format(costs.untimed, profile.unit)
  return costs.untimed ~= 0 and { amount .. " has no time, and is not shown" } or {}
end

return time_columns
