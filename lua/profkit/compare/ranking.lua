--- The rows of a comparison, in order. They are made when they are asked for, as most never are.

local Paths = require "profkit.compare.paths"
local blame = require "profkit.compare.blame"
local text = require "profkit.base.text"

local RANKS = { slower = 1, faster = 1, new = 1, gone = 1, renamed = 2, recounted = 3, same = 4 }
local LEAST_BLAMED = 0.01 -- of the base total: inclusive growth that makes a function `slower`

---@class profkit.Ranking
---@field changes profkit.Changes
---@field count integer of functions
---@field private by_callees table<integer, boolean> those that are blamed for their inclusive cost
---@field private has_calls boolean no run is flat
---@field private paths? profkit.Paths
local Ranking = {}
Ranking.__index = Ranking

---@param changes profkit.Changes
---@return profkit.Ranking
function Ranking.new(changes)
  local ranking = { changes = changes, count = 0, by_callees = {}, has_calls = true }
  for _, finding in ipairs(blame(changes, math.abs(changes.total.base * LEAST_BLAMED), true)) do
    ranking.by_callees[finding.number] = finding.figure == "total" or nil
  end
  for _, status in ipairs(changes.status) do
    ranking.count = ranking.count + (status and 1 or 0)
  end
  for _, run in ipairs(changes.costs.runs) do
    ranking.has_calls = ranking.has_calls and run.shape ~= "flat"
  end
  return setmetatable(ranking, Ranking)
end

---@param number integer
---@param figure "self"|"total"|nil the cost that it is blamed for, if that is known
---@return table
function Ranking:row(number, figure)
  local row = self.changes:row(number)
  if not figure and self.by_callees[number] then
    figure = "total"
  elseif not figure and (row.status == "slower" or row.status == "new") and row.change > 0 then
    figure = "self"
  end
  if self.by_callees[number] and row.status ~= "new" then
    row.status = "slower"
  end
  if figure and self.has_calls then
    self.paths = self.paths or Paths.new(self.changes.costs)
    self.paths:add(row, number, figure)
  end
  return row
end

---Real changes first, then renames, changed call counts and the rest, each by size and then by name.
---@param limit integer 0 for all
---@return table[]
function Ranking:first(limit)
  local changes, by_callees = self.changes, self.by_callees
  local ranks, sizes, names, kept = {}, {}, {}, {}
  local function name_of(number)
    names[number] = names[number] or changes.costs:name(number)
    return names[number]
  end
  local function precedes(a, b)
    if ranks[a] ~= ranks[b] then
      return ranks[a] < ranks[b]
    elseif sizes[a] ~= sizes[b] then
      return sizes[a] > sizes[b]
    end
    local x, y = name_of(a), name_of(b)
    return x == y and a < b or text.precedes(x, y)
  end
  local function forget(number)
    ranks[number], sizes[number], names[number] = nil, nil, nil
  end
  local function trim()
    table.sort(kept, precedes)
    while limit > 0 and #kept > limit do
      forget(table.remove(kept))
    end
  end
  local last
  for number, status in ipairs(changes.status) do
    if status then
      if by_callees[number] then
        ranks[number], sizes[number] = RANKS.slower, changes.inclusive[number]
      else
        status = status == "same" and changes.recounted[number] and "recounted" or status
        ranks[number], sizes[number] = RANKS[status], math.abs(changes.self[number])
      end
      if last and precedes(last, number) then
        forget(number)
      else
        kept[#kept + 1] = number
      end
      if #kept == 2 * limit then
        trim()
        last = kept[limit]
      end
    end
  end
  trim()
  for i, number in ipairs(kept) do
    kept[i] = self:row(number)
  end
  return kept
end

return Ranking
