--- One side of a comparison: a profile, or a list of runs.

local Profile = require "profkit.model.profile"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local runs = {}

---@param side profkit.Profile|profkit.Profile[]
---@param name string
---@return profkit.Profile[]
function runs.listed(side, name)
  local list = Profile.is_profile(side) and { side } or side
  local count = type(list) == "table" and util.last_index(list) or 0
  for i = 1, math.max(count, 1) do
    if count == 0 or not Profile.is_profile(list[i]) then
      util.raise("%s must be a profile, or a list of one or more", name)
    end
  end
  return list
end

---A run that shows the same metric as `reference`, and what turns its unit into the reference's.
---@param run profkit.Profile
---@param reference profkit.Profile
---@return profkit.Profile run
---@return number factor
function runs.aligned(run, reference)
  for _, metric in ipairs(run.metrics) do
    local factor = metric.name == reference.metric and units.factor(metric.unit, reference.unit)
    if factor then
      return run:use(metric.name), factor
    end
  end
  local message = "cannot compare: %s has the metric %s (%s), and %s does not"
  error(
    message:format(
      reference.source or "one profile",
      text.quote(reference.metric),
      reference.unit,
      run.source or "another"
    ),
    0
  )
end

return runs
