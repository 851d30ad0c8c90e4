--- What moved in a history, and who is to blame: each cost is searched for steps and drifts against
--- the noise that `diff` would see, and each of those is put to the blame of `check`.

local Changes = require "profkit.compare.changes"
local Noise = require "profkit.compare.noise"
local blame = require "profkit.compare.blame"
local find_movements = require "profkit.compare.trend.steps"
local statistics = require "profkit.compare.statistics"
local util = require "profkit.base.util"
local window = require "profkit.compare.trend.window"

local abs, max, min = math.abs, math.max, math.min

local ENOUGH_VERSIONS = 6 -- to measure the noise between versions
local STEP_SQUARES = 50 -- times their median: a larger squared difference of neighbours is not noise
local LEAST_RUNS = 1.5 -- a version, on average: with fewer, repeated runs say too little of the noise
local LEAST_VARIANCE = 1e-12

---@class profkit.TrendFinding: profkit.Movement
---@field figure "self"|"total"|"whole" the cost that moved
---@field costs number[] that cost in each version
---@field lineage? profkit.Lineage none for the whole
---@field caller? string through which most of the change came

---The variance of a version's level, from the differences between neighbours, without the steps.
---@param levels number[]
---@return number variance
---@return number freedom
local function variance_between(levels)
  local squares = {}
  for i = 2, #levels do
    squares[i - 1] = (levels[i] - levels[i - 1]) ^ 2 / 2
  end
  local limit, sum, count = statistics.median(squares) * STEP_SQUARES, 0, 0
  for _, square in ipairs(squares) do
    if square <= limit then
      sum, count = sum + square, count + 1
    end
  end
  return sum / count, count * 2 / 3 -- neighbouring differences share a version
end

---@param series number[]
---@return number
local function size_of(series)
  return abs((statistics.mean(series, 1, #series)))
end

---@alias profkit.Peers { variance: number, borrowed: integer }

---The usual variance between versions of the costliest functions, which steadies that of each one
---where most versions have only one run.
---@param noise profkit.Noise
---@param costliest fun(): number[]?
---@return profkit.Peers
local function peers_of(noise, costliest)
  local variances = {}
  for series in costliest do
    if size_of(series) > 0 then
      local levels = {}
      noise:levels(series, size_of(series), false, levels)
      table.insert(variances, (variance_between(levels)))
    end
  end
  local variance = max(statistics.median(variances), LEAST_VARIANCE)
  return { variance = variance, borrowed = Noise.borrowed_from(#variances) }
end

---Gives a course its levels and their weights, unless it has no noise. Versions differ by more than
---their runs do, as they are built apart and often measured on different days.
---@param course profkit.Course
---@param series number[] by run
---@param ends integer[]
---@param noise profkit.Noise
---@param is_total boolean
---@param peers profkit.Peers?
local function add_noise(course, series, ends, noise, is_total, peers)
  local varies, size = false, 0
  for version, last in ipairs(ends) do
    local _, squares = statistics.mean(series, (ends[version - 1] or 0) + 1, last)
    varies, size = varies or squares > 0, size + abs(course.costs[version]) / #ends
  end
  if noise:is_absent(varies) then
    return
  end
  local levels, weights, runs = {}, {}, #series / #ends
  local variance, freedom, sampling = noise:levels(series, size, is_total, levels)
  local extra = 0
  if #ends >= ENOUGH_VERSIONS then
    local between, between_freedom = variance_between(levels)
    if peers then
      local borrowed = is_total and 0 or peers.borrowed
      variance, freedom = Noise.pooled(between, between_freedom, peers.variance, borrowed)
      variance, extra = 0, max(variance, sampling)
    else
      -- Beyond the usual noise, versions that all differ are taken to differ really.
      extra = min(max(between - variance / runs, 0), Noise.USUAL.fn ^ 2)
      local share = extra / (extra + variance / runs)
      freedom = 1 / (share ^ 2 / between_freedom + (1 - share) ^ 2 / freedom)
    end
  end
  for version, last in ipairs(ends) do
    weights[version] = 1 / max(variance / (last - (ends[version - 1] or 0)) + extra, LEAST_VARIANCE)
  end
  course.levels, course.weights, course.freedom = levels, weights, freedom
end

---The movements of every cost. Self costs show a step most sharply, so they are searched first, and
---hint at the version for the inclusive costs and the total.
---@param history profkit.History
---@param sampling profkit.Sampling
---@param allowed number[] by version
---@return profkit.TrendFinding[]
local function movements_of(history, sampling, allowed)
  local count, ends, found, hints = #history.ends, history.ends, {}, {}
  local all = window(history, { first = 1, last = 1 }, { first = 2, last = count })
  local noise = Noise.new(history.totals, ends, sampling, all:costliest(Noise.MOST_FITTED))
  local has_single_runs = #history.totals < count * LEAST_RUNS and not noise:is_absent(false)
  local peers = has_single_runs and peers_of(noise, all:costliest(Noise.PEERS)) or nil
  local function search(series, chance, figure, lineage)
    local costs = history:means(series)
    local course = { costs = costs, allowed = allowed, chance = chance, hints = hints }
    add_noise(course, series, ends, noise, figure == "whole", peers)
    for _, movement in ipairs(find_movements(course)) do
      found[#found + 1] =
        util.merged(movement, { figure = figure, lineage = lineage, costs = costs })
    end
  end
  local least = allowed[1]
  for _, amount in ipairs(allowed) do
    least = min(least, amount)
  end
  for _, figure in ipairs { "self", "total" } do
    local sum = 0
    for _, lineage in ipairs(history.functions) do
      sum = sum + size_of(history:read(lineage[figure], 1, count, {}))
    end
    for _, lineage in ipairs(history.functions) do
      local series = history:read(lineage[figure], 1, count, {})
      local low, high = math.huge, -math.huge
      for _, cost in ipairs(series) do
        low, high = min(low, cost), max(high, cost)
      end
      local calls_others = lineage.has_total and next(lineage.callees)
      if high - low > least and (figure == "self" or calls_others) then
        search(series, Changes.ALPHA[figure] * size_of(series) / max(sum, 1e-300), figure, lineage)
      end
    end
    for _, movement in ipairs(found) do
      hints[movement.last] = movement.kind == "step" or hints[movement.last]
    end
  end
  search(history.totals, Changes.ALPHA.whole, "whole")
  return found
end

---The caller through which most of a function's change came.
---@param history profkit.History
---@param changes profkit.Changes
---@param number integer
---@param sign integer
---@return string?
local function main_caller(history, changes, number, sign)
  local name, most = nil, 0
  for caller, arc in changes.costs:arcs(number, "callers") do
    local _, _, change = changes.noise:means(arc)
    if sign * change > most then
      name, most = history.functions[caller].fn.name, sign * change
    end
  end
  return name
end

---Whether steps of functions account for half of a drift of the total, whose noise blurred them.
---@param drift profkit.TrendFinding
---@param blamed profkit.TrendFinding[]
---@return boolean
local function is_made_of_steps(drift, blamed)
  local sum = 0
  for _, other in ipairs(blamed) do
    if
      other.lineage
      and other.kind == "step"
      and other.first >= drift.first
      and other.last <= drift.last
    then
      sum = sum + other.new - other.base
    end
  end
  return sum / (drift.new - drift.base) >= 0.5
end

---@param history profkit.History
---@param sampling profkit.Sampling
---@param allowed number[] by version: a change up to this is not reported
---@return profkit.TrendFinding[]
return function(history, sampling, allowed)
  local movements, by_version, groups, blamed = movements_of(history, sampling, allowed), {}, {}, {}
  for _, movement in ipairs(movements) do
    if movement.lineage then
      local old, new = movement.old_range, movement.new_range
      local falls = movement.new < movement.base
      local key = table.concat({ old.first, old.last, new.first, new.last, tostring(falls) }, " ")
      if not groups[key] then
        groups[key] = { old = old, new = new, falls = falls }
        table.insert(groups, groups[key])
      end
      table.insert(groups[key], movement)
      for version = movement.first + 1, movement.last do
        by_version[version] = by_version[version] or {}
        table.insert(by_version[version], movement)
      end
    end
  end
  for _, group in ipairs(groups) do
    -- Any function that really moved within these versions may explain the movement of its callers.
    local suspects, guilty = { self = {}, total = {} }, { self = {}, total = {} }
    for version = group.old.first + 1, group.new.last do
      for _, movement in ipairs(by_version[version] or {}) do
        suspects[movement.figure][movement.lineage.number] = true
      end
    end
    local changes =
      Changes.new(window(history, group.old, group.new) --[[@as profkit.Costs]], sampling)
    -- The ends of a drift are means of several versions, so they show only part of it.
    local rules =
      { allowed = allowed[group[1].first] / 2, falls = group.falls, suspects = suspects }
    for _, finding in ipairs(blame(changes, rules)) do
      guilty[finding.figure][finding.number] = true
    end
    for _, movement in ipairs(group) do
      local number = movement.lineage.number
      if guilty[movement.figure][number] then
        movement.caller = main_caller(history, changes, number, group.falls and -1 or 1)
        blamed[#blamed + 1] = movement
      end
    end
  end
  for _, movement in ipairs(movements) do
    if
      not movement.lineage and not (movement.kind == "drift" and is_made_of_steps(movement, blamed))
    then
      blamed[#blamed + 1] = movement
    end
  end
  return blamed
end
