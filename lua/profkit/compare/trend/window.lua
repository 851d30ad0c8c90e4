--- Two ranges of versions as the sides of a comparison. It answers as `Costs` does, so that `Changes`
--- and the blame of `check` work on a history.

local statistics = require "profkit.compare.statistics"
local util = require "profkit.base.util"

---@alias profkit.VersionRange { first: integer, last: integer }

---@class profkit.Window
---@field count integer of functions
---@field base integer how many runs are base ones
---@field totals number[]
---@field private history profkit.History
---@field private old profkit.VersionRange
---@field private new profkit.VersionRange
local Window = {}
Window.__index = Window

---@private
---@param track profkit.Track
---@return number[]
function Window:read(track)
  local series = self.history:read(track, self.old.first, self.old.last, {})
  return self.history:read(track, self.new.first, self.new.last, series)
end

---@param number integer
---@return profkit.Series
function Window:series(number)
  local lineage = self.history.functions[number]
  local function is_in(range)
    return lineage.first <= range.last and lineage.last >= range.first
  end
  -- stylua: ignore
  return {
    self = self:read(lineage.self), total = self:read(lineage.total), calls = {},
    has_total = lineage.has_total, has_calls = false, in_base = is_in(self.old), in_new = is_in(self.new),
    estimated = lineage.estimated or false, self_estimated = lineage.self_estimated or false,
  }
end

---@param number integer
---@param direction "callers"|"callees"
---@return fun(): integer?, number[]?
function Window:arcs(number, direction)
  local tracks, others, at = self.history.functions[number][direction], {}, 0
  for other in pairs(tracks) do
    others[#others + 1] = other
  end
  table.sort(others)
  return function()
    at = at + 1
    return others[at], others[at] and self:read(tracks[others[at]])
  end
end

---@param count integer
---@return fun(): number[]?
function Window:costliest(count)
  local numbers, sizes, at = {}, {}, 0
  for number, lineage in ipairs(self.history.functions) do
    numbers[number], sizes[number] = number, 0
    for _, cost in ipairs(self:read(lineage.self)) do
      sizes[number] = sizes[number] + math.abs(cost)
    end
  end
  numbers = statistics.ranked(numbers, sizes)
  return function()
    at = at + 1
    return at <= count and numbers[at] and self:read(self.history.functions[numbers[at]].self)
      or nil
  end
end

---@param history profkit.History
---@param old profkit.VersionRange
---@param new profkit.VersionRange
---@return profkit.Window
return function(history, old, new)
  local function totals(range)
    local first = (history.ends[range.first - 1] or 0) + 1
    return table.move(history.totals, first, history.ends[range.last], 1, {})
  end
  -- stylua: ignore
  return setmetatable({
    history = history, old = old, new = new, count = #history.functions,
    base = #totals(old), totals = util.joined(totals(old), totals(new)),
  }, Window)
end
