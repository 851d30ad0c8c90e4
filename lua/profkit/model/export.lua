--- Whole numbers for formats that have no fractions.

local text = require "profkit.base.text"
local units = require "profkit.base.units"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

local MAX_TOTAL = 2 ^ 62

---The unit in which the current metric is written as whole numbers. Fractions of time become ns.
---@return string unit
---@return integer factor from the metric's own unit
---@return boolean is_rounded
function Profile:whole_unit()
  local size, has_fractions = 0, false
  if self:has_fractions() then
    size, has_fractions = self._data.store:size_of_costs(self._index)
  end
  local factor = has_fractions and units.factor(self.unit, "ns")
  if factor and size * factor < MAX_TOTAL then
    return "ns",
      factor, --[[@as integer]]
      true
  elseif has_fractions and size >= MAX_TOTAL then
    error(("the costs of %s do not fit in 64 bits"):format(text.quote(self.metric)), 0)
  end
  return self.unit, 1, has_fractions
end

---@param store profkit.core.Store? the profile's, or one with the same costs
---@return profkit.core.WholeCosts
function Profile:_whole_costs(store)
  local _, factor, is_rounded = self:whole_unit()
  local waits = self.metrics[self._index].waits
  return (store or self._data.store):whole_costs(self._index, is_rounded and factor or nil, waits)
end
