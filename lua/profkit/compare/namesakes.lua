--- Pairs the functions of one name in one file, such as lambdas, between two builds: by their
--- callers, then by their order or their cost.

local statistics = require "profkit.compare.statistics"
local util = require "profkit.base.util"

---The functions on one side, by position.
---@class profkit.Namesakes
---@field positions integer[] in order
---@field costs table<integer, number> as shares of the side's total
---@field callers table<integer, table<integer, number>> the cost under each caller, by its name's number

---Whether the functions kept their order, as when lines are added above them. If one's old position
---is in use on the new side, it must have stayed, or have moved as far as the function before it.
---@param base integer[]
---@param new integer[]
---@return boolean
local function is_shifted(base, new)
  if #base ~= #new then
    return false
  end
  local is_taken = util.set(new)
  for i = 2, #base do
    local shift = new[i] - base[i]
    if is_taken[base[i]] and shift ~= 0 and shift ~= new[i - 1] - base[i - 1] then
      return false
    end
  end
  return true
end

---@param occurrences profkit.Occurrence[]
---@param side string
---@param runs profkit.Profile[]
---@param names table<integer, integer>[]
---@return profkit.Namesakes
local function gather(occurrences, side, runs, names)
  local positions, costs, callers, sum = {}, {}, {}, 0.0
  for _, occurrence in ipairs(occurrences) do
    if occurrence.side == side then
      local run, at = runs[occurrence.run], occurrence.position
      local graph = run._data:graph(run._index, true)
      if not costs[at] then
        positions[#positions + 1], costs[at], callers[at] = at, 0.0, {}
      end
      local own, total = graph:function_at(occurrence.id)
      costs[at], sum = costs[at] + math.abs(total or own), sum + math.abs(total or own)
      for _, arc in ipairs(graph:arcs_of(occurrence.id, true)) do
        local caller, _, _, cost = graph:arc_at(arc)
        local name = names[occurrence.run][caller]
        callers[at][name] = (callers[at][name] or 0.0) + (cost or 0)
      end
    end
  end
  table.sort(positions)
  for _, at in ipairs(positions) do
    costs[at] = sum > 0 and costs[at] / sum or 0
  end
  return { positions = positions, costs = costs, callers = callers }
end

---@param callers table<integer, number>
---@return integer # 0 if there is none
local function main_caller(callers)
  local best, most = 0, -math.huge
  for name, cost in pairs(callers) do
    if cost > most or (cost == most and name < best) then
      best, most = name, cost
    end
  end
  return best
end

---@param list integer[]
---@param unwanted table<integer, any>
---@return integer[]
local function without(list, unwanted)
  return util.filter(list, function(at)
    return not unwanted[at]
  end)
end

---Pairs some positions of each side. They keep their order, unless some came or went, or the costs
---fit far better otherwise: then the costliest is paired with the costliest.
---@param moved table<integer, integer> gains the pairs
---@param old integer[]
---@param now integer[]
---@param base profkit.Namesakes
---@param new profkit.Namesakes
local function pair(moved, old, now, base, new)
  local function misfit(from, to)
    local sum = 0
    for i, at in ipairs(from) do
      sum = sum + math.abs(base.costs[at] - new.costs[to[i]])
    end
    return sum
  end
  local is_kept, rest = util.set(now), without(old, util.set(now))
  if #rest == 0 or not is_shifted(old, now) then
    for _, at in ipairs(old) do
      moved[at] = is_kept[at] and at
    end
    old, now = rest, without(now, util.set(old))
  end
  local old_by_cost = statistics.ranked(old, base.costs)
  local now_by_cost = statistics.ranked(now, new.costs)
  local has_moved_alike = #old == #now and #old > 0 and now[1] - old[1] == now[#now] - old[#old]
  if
    #old ~= #now
    or not has_moved_alike and misfit(old_by_cost, now_by_cost) < misfit(old, now) / 4
  then
    old, now = old_by_cost, now_by_cost
  end
  for i, at in ipairs(old) do
    moved[at] = now[i]
  end
end

---@param base profkit.Namesakes
---@param new profkit.Namesakes
---@return table<integer, integer>
local function moves(base, new)
  local groups, caller_at, moved, is_taken = {}, {}, {}, {}
  for _, at in ipairs(base.positions) do
    local caller = main_caller(base.callers[at])
    caller_at[at], groups[caller] = caller, groups[caller] or { old = {}, now = {} }
    table.insert(groups[caller].old, at)
  end
  for _, at in ipairs(new.positions) do
    -- Noise may change the main caller, so keep that of the old function here if it still calls.
    local caller = new.callers[at][caller_at[at]] and caller_at[at] or main_caller(new.callers[at])
    if groups[caller] then
      table.insert(groups[caller].now, at)
    end
  end
  for _, group in pairs(groups) do
    pair(moved, group.old, group.now, base, new)
  end
  for _, at in pairs(moved) do
    is_taken[at] = true
  end
  pair(moved, without(base.positions, moved), without(new.positions, is_taken), base, new)
  return moved
end

---The new position of each old one that has one. Nothing if no run has two positions: then it is
---one function, wherever it is.
---@param occurrences profkit.Occurrence[] in the order of their runs
---@param runs profkit.Profile[]
---@param names table<integer, integer>[] by run and id, a number for each name
---@return table<integer, integer>?
return function(occurrences, runs, names)
  for i = 2, #occurrences do
    local previous, occurrence = occurrences[i - 1], occurrences[i]
    if previous.run == occurrence.run and previous.position ~= occurrence.position then
      return moves(
        gather(occurrences, "base", runs, names),
        gather(occurrences, "new", runs, names)
      )
    end
  end
end
