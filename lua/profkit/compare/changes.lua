--- The change in each function's cost between two sets of runs, as lists by the function's number.

local Noise = require "profkit.compare.noise"
local list = require("profkit.core").list
local statistics = require "profkit.compare.statistics"
local util = require "profkit.base.util"

local abs = math.abs

---Two-sided chances of a false alarm: for all self costs, all inclusive costs, the total, and each
---test of whether cost has left a place.
local ALPHA = { self = 0.03, total = 0.01, whole = 0.01, loss = 0.05 }

---@class profkit.Row: profkit.Change
---@field status "slower"|"faster"|"same"|"new"|"gone"|"renamed"
---@field was? string its name before a rename
---@field path_change number along its `path`
---@field via? string the end of that path

---@class profkit.Changes
---@field costs profkit.Costs
---@field noise profkit.Noise
---@field private sampling profkit.Sampling
---@field totals number[] by run
---@field total profkit.Change
---@field status (string|false)[] false for a number that is not in use
---@field self number[] the change in self cost
---@field inclusive number[] the change in inclusive cost, or in self cost where that is all there is
---@field recounted table<integer, boolean> the functions whose number of calls really changed
---@field was table<integer, string> the old names of those that were renamed
---@field private sums { self: number, total: number } of all functions' sizes
---@field private counting profkit.Noise for call counts
local Changes = { ALPHA = ALPHA }
Changes.__index = Changes

---The base's mean cost plus the new side's, each without its sign.
---@param series number[]
---@param base_count integer
---@return number
local function size_of(series, base_count)
  return abs(statistics.mean(series, 1, base_count) * 1.0)
    + abs(statistics.mean(series, base_count + 1, #series) * 1.0)
end

---@param costs profkit.Costs
---@param sampling profkit.Sampling
---@return profkit.Changes
function Changes.new(costs, sampling)
  local totals = costs.totals
  local ends = { costs.base, #totals }
  local noise = Noise.new(totals, ends, sampling, costs:costliest(Noise.MOST_FITTED))
  local changes = setmetatable({
    costs = costs,
    noise = noise,
    sampling = sampling,
    counting = Noise.new(totals, ends, { is_exact = true }, function() end),
    totals = totals,
    total = noise:estimate(totals, ALPHA.whole, true),
    sums = { self = 0.0, total = 0.0 },
    status = list(costs.count, false),
    self = list(costs.count, 0),
    inclusive = list(costs.count, 0),
    recounted = {},
    was = {},
  }, Changes)
  -- A function can be tested only once the sizes of all are known.
  local sums, untested, series = changes.sums, {}, nil
  for number = 1, costs.count do
    series = costs:series(number, series)
    local own, inclusive, differs = changes:measure(number, series)
    sums.self, sums.total = sums.self + own, sums.total + inclusive
    if differs then
      untested[#untested + 1] = number
    end
  end
  for _, number in ipairs(untested) do
    changes:test(number, costs:series(number, series))
  end
  return changes
end

---The same changes, tested against the noise that is usual between runs.
---@return profkit.Changes
function Changes:with_usual_noise()
  local changes = Changes.new(self.costs, util.merged(self.sampling, { assumes_noise = true }))
  for number, name in pairs(self.was) do
    changes.was[number], changes.status[number] = name, "renamed"
  end
  return changes
end

---The chance of a false alarm is shared among the functions by their cost, so thousands of tiny
---ones do not blunt the test for the few that matter.
---@param series number[]
---@param figure "self"|"total"
---@return number
function Changes:chance(series, figure)
  local sum = self.sums[figure]
  return ALPHA[figure] * (sum > 0 and math.min(size_of(series, self.costs.base) / sum, 1) or 1)
end

---@param series number[]
---@param figure "self"|"total"
---@return profkit.Change
function Changes:estimate(series, figure)
  return self.noise:estimate(series, self:chance(series, figure))
end

---Stores a function's changes, with the status `same`, which `test` may replace.
---@private
---@param number integer
---@param series profkit.Series
---@return number size of its self costs
---@return number size of its inclusive costs
---@return boolean differs there is something to test
function Changes:measure(number, series)
  local noise = self.noise
  local base, new, own = noise:means(series.self)
  local base_total, new_total, inclusive = noise:means(series.total)
  self.status[number] = (series.in_base or series.in_new) and "same"
  self.self[number], self.inclusive[number] = own, series.has_total and inclusive or own
  local differs = own ~= 0
    or series.in_base ~= series.in_new
    or series.has_calls and select(3, noise:means(series.calls)) ~= 0
  return abs(base * 1.0) + abs(new * 1.0), abs(base_total * 1.0) + abs(new_total * 1.0), differs
end

---@private
---@param number integer
---@param series profkit.Series
function Changes:test(number, series)
  local status = self:estimate(series.self, "self").status --[[@as string]]
  if series.has_calls and self.counting:estimate(series.calls, ALPHA.total).status ~= "same" then
    self.recounted[number] = true
  end
  if series.in_base ~= series.in_new then
    local is_real = status ~= "same"
      or self.recounted[number]
      or series.has_total and self:estimate(series.total, "total").status ~= "same"
    if is_real then
      status = series.in_new and "new" or "gone"
    end
  end
  self.status[number] = status
end

---@param old integer
---@param new integer
function Changes:rename(old, new)
  self.was[new] = self.costs:name(old)
  self.costs:join(old, new)
  self:measure(old, self.costs:series(old))
  self:measure(new, self.costs:series(new))
  self.status[new] = "renamed"
end

---A new row for a function.
---@param number integer
---@return table
function Changes:row(number)
  local fn, series = self.costs:record(number), self.costs:series(number)
  local own = self:estimate(series.self, "self")
  local total = series.has_total and self:estimate(series.total, "total") or {}
  -- stylua: ignore
  local row = {
    name = fn.name, file = fn.file, line = fn.line, column = fn.column, module = fn.module,
    base = own.base, new = own.new, change = own.change, low = own.low, high = own.high,
    base_total = total.base, new_total = total.new, change_total = total.change,
    low_total = total.low, high_total = total.high, status = self.status[number],
  }
  row.was, row.estimated = self.was[number], series.estimated
  row.self_estimated = series.self_estimated or nil
  if series.has_calls then
    row.base_calls, row.new_calls, row.change_calls = self.counting:means(series.calls)
  end
  return row
end

return Changes
