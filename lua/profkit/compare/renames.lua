--- Finds functions that vanished while another appeared under the same callers at about the same cost.

local identity = require "profkit.base.identity"
local util = require "profkit.base.util"

local MIN_OVERLAP = 0.7 -- of where their cost came from
local TOLERANCE, NOISY_TOLERANCE = 0.2, 0.4 -- between their costs; the second if noise can account for it
local MAX_CANDIDATES = 1000 -- on each side, the costliest

---Each function's callers, with the share of its cost under each. A root has the caller "".
---@param profile profkit.Profile
---@return table<string, table<string, number>>
local function callers_in(profile)
  local _, arcs = profile:graph()
  local callers, sums = {}, {}
  for _, arc in ipairs(arcs) do
    if arc.caller ~= arc.callee then
      local callee, weight = identity(arc.callee), math.abs(arc.total or 0) + 1e-30
      callers[callee], sums[callee] = callers[callee] or {}, (sums[callee] or 0) + weight
      callers[callee][identity(arc.caller)] = weight
    end
  end
  for callee, shares in pairs(callers) do
    for caller, weight in pairs(shares) do
      shares[caller] = weight / sums[callee]
    end
  end
  return setmetatable(callers, {
    __index = function()
      return { [""] = 1 }
    end,
  })
end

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

---@param rows profkit.Rows
---@param status string
---@param field string
---@return profkit.Rows
local function candidates(rows, status, field)
  ---@param row table
  local function is_candidate(row)
    return row.status == status and row[field]
  end
  return rows:where(is_candidate):sort(field):limit(MAX_CANDIDATES)
end

---@param rows profkit.Rows of changes
---@param base profkit.Profile the mean run
---@param new profkit.Profile
---@return table<string, table> # the new function's row, by the identity of the one that it replaces
return function(rows, base, new)
  local gone = candidates(rows, "gone", "base_total")
  local appeared = candidates(rows, "new", "new_total")
  local renamed, taken = {}, {}
  if #gone == 0 or #appeared == 0 or base.shape == "flat" or new.shape == "flat" then
    return renamed
  end
  local old_callers, new_callers = callers_in(base), callers_in(new)
  local function overlap(old, row)
    local sum, shares, now = 0, old_callers[identity(old)], new_callers[identity(row)]
    for _, caller in ipairs(util.sorted_keys(shares)) do
      local successor = renamed[caller] and identity(renamed[caller]) or caller
      sum = sum + math.min(shares[caller], now[successor] or 0)
    end
    return sum
  end
  local function best_for(old)
    local best, best_score = nil, -math.huge
    for _, row in ipairs(appeared) do
      local score = not taken[row] and similarity(old, row)
      if score and score > best_score and overlap(old, row) >= MIN_OVERLAP then
        best, best_score = row, score
      end
    end
    return best
  end
  -- Callers cost more, so they are matched first; the second pass is for those that tie.
  for _ = 1, 2 do
    for _, old in ipairs(gone) do
      local row = not renamed[identity(old)] and best_for(old)
      if row then
        renamed[identity(old)], taken[row], row.was = row, true, old.name
      end
    end
  end
  return renamed
end
