--- What lets one metric of several profiles be added up or compared.

local units = require "profkit.base.units"
local util = require "profkit.base.util"

local metrics = {}

---What turns a cost of one metric into a cost of another, if anything does.
---@param from profkit.Metric
---@param to profkit.Metric
---@return number?
function metrics.factor(from, to)
  if from.interval and units.is_time(to.unit) then
    return from.interval * units.factor("ns", to.unit)
  end
  return units.factor(from.unit, to.unit)
end

---The metric that holds the costs of two exactly, if one does: it has the finer unit. Counts of
---samples that were taken at different intervals mean nothing together, so they become time.
---@param a profkit.Metric
---@param b profkit.Metric
---@return profkit.Metric?
function metrics.common(a, b)
  local common = util.merged(a, { waits = b.waits, base_label = a.base_label or b.base_label })
  common.waits = a.waits or b.waits
  common.interval = a.interval == b.interval and a.interval or nil
  if
    a.interval and b.interval and not common.interval
    or a.unit ~= b.unit and (a.interval or b.interval)
  then
    common.unit = "ns"
  elseif (units.factor(a.unit, b.unit) or 1) > 1 then
    common.unit = b.unit
  end
  local from_a, from_b = metrics.factor(a, common), metrics.factor(b, common)
  if not (from_a and from_b) then
    return nil
  end
  common.kind = a.kind == "exact" and b.kind or a.kind
  -- The coarser sampling sets the error.
  common.period = a.period and b.period and math.max(a.period * from_a, b.period * from_b)
  return common
end

return metrics
