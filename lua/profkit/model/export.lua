--- Whole numbers for formats that have no fractions, and the fast paths of two such formats.

local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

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

---@param profile profkit.Profile
---@param metrics profkit.Metric[]
---@return profkit.core.WholeCosts[]
local function whole_costs(profile, metrics)
  return util.map(metrics, function(metric)
    return profile:use(metric.name):_whole_costs()
  end)
end

---The samples of profile.proto with all that they refer to: see csrc/formats/pprof/writer.h.
---@param encode fun(labels: table<string, string>): string a sample's fields for a set of labels
---@param last_string fun(): integer asked once the labels are encoded
---@return profkit.core.Export
function Profile:_export_pprof(encode, last_string)
  local data, labels = self._data, {}
  for _, id in ipairs(data.store:label_sets()) do
    labels[id] = encode(data:label_sets()[id])
  end
  return data.store:export_pprof(whole_costs(self, self.metrics), labels, last_string())
end

---The body of a callgrind file: see csrc/formats/callgrind/writer.h.
---@param metrics profkit.Metric[] its events
---@return profkit.core.Export body
---@return integer[] totals
---@return boolean are_calls_counted
---@return boolean are_calls_estimated
function Profile:_export_callgrind(metrics)
  return self._data.store:export_callgrind(whole_costs(self, metrics), self.estimated)
end
