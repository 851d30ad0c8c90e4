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
  local least = math.abs(changes.total.base * LEAST_BLAMED)
  for _, finding in ipairs(blame(changes, least, true, true)) do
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

---@alias profkit.RankEntry { number: integer, rank: integer, size: number, name: string }

---@param a profkit.RankEntry
---@param b profkit.RankEntry
---@return boolean
local function precedes(a, b)
  if a.rank ~= b.rank then
    return a.rank < b.rank
  elseif a.size ~= b.size then
    return a.size > b.size
  elseif a.name ~= b.name then
    return text.precedes(a.name, b.name)
  end
  return a.number < b.number
end

---Real changes first, then renames, changed call counts and the rest, each by size and then by name.
---@param limit integer 0 for all
---@return table[]
function Ranking:first(limit)
  local changes, by_callees = self.changes, self.by_callees
  local costs, recounted, kept, last = changes.costs, changes.recounted, {}, nil
  local function trim()
    table.sort(kept, precedes)
    for i = #kept, limit > 0 and limit + 1 or math.maxinteger, -1 do
      kept[i] = nil
    end
  end
  local entry = {}
  for number, status in ipairs(changes.status) do
    if status then
      entry.number, entry.rank, entry.size = number, RANKS[status], math.abs(changes.self[number])
      if by_callees[number] then
        entry.rank, entry.size = RANKS.slower, changes.inclusive[number]
      elseif status == "same" and recounted[number] then
        entry.rank = RANKS.recounted
      end
      entry.name = costs:name(number)
      if not (last and precedes(last, entry)) then
        kept[#kept + 1], entry = entry, {}
        if #kept == 2 * limit then
          trim()
          last = kept[limit]
        end
      end
    end
  end
  trim()
  for i = 1, #kept do
    kept[i] = self:row(kept[i].number)
  end
  return kept
end

return Ranking
