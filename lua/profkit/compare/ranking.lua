--- The rows of a comparison, in order. A row is made only when it is asked for: most are never shown.

local Paths = require "profkit.compare.paths"
local blame = require "profkit.compare.blame"
local changed_in_c_calls = require "profkit.compare.c_calls"
local columns = require "profkit.base.column"
local list = require("profkit.core").list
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

---Real changes first, then renames, changed call counts and the rest, each by size and then by name.
---@private
---@param count integer how many are wanted
---@return integer[] numbers
function Ranking:order(count)
  local changes = self.changes
  local ranks, sizes = list(#changes.status, false), list(#changes.status, 0)
  for number, status in ipairs(changes.status) do
    local rank, change = RANKS[status] or false, changes.self[number]
    if status and self.by_callees[number] then
      rank, change = RANKS.slower, changes.inclusive[number]
    elseif status == "same" and changes.recounted[number] then
      rank = RANKS.recounted
    end
    ranks[number], sizes[number] = rank, -math.abs(change)
  end
  local by_size <close> = columns.new(sizes):order()
  local sorted <close> = by_size:gather(columns.new(ranks):gather(by_size):order())
  local numbers = {}
  while #numbers < count do -- names are slow to read and to compare, so they only break ties
    local leader, tied, names = sorted[#numbers + 1], {}, {}
    repeat
      local number = sorted[#numbers + #tied + 1]
      tied[#tied + 1], names[number] = number, changes.costs:name(number)
      local following = sorted[#numbers + #tied + 1]
    until ranks[following] ~= ranks[leader] or sizes[following] ~= sizes[leader]
    table.sort(tied, function(a, b)
      return names[a] == names[b] and a < b or text.precedes(names[a], names[b])
    end)
    table.move(tied, 1, math.min(#tied, count - #numbers), #numbers + 1, numbers)
  end
  return numbers
end

---@param limit integer 0 for all
---@return table[]
function Ranking:first(limit)
  local numbers = self:order(limit > 0 and math.min(limit, self.count) or self.count)
  local rows = list(#numbers, false)
  for _, place in ipairs(columns.new(numbers):order()) do -- in the order that their figures lie in memory
    rows[place] = self:row(numbers[place])
  end
  return rows
end

return Ranking
