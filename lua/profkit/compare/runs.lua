--- One side of a comparison: a profile, or a list of runs.

local Builder = require "profkit.model.builder"
local Profile = require "profkit.model.profile"
local metrics = require "profkit.model.metrics"
local shareable = require "profkit.output.shareable"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local runs = {}

---@param side profkit.Profile|profkit.Profile[]
---@param name string
---@return profkit.Profile[]
function runs.listed(side, name)
  local list = Profile.is_profile(side) and { side } or side
  local count = type(list) == "table" and util.last_index(list) or 0
  for i = 1, math.max(count, 1) do
    if count == 0 or not Profile.is_profile(list[i]) then
      util.raise("%s must be a profile, or a list of one or more", name)
    end
  end
  return util.map(list, shareable.profile) -- a comparison quotes its runs before any report
end

---A run that shows the same metric as `reference`, and what turns its unit into the reference's.
---@param run profkit.Profile
---@param reference profkit.Profile
---@return profkit.Profile run
---@return number factor
function runs.aligned(run, reference)
  for _, metric in ipairs(run.metrics) do
    local factor = metric.name == reference.metric and units.factor(metric.unit, reference.unit)
    if factor then
      return run:use(metric.name), factor
    end
  end
  local message = "cannot compare: %s has the metric %s (%s), and %s does not"
  error(
    message:format(
      reference.source or "one profile",
      text.quote(reference.metric),
      reference.unit,
      run.source or "another"
    ),
    0
  )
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
    for _, metric in ipairs(run.metrics) do
      own[i] = metric.name == name and metric or own[i]
    end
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
function runs.using(list, metric)
  local wants_counts = metric == "calls"
  for _, known in ipairs(list[1].metrics) do
    wants_counts = wants_counts and known.name ~= "calls"
  end
  if wants_counts then
    return util.map(list, calls_of)
  end
  list = util.joined(list, {})
  list[1] = metric and list[1]:use(metric) or list[1]
  return in_common_terms(list)
end

---What to say beside a share of the total if part of that total is waiting, as in Node's profiles.
---@param list profkit.Profile[] in one metric
---@return string?
function runs.idle_note(list)
  local idle, total = 0.0, 0.0
  for _, profile in ipairs(list) do
    local run, factor = runs.aligned(profile, list[1])
    local store = run._data.store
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

return runs
