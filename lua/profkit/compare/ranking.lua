--- The rows of a comparison, in order. A row is made only when it is asked for: most are never shown.

local Paths = require "profkit.compare.paths"
local blame = require "profkit.compare.blame"
local changed_in_c_calls = require "profkit.compare.c_calls"
local text = require "profkit.base.text"

local RANKS = { slower = 1, faster = 1, new = 1, gone = 1, renamed = 2, recounted = 3, same = 4 }
local LEAST_BLAMED = 0.01 -- of the base total: a smaller inclusive change leaves a function `same`

---@class profkit.Ranking
---@field changes profkit.Changes
---@field count integer of functions
---@field private by_callees table<integer, "slower"|"faster"> those that changed in what they call
---@field private paths? profkit.Paths
local Ranking = {}
Ranking.__index = Ranking

---@param changes profkit.Changes
---@return profkit.Ranking
function Ranking.new(changes)
  local least = math.abs(changes.total.base * LEAST_BLAMED)
  local by_callees = changed_in_c_calls(changes, least)
  local ranking = { changes = changes, count = 0, by_callees = by_callees }
  for _, status in ipairs { "faster", "slower" } do
    local falls = status == "faster"
    local rules = { allowed = least, needs_proof = true, counts_moved = not falls, falls = falls }
    for _, finding in ipairs(blame(changes, rules)) do
      if finding.figure == "total" then
        by_callees[finding.number] = status
      end
    end
  end
  for _, status in ipairs(changes.status) do
    ranking.count = ranking.count + (status and 1 or 0)
  end
  return setmetatable(ranking, Ranking)
end

---@param number integer
---@param figure "self"|"total"|nil the cost that it is blamed for, if that is known
---@return table
function Ranking:row(number, figure)
  local row = self.changes:row(number)
  if not figure and self.by_callees[number] == "slower" then
    figure = "total"
  elseif not figure and (row.status == "slower" or row.status == "new") and row.change > 0 then
    figure = "self"
  end
  if self.by_callees[number] and row.status ~= "new" and row.status ~= "gone" then
    row.status = self.by_callees[number]
  end
  if figure and not self.changes.costs.is_flat then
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
        entry.rank, entry.size = RANKS.slower, math.abs(changes.inclusive[number])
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
