--- pk.diff: what changed between two sets of runs, and which of it is more than noise.

local Changes = require "profkit.compare.changes"
local Costs = require "profkit.compare.costs"
local Ranking = require "profkit.compare.ranking"
local declared = require "profkit.base.options"
local find_renames = require "profkit.compare.renames"
local layout = require "profkit.compare.layout"
local registries = require "profkit.base.registry"
local reporting = require "profkit.output.reporting"
local set_aside_outliers = require "profkit.compare.outliers"
local sides = require "profkit.compare.runs"
local text = require "profkit.base.text"
local util = require "profkit.base.util"
local verdict_of = require "profkit.compare.verdict"

---@class profkit.Diff
---@field base profkit.Profile the mean run, with its functions named as on the new side
---@field new profkit.Profile
---@field runs { base: integer, new: integer } as given
---@field outliers profkit.Outlier[] the runs that were set aside
---@field total profkit.Change
---@field normalized boolean
---@field metric string
---@field unit string
---@field notes string[] how far the figures can be trusted
---@field warnings string[]
---@field _is_noise_unknown boolean
---@field _ranking profkit.Ranking
---@field _sides { base: table, new: table } what a table's heading needs of the mean runs
---@field _rows? profkit.Rows
local Diff = {}
local class = { __name = "profkit.Diff" }

---Every function's change: real ones first, the largest first.
---@return profkit.Rows
function Diff:rows()
  self._rows = self._rows or layout.rows(self, 0)
  return self._rows
end

---Whether anything grew by more than a share of the base total, as `pk.check` judges it.
---@param percent number
---@return profkit.Verdict
function Diff:verdict(percent)
  local option = { percent = { type = "number", argument = "PERCENT" } }
  percent = declared.resolve("verdict", option, { percent = percent or false }).percent
  local ranking = self._is_noise_unknown and Ranking.new(self._ranking.changes:with_usual_noise())
  return verdict_of(self, ranking or self._ranking, percent)
end

---@private
---The report for a name, and its options. It is run on the new side, with the option `diff`.
---@param name string?
---@param options table?
---@return string|profkit.Report report
---@return table options
---@return table subject
function Diff:resolve(name, options)
  local is_table = not name or name == "top" or name == "diff"
  if not (is_table or (registries.get("reports", name).options or {}).diff) then
    local message = "a comparison is a table, html, flame or a report with the option diff, not %s"
    util.raise(message, text.quote(name))
  end
  options = util.merged(declared.table("diff", options), { diff = self })
  if is_table then
    return layout.report, options, self._sides.new
  end
  return name, --[[@as string]]
    options,
    self.new
end

---The table of changes, or a report that has the option `diff`, such as "html", as a string.
---@param name string|table|nil
---@param options table?
---@return string
function Diff:report(name, options)
  if type(name) == "table" then
    return self:report(nil, name)
  end
  local report, resolved, subject = self:resolve(name, options)
  return reporting.to_string(subject, report, resolved)
end

---Writes the report that `options.report` names, or that the file's name asks for.
---@param target string|file*
---@param options table?
---@return true? written
---@return string? message
function Diff:write(target, options)
  local name, problem = declared.table("write", options).report, nil
  if not name and type(target) == "string" then
    name, problem = reporting.name_for(target)
  end
  if problem then
    return nil, problem
  end
  local report, resolved, subject = util.attempt(self.resolve, self, name, options)
  if not report then
    return nil, resolved
  end
  resolved.report = report
  return reporting.write(subject, target, resolved)
end

local methods = util.guarded(Diff, class, "diff")

---`base` and `new` take as much memory as a run each, so they are made when first asked for.
function class.__index(diff, key)
  if key == "base" or key == "new" then
    diff[key] = diff._ranking.changes.costs:mean(key, { name = diff.metric, unit = diff.unit })
    return diff[key]
  end
  return methods[key]
end

function class.__tostring(diff)
  local width = require("profkit.base.system").terminal_width(io.stdout)
  return (diff:report({ width = width }):gsub("\n$", ""))
end

---Changes the factors so that every run has the base's mean total.
---@param runs profkit.Profile[]
---@param factors number[]
---@param base_count integer
local function scale_to_base(runs, factors, base_count)
  local mean = 0
  for run = 1, base_count do
    mean = mean + runs[run].total * 1.0 * factors[run] / base_count
  end
  for run, profile in ipairs(runs) do
    factors[run] = profile.total ~= 0 and mean / profile.total or factors[run]
  end
end

local STRENGTH = { flat = 1, graph = 2, stacks = 3 }

---What a table's heading shows of a side's mean run. Any other field makes that run, which is costly.
---@param diff profkit.Diff
---@param side "base"|"new"
---@param metric profkit.Metric
---@return table
local function side_summary(diff, side, metric)
  local costs = diff._ranking.changes.costs
  local first = side == "base" and 1 or costs.base + 1
  local last = side == "base" and costs.base or #costs.runs
  local leader, total = costs.runs[first], diff.total[side]
  -- stylua: ignore
  local summary = {
    metric = diff.metric, unit = diff.unit, metrics = { util.merged(metric, { unit = diff.unit }) },
    total = total, percent_base = total, unfiltered_total = total, warnings = diff.warnings,
    format = leader.format, shape = leader.shape, filters = leader.filters, matches = leader.matches,
    source = leader.source or false, estimated = costs.estimated, self_estimated = costs.self_estimated,
  }
  if leader.source and last > first and costs.runs[last].source ~= leader.source then
    summary.source = ("%s and %d more"):format(leader.source, last - first)
  end
  for run = first, last do
    local profile = costs.runs[run]
    local dropped = (profile.unfiltered_total - profile.total) * costs.factors[run]
    if dropped ~= 0 then
      summary.unfiltered_total = summary.unfiltered_total + dropped / (last - first + 1)
    end
    summary.format = summary.format == profile.format and summary.format or "mixed"
    summary.shape = STRENGTH[profile.shape] < STRENGTH[summary.shape] and profile.shape
      or summary.shape
  end
  return setmetatable(summary, {
    __index = function(_, key)
      return diff[side][key]
    end,
  })
end

---Whether two profiles were cut from one file by different filters.
---@param base profkit.Profile
---@param new profkit.Profile
---@return boolean
local function are_parts_of_one(base, new)
  return table.concat(base.sources, "\n") == table.concat(new.sources, "\n")
    and #base.filters > 0
    and #new.filters > 0
    and table.concat(base.filters, "\n") ~= table.concat(new.filters, "\n")
end

---@param profiles profkit.Profile[]
---@param given_base integer how many are base ones
---@param normalize boolean?
---@return profkit.Diff
local function compare(profiles, given_base, normalize)
  local aligned, conversions = sides.aligned(profiles)
  local runs, factors, outliers, base_count = set_aside_outliers(aligned, conversions, given_base)
  if normalize then
    scale_to_base(runs, factors, base_count)
  end
  local metric = sides.noisiest_metric(runs, factors)
  local changes = Changes.new(Costs.new(runs, base_count, factors), sides.sampling(runs, metric))
  if not are_parts_of_one(runs[1], runs[#runs]) then -- within one run nothing is renamed
    find_renames(changes)
  end
  local warnings = {}
  for _, profile in ipairs(profiles) do
    table.move(profile.warnings, 1, #profile.warnings, #warnings + 1, warnings)
  end
  local diff = setmetatable({
    runs = { base = given_base, new = #profiles - given_base },
    outliers = outliers,
    normalized = normalize and true or false,
    total = changes.total,
    metric = profiles[1].metric,
    unit = profiles[1].unit,
    warnings = util.distinct(warnings),
    _is_noise_unknown = #runs == 2 and metric.kind ~= "exact",
    _ranking = Ranking.new(changes),
  }, class) --[[@as profkit.Diff]]
  diff._sides =
    { base = side_summary(diff, "base", metric), new = side_summary(diff, "new", metric) }
  diff.notes = layout.notes(diff, metric)
  return diff
end

---@param base profkit.Profile|profkit.Profile[] a profile, or a list of runs
---@param new profkit.Profile|profkit.Profile[]
---@param options { normalize?: boolean, metric?: string }?
---@return profkit.Diff? diff
---@return string? message
return function(base, new, options)
  options = declared.resolve("diff", { normalize = {}, metric = {} }, options)
  local base_runs = sides.listed(base, "the base")
  local profiles = util.joined(base_runs, sides.listed(new, "the new side"))
  return util.attempt(function()
    return compare(sides.using(profiles, options.metric), #base_runs, options.normalize)
  end)
end
