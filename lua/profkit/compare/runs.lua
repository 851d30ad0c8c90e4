--- Prepares the runs that are to be compared: checks them, and brings them to one metric and unit.

local Builder = require "profkit.model.builder"
local Profile = require "profkit.model.profile"
local metrics = require "profkit.model.metrics"
local shareable = require "profkit.output.shareable"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local sides = {}

---@param side profkit.Profile|profkit.Profile[]
---@param name string
---@return profkit.Profile[]
function sides.listed(side, name)
  local list = Profile.is_profile(side) and { side } or side
  local count = type(list) == "table" and util.last_index(list) or 0
  for i = 1, math.max(count, 1) do
    if count == 0 or not Profile.is_profile(list[i]) then
      util.raise("%s must be a profile, or a list of one or more", name)
    end
  end
  return util.map(list, shareable.profile) -- a comparison quotes its runs before any report
end

---@param run profkit.Profile
---@param name string
---@return profkit.Metric?
local function metric_named(run, name)
  return util.filter(run.metrics, function(metric)
    return metric.name == name
  end)[1]
end

---The runs, all showing the first one's metric, and what turns the unit of each into the first one's.
---@param list profkit.Profile[]
---@return profkit.Profile[] runs
---@return number[] factors
function sides.aligned(list)
  local first, runs, factors = list[1], {}, {}
  for i, run in ipairs(list) do
    local metric = metric_named(run, first.metric)
    factors[i] = metric and units.factor(metric.unit, first.unit)
      or util.raise(
        "cannot compare: %s has the metric %s (%s), and %s does not",
        first.source or "one profile",
        text.quote(first.metric),
        first.unit,
        run.source or "another"
      )
    runs[i] = run:use(first.metric)
  end
  return runs, factors
end

---A flat profile in which the cost of each function is the number of calls to it.
---@param run profkit.Profile
---@return profkit.Profile
local function calls_of(run)
  local builder <close> = Builder.new { metrics = { { name = "calls" } }, shape = "flat" }
  local graph, is_counted = run._data:graph(run._index), false
  for _, id in ipairs((graph:rank "self")) do
    local _, _, calls = graph:function_at(id)
    if calls then
      builder:cost(builder:fn((run._data:record(id))), calls, { calls = calls })
      is_counted = true
    end
  end
  if not is_counted then
    local cause = run.estimated and "the filters have left it none; try --match"
      or "they come from tracing profilers, such as callgrind and cProfile"
    util.raise("%s has no call counts: %s", run.source or "the profile", cause)
  end
  local fields = {}
  for _, name in ipairs { "format", "source", "sources", "filters", "matches", "warnings", "cut" } do
    fields[name] = run[name]
  end
  return assert(builder:finish()):_with(fields)
end

---Counts of samples that were taken at different intervals are compared as time.
---@param list profkit.Profile[]
---@return profkit.Profile[]
local function in_common_terms(list)
  local name, own = list[1].metric, {}
  local common = list[1].metrics[list[1]._index]
  for i, run in ipairs(list) do
    own[i] = metric_named(run, name)
    common = own[i] and metrics.common(common, own[i]) or common
  end
  for i, run in ipairs(common.unit == "ns" and list or {}) do
    if own[i] and own[i].interval then
      list[i] = run:rewrite { metric = { name = name, unit = "ns" }, scale = own[i].interval }
    end
  end
  return list
end

---The runs, with the first showing a metric. Where none is named so, "calls" is the call counts.
---@param list profkit.Profile[]
---@param metric string?
---@return profkit.Profile[]
function sides.using(list, metric)
  if metric == "calls" and not metric_named(list[1], "calls") then
    return util.map(list, calls_of)
  end
  list = util.joined(list, {})
  list[1] = metric and list[1]:use(metric) or list[1]
  return in_common_terms(list)
end

---What to say beside a share of the total if part of that total is waiting, as in Node's profiles.
---@param list profkit.Profile[] in one metric
---@return string?
function sides.idle_note(list)
  local idle, total, runs, factors = 0.0, 0.0, sides.aligned(list)
  for i, run in ipairs(runs) do
    local store, factor = run._data.store, factors[i]
    for id = 1, store:sizes() do
      if store:function_at(id) == "(idle)" then
        idle = idle + (run._data:graph(run._index):function_at(id) or 0) * 1.0 * factor
      end
    end
    total = total + run.total * 1.0 * factor
  end
  local note = "(idle) is %s of the total, so every share is smaller than that of the busy time;"
    .. " --ignore '=(idle)' leaves it out"
  return idle > 0 and note:format(units.percent(idle, total)) or nil
end

---The coarsest sampling, or the least exact kind, sets the noise.
---@param runs profkit.Profile[]
---@param factors number[]
---@return profkit.Metric
function sides.noisiest_metric(runs, factors)
  local metric = { name = runs[1].metric, kind = "exact" }
  for run, profile in ipairs(runs) do
    local own = profile.metrics[profile._index]
    metric.kind = metric.kind == "exact" and own.kind or metric.kind
    metric.waits = metric.waits or own.waits
    if own.period then
      metric.period = math.max(math.abs(own.period * factors[run]), metric.period or 0)
    end
  end
  return metric
end

---How much of the noise is due to sampling. A periodic timer measures the total to within one tick,
---so the total has sampling error only where filters kept some of the samples, or where the samples
---are taken at random, as allocations are.
---@param runs profkit.Profile[]
---@param metric profkit.Metric
---@return profkit.Sampling
function sides.sampling(runs, metric)
  local period, chance = metric.kind == "sampled" and metric.period or 0, 0
  for _, run in ipairs(runs) do
    local own = run.metrics[run._index]
    if run.unit == "bytes" or run.total <= 0 or run.unfiltered_total < run.total then
      chance = 1
    else
      local rounding = (own.period or 0) / 6 / run.total
      chance = math.max(chance, 1 - run.total / run.unfiltered_total + rounding)
    end
  end
  local total_period = period * math.min(chance, 1)
  return { is_exact = metric.kind == "exact", period = period, total_period = total_period }
end

---Whether a run measured anything. An exact metric, such as leaked bytes, may rightly be 0, so it is
---enough that another metric has cost.
---@param run profkit.Profile
---@return boolean
local function has_cost(run)
  local own = run.metrics[run._index]
  for _, metric in ipairs(util.joined({ own }, own.kind == "exact" and run.metrics or {})) do
    local view = run:use(metric.name)
    if view.total ~= 0 or view:has_negative_costs() then
      return true
    end
  end
  return false
end

---Raises if the profiler took no samples in a run, or if the filters left nothing of any run: such
---runs would look fast. That the filters leave nothing of some runs may be chance, and is allowed.
---@param runs profkit.Profile[]
---@param command string
---@param side string such as "the new runs"
function sides.require_cost(runs, command, side)
  local is_any_left = false
  for i, run in ipairs(runs) do
    if has_cost(run) then
      is_any_left = true
    elseif #run.filters == 0 or run.unfiltered_total == 0 then
      local message = "%s: %s measured nothing, as its %s is 0; record it again, or for longer"
      util.raise(
        message,
        command,
        run.source or ("run %d of %s"):format(i, side),
        text.printable(run.metric)
      )
    end
  end
  if not is_any_left then
    util.raise(
      "%s: nothing is left of %s after the filters (%s); if a function was renamed, "
        .. "select both names; the report top shows what each filter matches",
      command,
      side,
      table.concat(runs[1].filters, "; ")
    )
  end
end

---Waiting would make every share smaller, so it counts only in the metric that is about it.
---@param run profkit.Profile
---@return profkit.Profile
function sides.without_waiting(run)
  if run.metric == "wall" or run:waiting() == 0 then
    return run
  end
  return run:rewrite {
    labels = function(labels)
      return labels.activity ~= "waiting"
    end,
  }
end

return sides
