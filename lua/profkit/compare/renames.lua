--- Finds functions that vanished while another appeared under the same callers at about the same cost.

local statistics = require "profkit.compare.statistics"
local util = require "profkit.base.util"

local MIN_OVERLAP = 0.7 -- of where their cost came from
local TOLERANCE, NOISY_TOLERANCE = 0.2, 0.4 -- between their costs; the second if noise can account for it
local MAX_CANDIDATES = 1000 -- on each side, the costliest

---How far apart two costs are, as a share of the larger; nothing if that is too far.
---@param old number
---@param new number
---@param noise number
---@return number?
local function distance(old, new, noise)
  local gap, size = math.abs(new - old), math.max(math.abs(old), math.abs(new))
  if gap <= size * TOLERANCE or gap <= math.min(noise, size * NOISY_TOLERANCE) then
    return size > 0 and gap / size or 0
  end
end

---@param gone table
---@param new table
---@return number?
local function similarity(gone, new)
  local function noise(high, change)
    return high and high - change or 0
  end
  local total = distance(
    gone.base_total,
    new.new_total,
    math.max(noise(gone.high_total, gone.change_total), noise(new.high_total, new.change_total))
  )
  -- A thin wrapper's self cost is mostly chance, so a gap there is measured against its total.
  local gap = math.abs(new.new - gone.base)
  local self_is_near = gap <= math.abs(gone.base_total) * TOLERANCE / 4
    or distance(
      gone.base,
      new.new,
      math.max(noise(gone.high, gone.change), noise(new.high, new.change))
    )
  return total and self_is_near and -total - gap / (math.abs(gone.base_total) + 1e-30) or nil
end

---The rows of the costliest functions with a status, each with its `number`.
---@param changes profkit.Changes
---@param status "gone"|"new"
---@return table[]
local function candidates(changes, status)
  local numbers, sizes, rows = {}, {}, {}
  for number, known in ipairs(changes.status) do
    if known == status then
      numbers[#numbers + 1], sizes[number] = number, math.abs(changes.inclusive[number])
    end
  end
  numbers = statistics.ranked(numbers, sizes)
  for i = 1, math.min(#numbers, MAX_CANDIDATES) do
    rows[i] = changes:row(numbers[i])
    rows[i].number = numbers[i]
  end
  return rows
end

---A function's callers, and the share of its cost under each. A root has the caller 0.
---@param changes profkit.Changes
---@param number integer of a function that is on one side only
---@return { [integer]: integer, shares: table<integer, number> }
local function callers_of(changes, number)
  local callers, shares, sum = {}, {}, 0
  for caller, series in changes.costs:arcs(number, "callers") do
    local weight = math.abs(select(3, changes.noise:means(series))) + 1e-30
    callers[#callers + 1], shares[caller], sum = caller, weight, sum + weight
  end
  for _, caller in ipairs(callers) do
    shares[caller] = shares[caller] / sum
  end
  callers.shares = shares
  return callers[1] and callers or { 0, shares = { [0] = 1 } }
end

---Makes one function of each such pair.
---@param changes profkit.Changes
return function(changes)
  if changes.costs.is_flat then
    return
  end
  local gone = candidates(changes, "gone")
  local appeared = gone[1] and candidates(changes, "new") or {}
  local successors, is_taken = {}, {}
  local callers = util.memo(function(row)
    return callers_of(changes, row.number)
  end)
  local function overlap(old, row)
    local sum, before, now = 0, callers(old), callers(row).shares
    for _, caller in ipairs(before) do
      sum = sum + math.min(before.shares[caller], now[successors[caller] or caller] or 0)
    end
    return sum
  end
  local function best_for(old)
    local best, best_score = nil, -math.huge
    for _, row in ipairs(appeared) do
      local score = not is_taken[row] and row.new_total and similarity(old, row)
      if score and score > best_score and overlap(old, row) >= MIN_OVERLAP then
        best, best_score = row, score
      end
    end
    return best
  end
  -- A renamed caller must be paired before its callees. It costs more, so it usually comes first; the
  -- second pass is for a callee that costs the same.
  for _ = 1, 2 do
    for _, old in ipairs(gone) do
      local row = old.base_total and not successors[old.number] and best_for(old)
      if row then
        successors[old.number], is_taken[row] = row.number, true
      end
    end
  end
  for old, new in pairs(successors) do
    changes:rename(old, new)
  end
end
