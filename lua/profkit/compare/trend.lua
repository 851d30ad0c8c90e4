--- pk.trend: the versions at which the total or a function stepped beyond the noise, and slow drifts.

local History = require "profkit.compare.trend.history"
local RunList = require "profkit.read.run_list"
local declared = require "profkit.base.options"
local findings_of = require "profkit.compare.trend.findings"
local private = require "profkit.base.private"
local set_aside_outliers = require "profkit.compare.outliers"
local sides = require "profkit.compare.runs"
local tables = require "profkit.compare.trend.tables"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local FLOOR = 0.1 -- of the smallest change that is reported: smaller costs are not kept run by run
local MOST_LINES = 5 -- of warnings, and of each kind of note: a thousand runs may have one each

---@class profkit.TrendOptions
---@field min_change? number in percent of the total
---@field normalize? boolean
---@field metric? string
---@field names? string[] of the versions

---@class profkit.Trend
---@field versions (string|integer)[] as they were given
---@field labels string[] the same for people, with no absolute path
---@field history profkit.History
---@field findings profkit.TrendFinding[]
---@field totals number[] by version
---@field runs integer
---@field metric string
---@field unit string
---@field filters string[]
---@field min_change number
---@field notes string[]
---@field warnings string[]

local trend = {}

trend.options = {
  min_change = {
    type = "number",
    argument = "PERCENT",
    default = 1,
    about = "the smallest change to report, as a share of the total",
  },
  normalize = { about = "compare shares, not costs" },
}

---Paths lose the directory that they all share. One that is still absolute keeps only its last name.
---@param versions (string|integer)[]
---@return string[]
local function labels_of(versions)
  local names = util.map(versions, function(version)
    return tostring(version):match "^(.*[^/])/*$" or "/"
  end)
  local shared = tostring(names[1]):match "^.+/" or ""
  for _, name in ipairs(names) do
    while name:sub(1, #shared) ~= shared do
      shared = shared:match "^(.+/).*/" or ""
    end
  end
  return util.map(names, function(name)
    return private.file_name(name:sub(#shared + 1))
  end)
end

---Loads a version's runs, and refuses those that `check` would not pass.
---@param version any
---@param label string
---@param metric string?
---@return profkit.Profile[]
local function load_version(version, label, metric)
  local runs = {}
  for run in RunList.new(version, { metric = metric ~= "calls" and metric or nil }):each() do
    if run.cut and run.cut.is_certain then
      local message =
        "trend: %s; a run that stops short looks faster, so record it again or remove it"
      util.raise(message, run.cut.message)
    end
    runs[#runs + 1] = run
  end
  return sides.listed(runs, "version " .. label)
end

---Brings a version's runs to the metric and unit of the first run of all.
---@param runs profkit.Profile[]
---@param first profkit.Profile
---@param metric string?
---@return profkit.Profile[] runs
---@return number[] factors
---@return profkit.Profile reference the first run, showing that metric
local function aligned(runs, first, metric)
  local reference = sides.using({ first }, metric)[1]
  local all, factors = sides.aligned(sides.using(util.joined({ first }, runs), metric))
  local converted = table.remove(all, 1)
  -- Samples at another interval have become time, and go back to the first run's samples.
  local back = converted.unit == reference.unit and 1
    or 1 / reference.metrics[reference._index].interval
  table.remove(factors, 1)
  for i, factor in ipairs(factors) do
    factors[i] = factor * back
  end
  return all, factors, reference
end

---@param lines string[]
---@param noun string
---@return string[]
local function first_few(lines, noun)
  local few = table.move(lines, 1, math.min(#lines, MOST_LINES), 1, {})
  if #lines > MOST_LINES then
    table.insert(few, ("... and %s."):format(text.plural(#lines - MOST_LINES, "more " .. noun)))
  end
  return few
end

---Reads the versions into a trend's history.
---@param result table
---@param versions table
---@param settings profkit.TrendOptions
---@return profkit.Sampling sampling the noisiest of any version
local function read(result, versions, settings)
  local noisiest = { is_exact = true, period = 0, total_period = 0, assumes_noise = true }
  local first, wanted_total
  local warnings, set_aside, doubts = {}, {}, {}
  for place, label in ipairs(result.labels) do
    local loaded = load_version(versions[place], label, settings.metric)
    first = first or loaded[1]
    local runs, factors, reference = aligned(loaded, first, settings.metric)
    sides.require_cost(runs, "trend", "version " .. label)
    runs = util.map(runs, sides.without_waiting)
    result.metric, result.unit, result.filters = reference.metric, reference.unit, reference.filters
    result.runs = result.runs + #runs
    for i, run in ipairs(runs) do
      if run.cut then
        table.insert(doubts, ("Run %d of %s may be cut off, and so look faster."):format(i, label))
      end
      table.move(run.warnings, 1, #run.warnings, #warnings + 1, warnings)
    end
    local outliers
    runs, factors, outliers = set_aside_outliers(runs, factors, #runs)
    for _, outlier in ipairs(outliers) do
      local note = "Set aside as an outlier: run %d of %s, whose total is %s times the median."
      table.insert(set_aside, note:format(outlier.run, label, units.count(outlier.factor)))
    end
    for i, run in ipairs(runs) do
      if settings.normalize and run.total ~= 0 then
        wanted_total = wanted_total or run.total * 1.0 * factors[i]
        factors[i] = wanted_total / run.total
      end
    end
    local sampling = sides.sampling(runs, sides.noisiest_metric(runs, factors))
    noisiest.is_exact = noisiest.is_exact and sampling.is_exact
    noisiest.period = math.max(noisiest.period, sampling.period)
    noisiest.total_period = math.max(noisiest.total_period, sampling.total_period)
    result.history:add(runs, factors, noisiest)
  end
  result.notes = util.joined(first_few(doubts, "such run"), first_few(set_aside, "outlier"))
  result.warnings = first_few(util.distinct(warnings), "warning")
  return noisiest
end

---Raises if the versions cannot be compared.
---@param versions table
---@param options profkit.TrendOptions?
---@return profkit.Trend
function trend.new(versions, options)
  local known = util.merged(trend.options, { metric = {}, names = { many = true, default = {} } })
  local settings = declared.resolve("trend", known, options)
  local count = type(versions) == "table" and util.last_index(versions) or 0
  if count < 2 then
    util.raise "a trend needs two or more versions, oldest first: each a run, or a directory of runs"
  end
  local names = {}
  for place = 1, count do
    names[place] = settings.names[place]
      or type(versions[place]) == "string" and versions[place]
      or place
  end
  local share = settings.min_change / 100
  -- stylua: ignore
  local result = {
    versions = names, labels = labels_of(names), history = History.new(share * FLOOR),
    min_change = settings.min_change, runs = 0,
  }
  local sampling = read(result, versions, settings)
  result.totals = result.history:means(result.history.totals)
  local allowed = util.map(result.totals, function(total)
    return math.abs(total) * (share + 1e-12)
  end)
  result.findings = findings_of(result.history, sampling, allowed)
  if result.runs == count and not sampling.is_exact then
    table.insert(result.notes, 1, "With one run a version, a disturbed run looks like a change.")
  end
  if settings.normalize then
    table.insert(result.notes, "Shares are compared: every run is scaled to the first run's total.")
  end
  return result
end

---@param versions table
---@param options profkit.TrendOptions?
---@return profkit.Rows? rows
---@return string? message
function trend.rows(versions, options)
  return util.attempt(function()
    local result = trend.new(versions, options)
    local rows = tables.changes(result)
    rows:about().warnings = result.warnings
    return rows
  end)
end

return trend
