--- What the reports about time show alike.

local pk = require "profkit"

local time_columns = {
  cost = { field = "cost", kind = "cost", share = true, estimated = "estimated" },
}

---The column `from` or `to`, for a profile whose times may not be ns.
---@param field "from"|"to"
---@param profile profkit.Profile
---@return table
function time_columns.bound(field, profile)
  return { field = field, kind = "cost", unit = profile.time_unit and "count" or "ns" }
end

---A time as `between` takes it, exactly.
---@param time integer ns
---@param time_unit string? the profile's
---@return string
function time_columns.exactly(time, time_unit)
  if time_unit then
    return tostring(time)
  end
  for _, unit in ipairs { "s", "ms", "us" } do
    local factor = pk.units.factor(unit, "ns") --[[@as integer]]
    if time >= factor then
      return pk.units.exact(time % factor == 0 and time // factor or time / factor) .. unit
    end
  end
  return time .. "ns"
end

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
