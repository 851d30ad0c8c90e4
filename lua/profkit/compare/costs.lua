--- The figures of every function and call in every run, under one numbering of the functions.
--- They stay in each run's graph and are read when needed, so no function has a table of its own.

local identity = require "profkit.base.identity"
local list = require("profkit.core").list
local match = require "profkit.compare.matching"
local merge = require "profkit.read.merge"
local stable_name = require "profkit.compare.stable_name"

---@class profkit.Costs
---@field runs profkit.Profile[] the base ones, then the new
---@field base integer how many are base ones
---@field count integer the last function's number
---@field factors number[] by run: what its costs are multiplied by
---@field totals number[] by run, so multiplied
---@field numbers table<integer, integer>[] by run and id
---@field estimated boolean as for a profile, if it is so of any run
---@field self_estimated boolean
---@field is_flat boolean some run does not say who called whom
---@field private ids table<integer, integer|false>[] by run and number
---@field private graphs profkit.core.Graph[]
local Costs = {}
Costs.__index = Costs

---One record for several spellings of a function, such as `hot (w.py)` for each of its lines.
---@param fn profkit.Function
---@return profkit.Function
local function common_record(fn)
  local name, place, counter = stable_name(fn.name)
  if counter or (place and place.is_start) then
    name = fn.name
  elseif place and place.file then
    name = ("%s (%s)"):format(name, place.file)
  end
  return { name = name, file = fn.file, line = fn.line, column = fn.column, module = fn.module }
end

---Merges a run's functions that were given one number, so that their inclusive cost counts once.
---@param run profkit.Profile
---@param numbers table<integer, integer>
---@param is_shared table<integer, boolean> by number
---@return profkit.Profile run
---@return table<integer, integer> numbers
local function with_spellings_merged(run, numbers, is_shared)
  local replacements, common, by_identity = {}, {}, {}
  for id, fn in ipairs(run._data:records()) do
    local number = numbers[id]
    if is_shared[number] then
      common[number] = common[number] or common_record(fn)
      replacements[fn] = common[number]
    end
    if number then
      by_identity[identity(replacements[fn] or fn)] = number
    end
  end
  run = run:rewrite {
    rename = function(fn)
      return replacements[fn]
    end,
  }
  numbers = {}
  for id = 1, run._data.store:sizes() do
    numbers[id] = by_identity[identity((run._data:record(id)))]
  end
  return run, numbers
end

---@param numbers table<integer, integer>
---@param count integer
---@return table<integer, integer|false> ids
---@return table<integer, boolean> is_shared
local function inverted(numbers, count)
  local ids, is_shared = list(count, false), {}
  for id, number in pairs(numbers) do
    if ids[number] then
      is_shared[number] = true
    end
    ids[number] = id
  end
  return ids, is_shared
end

---@param runs profkit.Profile[] in one metric
---@param base_count integer
---@param factors number[]
---@return profkit.Costs
function Costs.new(runs, base_count, factors)
  local numbers, count = match(runs, base_count)
  local costs = { base = base_count, count = count, factors = factors, numbers = numbers }
  costs.runs, costs.ids, costs.graphs, costs.totals = {}, {}, {}, {}
  for i, run in ipairs(runs) do
    local ids, is_shared = inverted(numbers[i], count)
    if next(is_shared) then
      run, numbers[i] = with_spellings_merged(run, numbers[i], is_shared)
      ids = inverted(numbers[i], count)
    end
    costs.runs[i], costs.ids[i], costs.graphs[i] = run, ids, run._data:graph(run._index)
    costs.totals[i] = run.total * factors[i]
    costs.estimated = costs.estimated or run.estimated or false
    costs.self_estimated = costs.self_estimated or run.self_estimated or false
    costs.is_flat = costs.is_flat or run.shape == "flat"
  end
  return setmetatable(costs, Costs)
end

---A function's figures, each with one value for every run: 0 where the run lacks the function.
---@class profkit.Series
---@field self number[]
---@field total number[]
---@field calls number[]
---@field has_total boolean
---@field has_calls boolean
---@field in_base boolean
---@field in_new boolean
---@field estimated boolean
---@field self_estimated boolean

---@param number integer
---@param series profkit.Series? one to fill again
---@return profkit.Series
function Costs:series(number, series)
  series = series or { self = {}, total = {}, calls = {} }
  local owns, totals, counts = series.self, series.total, series.calls
  local has_total, has_calls, in_base, in_new = true, true, false, false
  local estimated, self_estimated = self.estimated, self.self_estimated
  for run, graph in ipairs(self.graphs) do
    local id = self.ids[run][number]
    if id then
      local own, total, calls, _, is_estimate, self_is_estimate = graph:function_at(id)
      local factor = self.factors[run]
      owns[run], totals[run], counts[run] = (own or 0) * factor, (total or 0) * factor, calls or 0
      has_total, has_calls = has_total and total ~= nil, has_calls and calls ~= nil
      estimated, self_estimated = estimated or is_estimate, self_estimated or self_is_estimate
      in_base, in_new = in_base or run <= self.base, run > self.base
    else
      owns[run], totals[run], counts[run] = 0, 0, 0
    end
  end
  series.has_total, series.has_calls, series.in_base, series.in_new =
    has_total, has_calls, in_base, in_new
  series.estimated, series.self_estimated = estimated, self_estimated
  return series
end

---Iterates over the self costs of the first run's costliest functions, the largest first.
---@param count integer
---@return fun(): number[]?
function Costs:costliest(count)
  local ids, at, series = nil, 0, nil
  return function()
    ids, at = ids or self.graphs[1]:rank("self", count), at + 1
    series = ids[at] and self:series(self.numbers[1][ids[at]], series)
    return series and series.self
  end
end

---The store of the last run that has a function, and its id there.
---@param number integer
---@param last integer? the last run to look in
---@return profkit.Data?
---@return integer
function Costs:latest(number, last)
  for run = last or #self.runs, 1, -1 do
    if self.ids[run][number] then
      return self.runs[run]._data, self.ids[run][number] --[[@as integer]]
    end
  end
  return nil, 0
end

---A new record of a function, as on the new side if it is there.
---@param number integer
---@param last integer? the last run to look in
---@return profkit.Function
function Costs:record(number, last)
  local data, id = self:latest(number, last)
  return (assert(data):record(id))
end

---@param number integer
---@return string
function Costs:name(number)
  local data, id = self:latest(number)
  return (assert(data).store:function_at(id))
end

---Iterates over a function's callers or callees, other than itself, each with the inclusive cost of
---those calls in every run. That list is filled again at each step.
---@param number integer
---@param direction "callers"|"callees"
---@return fun(): integer?, number[]
function Costs:arcs(number, direction)
  local others, by_run, is_listed = {}, {}, { [number] = true }
  for run, profile in ipairs(self.runs) do
    local id, numbers, costs = self.ids[run][number], self.numbers[run], {}
    local graph = profile._data:graph(profile._index, true)
    for _, arc in ipairs(id and graph:arcs_of(id, direction == "callers") or {}) do
      local caller, callee, _, total = graph:arc_at(arc)
      local other = numbers[direction == "callers" and caller or callee]
      costs[other] = (total or 0) * self.factors[run]
      if not is_listed[other] then
        others[#others + 1], is_listed[other] = other, true
      end
    end
    by_run[run] = costs
  end
  local at, series = 0, {}
  return function()
    at = at + 1
    for run, costs in ipairs(by_run) do
      series[run] = costs[others[at]] or 0
    end
    return others[at], series
  end
end

---Makes a function that only the base has the same as one that only the new side has.
---@param old integer
---@param new integer
function Costs:join(old, new)
  for run = 1, self.base do
    local ids = self.ids[run]
    if ids[old] then
      self.numbers[run][ids[old]], ids[new], ids[old] = new, ids[old], false
    end
  end
end

---The mean of one side's runs, with its functions named as on the new side.
---@param side "base"|"new"
---@param metric { name: string, unit: string }
---@return profkit.Profile
function Costs:mean(side, metric)
  local first, last = 1, self.base
  if side == "new" then
    first, last = self.base + 1, #self.runs
  end
  local run = first - 1
  local sum, problem = merge(function()
    run = run + 1
    if run > last then
      return nil
    end
    local plan, number_of = { metric = metric, scale = self.factors[run] }, {}
    -- The last run has these names already. But renaming also keeps the order of functions, by which
    -- a graph's estimated stacks break ties.
    if run < #self.runs or self.runs[run].shape == "graph" then
      for id, fn in ipairs(self.runs[run]._data:records()) do
        number_of[fn] = self.numbers[run][id]
      end
      function plan.rename(fn)
        return number_of[fn] and self:record(number_of[fn])
      end
    end
    return self.runs[run]:rewrite(plan)
  end)
  sum = sum or error(problem, 0)
  return first == last and sum or sum:rewrite { scale = 1 / (last - first + 1) }
end

return Costs
