--- Finds the steps and the drifts in one cost over the versions.
--- A step that a straight line explains as well is dropped, and the slope between steps is tested as a
--- drift. The chance of a false alarm is shared among the versions.
---
--- A stretch is the versions between two steps. A score is the square of a Student's t: the weighted
--- sum of squares that a step or a line explains.

local statistics = require "profkit.compare.statistics"

local abs, max, min = math.abs, math.max, math.min

local REACH = 20 -- versions on each side: how far a step may be moved, and those that give its size
local LEAST_DRIFTING = 3 -- versions
local DRIFT_CHANCE = 0.25 -- of the chance of a false alarm; steps have the rest
local STEP_MARGIN = 3 -- by which a step must outscore a line, since its place was chosen to fit
local HINT_BONUS = 6 -- added to the score of a version at which another cost is known to step

---@class profkit.Course
---@field costs number[] the mean of each version
---@field allowed number[] by version: a change up to this is not reported
---@field chance number of a false alarm
---@field hints table<integer, true> the versions at which other costs step
---@field levels? number[] the means on the scale of the noise; none if there is no noise
---@field weights? number[] one over the variance of each level
---@field freedom? number

---@class profkit.Movement
---@field kind "step"|"drift"
---@field first integer the last version before it
---@field last integer the version in which it is complete
---@field base number
---@field new number
---@field old_range profkit.VersionRange the versions that show the cost before it
---@field new_range profkit.VersionRange

---Weighted least squares over any range of versions in constant time, from running sums.
---@param values number[]
---@param weights number[]?
---@return fun(first: integer, last: integer): number, number, number, number # the weight, the mean, and the centred sums of x * x and x * y
local function least_squares(values, weights)
  local w, x, y, xx, xy = { [0] = 0.0 }, { [0] = 0.0 }, { [0] = 0.0 }, { [0] = 0.0 }, { [0] = 0.0 }
  local origin = values[1]
  for i, value in ipairs(values) do
    local weight = weights and weights[i] or 1.0
    w[i], x[i], xx[i] = w[i - 1] + weight, x[i - 1] + weight * i, xx[i - 1] + weight * i * i
    y[i], xy[i] = y[i - 1] + weight * (value - origin), xy[i - 1] + weight * i * (value - origin)
  end
  return function(first, last)
    local before = first - 1
    local weight, sum_x, sum_y = w[last] - w[before], x[last] - x[before], y[last] - y[before]
    if first == last then
      return weight, values[first], 0, 0
    end
    return weight,
      origin + sum_y / weight,
      xx[last] - xx[before] - sum_x * sum_x / weight,
      xy[last] - xy[before] - sum_x * sum_y / weight
  end
end

---@class profkit.StepFinder: profkit.Course
---@field count integer of versions
---@field of_costs function least squares
---@field of_levels function
---@field threshold number the score that a step must pass
local Finder = {}
Finder.__index = Finder

---The score of a step at `at`, from the versions `first` to `at - 1` to those from `at` to `last`.
---@param first integer
---@param at integer
---@param last integer
---@return number
function Finder:score(first, at, last)
  local old_weight, old = self.of_levels(first, at - 1)
  local new_weight, new = self.of_levels(at, last)
  return (new - old) ^ 2 / (1 / old_weight + 1 / new_weight)
end

---@param first integer
---@param at integer
---@param last integer
---@return boolean
function Finder:is_large(first, at, last)
  local _, old = self.of_costs(max(first, at - REACH), at - 1)
  local _, new = self.of_costs(at, min(last, at + REACH - 1))
  return abs(new - old) > self.allowed[at - 1]
end

---Whether a difference between two stretches is a step, and not part of a slope. It is if a step fits
---better than a line, or stands out from the noise even when a line is fitted too.
---@param first integer
---@param at integer
---@param last integer
---@return boolean
function Finder:is_sharp(first, at, last)
  if last - first == 1 then
    return true
  end
  local _, _, xx, xy = self.of_levels(first, last)
  local _, _, old_xx, old_xy = self.of_levels(first, at - 1)
  local _, _, new_xx, new_xy = self.of_levels(at, last)
  local step, line = self:score(first, at, last), xy ^ 2 / xx
  local both = step + (old_xy + new_xy) ^ 2 / (old_xx + new_xx)
  return step + (self.hints[at] and HINT_BONUS or 0) > line + STEP_MARGIN
    or both - line > self.threshold
      and abs(self.costs[at] - self.costs[at - 1]) > self.allowed[at - 1]
end

---Compares 1, 2, 4... versions on each side of every version, never across a step that is already
---found. Narrow comparisons come first, so that a rise which was soon undone is not averaged away.
---@return integer[] steps in order
function Finder:candidates()
  local count, steps, width = self.count, {}, 1
  while width < 2 * count do
    local scores, found, first = {}, {}, 1
    for i = 1, #steps + 1 do
      local last = (steps[i] or count + 1) - 1
      for at = first + 1, last do
        local from, to = max(first, at - width), min(last, at + width - 1)
        local score = self:score(from, at, to)
        if score > self.threshold and self:is_large(from, at, to) then
          found[#found + 1], scores[at] = at, score
        end
      end
      first = last + 1
    end
    for _, at in ipairs(statistics.ranked(found, scores)) do
      if scores[at] then
        steps[#steps + 1] = at
        for near = at - width + 1, at + width - 1 do
          scores[near] = nil
        end
      end
    end
    table.sort(steps)
    width = width * 2
  end
  return steps
end

---Moves each step to where it best divides the stretches on its two sides, and keeps it if it holds
---there.
---@param steps integer[]
---@return integer[]
function Finder:confirmed(steps)
  local kept = {}
  for i, near in ipairs(steps) do
    local first, last = kept[#kept] or 1, (steps[i + 1] or self.count + 1) - 1
    local best, best_score = near, -1
    for at = max(first + 1, near - REACH), min(last, near + REACH) do
      local score = self:score(first, at, last) + (self.hints[at] and HINT_BONUS or 0)
      if score > best_score then
        best, best_score = at, score
      end
    end
    if
      self:score(first, best, last) > self.threshold
      and self:is_large(first, best, last)
      and self:is_sharp(first, best, last)
    then
      kept[#kept + 1] = best
    end
  end
  return #kept < #steps and self:confirmed(kept) or kept
end

---@return integer[]
function Finder:steps()
  if self.levels then
    return self:confirmed(self:candidates())
  end
  local steps = {}
  for at = 2, self.count do
    steps[#steps + 1] = self:is_large(at - 1, at, at) and at or nil
  end
  return steps
end

---@param first integer
---@param at integer
---@param last integer
---@return profkit.Movement
function Finder:step(first, at, last)
  local reach = self.levels and REACH or 1 -- without noise, neighbours give the exact change
  local old = { first = max(first, at - reach), last = at - 1 }
  local new = { first = at, last = min(last, at + reach - 1) }
  -- stylua: ignore
  return {
    kind = "step", first = at - 1, last = at, old_range = old, new_range = new,
    base = (statistics.mean(self.costs, old.first, old.last)),
    new = (statistics.mean(self.costs, new.first, new.last)),
  }
end

---@param first integer
---@param last integer
---@return profkit.Movement?
function Finder:drift(first, last)
  local length = last - first + 1
  if length < LEAST_DRIFTING then
    return nil
  end
  local base, new, reach = self.costs[first], self.costs[last], 1
  if self.levels then
    local _, _, xx, xy = self.of_levels(first, last)
    local chance = self.chance * DRIFT_CHANCE * length / self.count
    if xy ^ 2 / xx <= statistics.critical(chance, self.freedom) ^ 2 then
      return nil
    end
    local _, mean, cost_xx, cost_xy = self.of_costs(first, last)
    local half = cost_xy / cost_xx * (length - 1) / 2
    local floor = min(base, new, 0) -- a line through a curve may end below 0, where no cost is
    base, new, reach = max(mean - half, floor), max(mean + half, floor), min(length // 3, REACH)
  end
  -- stylua: ignore
  return abs(new - base) > self.allowed[first] and {
    kind = "drift", first = first, last = last, base = base, new = new,
    old_range = { first = first, last = first + reach - 1 },
    new_range = { first = last - reach + 1, last = last },
  } or nil
end

---@param course profkit.Course
---@return profkit.Movement[]
return function(course)
  local finder = setmetatable(course, Finder) --[[@as profkit.StepFinder]]
  finder.count, finder.of_costs = #course.costs, least_squares(course.costs)
  if course.levels then
    local chance = course.chance * (1 - DRIFT_CHANCE) / (finder.count - 1)
    finder.of_levels = least_squares(course.levels, course.weights)
    finder.threshold = statistics.critical(chance, course.freedom) ^ 2
  end
  local steps, movements = finder:steps(), {}
  for i = 1, #steps + 1 do
    local first, last = steps[i - 1] or 1, (steps[i] or finder.count + 1) - 1
    if i > 1 then
      movements[#movements + 1] = finder:step(steps[i - 2] or 1, first, last)
    end
    movements[#movements + 1] = finder:drift(first, last)
  end
  return movements
end
