--- pk.diff: what changed between two sets of runs, and which of it is more than noise.

local identity = require "profkit.base.identity"
local Rows = require "profkit.output.rows"
local add_paths = require "profkit.compare.paths"
local changes = require "profkit.compare.changes"
local declared = require "profkit.base.options"
local find_renames = require "profkit.compare.renames"
local layout = require "profkit.compare.layout"
local matching = require "profkit.compare.matching"
local merge = require "profkit.read.merge"
local registries = require "profkit.base.registry"
local reporting = require "profkit.output.reporting"
local sides = require "profkit.compare.runs"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.Diff
---@field base profkit.Profile the mean run, with its functions named as on the new side
---@field new profkit.Profile
---@field runs { base: integer, new: integer }
---@field total profkit.Change
---@field metric string
---@field unit string
---@field notes string[] how far the figures can be trusted
---@field warnings string[]
---@field package changes profkit.Rows
local Diff = {}
local class = { __name = "profkit.Diff" }

local RANKS = { slower = 1, faster = 1, new = 1, gone = 1, renamed = 2, same = 3 }

---Every function's change: real ones first, the largest first.
---@return profkit.Rows
function Diff:rows()
  return self.changes
end

---@private
---The report for a name, and its options. It is run on the new side, with the option `diff`.
---@param name string?
---@param options table?
---@return string|profkit.Report report
---@return table options
function Diff:resolve(name, options)
  local is_table = not name or name == "top" or name == "diff"
  if not (is_table or (registries.get("reports", name).options or {}).diff) then
    local message = "a comparison is a table, html, flame or a report with the option diff, not %s"
    util.raise(message, text.quote(name))
  end
  return is_table and layout.report or name, --[[@as string]]
    util.merged(declared.table("diff", options), { diff = self })
end

---The table of changes, or a report that has the option `diff`, such as "html", as a string.
---@param name string|table|nil
---@param options table?
---@return string
function Diff:report(name, options)
  if type(name) == "table" then
    return self:report(nil, name)
  end
  return reporting.to_string(self.new, self:resolve(name, options))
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
  local report, resolved = util.attempt(self.resolve, self, name, options)
  if not report then
    return nil, resolved
  end
  resolved.report = report
  return reporting.write(self.new, target, resolved)
end

class.__index = util.guarded(Diff, class, "diff")

function class.__tostring(diff)
  local width = require("profkit.base.system").terminal_width(io.stdout)
  return (diff:report({ width = width }):gsub("\n$", ""))
end

---@param profiles profkit.Profile[]
---@param first integer
---@param last integer
---@return profkit.Profile
local function mean(profiles, first, last)
  local sum, problem = merge(table.move(profiles, first, last, 1, {}))
  sum = sum or error(problem, 0)
  return first == last and sum or sum:rewrite { scale = 1 / (last - first + 1) }
end

---The runs in one metric and unit, with each function under one record in all of them.
---@param profiles profkit.Profile[]
---@param base_count integer
---@param normalize boolean?
---@return profkit.Runs
local function prepare(profiles, base_count, normalize)
  local reference, aligned, factors, base_mean = profiles[1], {}, {}, 0
  for run, profile in ipairs(profiles) do
    aligned[run], factors[run] = sides.aligned(profile, reference)
    base_mean = base_mean
      + (run <= base_count and aligned[run].total * factors[run] / base_count or 0)
  end
  local matches = matching.match(aligned, base_count)
  local metric = util.merged(reference.metrics[reference:metric_index(reference.metric)])
  for run, profile in ipairs(aligned) do
    local scale = normalize and profile.total ~= 0 and base_mean / profile.total or factors[run]
    aligned[run] = profile:rewrite {
      metric = { name = reference.metric, unit = reference.unit },
      scale = scale,
      rename = function(fn)
        return matches[run][identity(fn)]
      end,
    }
    -- The coarsest sampling, or the least exact kind, sets the noise.
    local own = aligned[run].metrics[1]
    metric.kind = metric.kind == "exact" and own.kind or metric.kind
    metric.period = own.period and math.max(own.period, run > 1 and metric.period or 0)
      or metric.period
  end
  return { profiles = aligned, base = base_count, metric = metric }
end

---@param profiles profkit.Profile[]
---@param base_count integer
---@param options { normalize?: boolean }
---@return profkit.Diff
local function compare(profiles, base_count, options)
  local runs = prepare(profiles, base_count, options.normalize)
  local list = changes.of_functions(runs)
  local base = mean(runs.profiles, 1, base_count)
  local new = mean(runs.profiles, base_count + 1, #profiles)
  local renamed = find_renames(Rows.new(list, { columns = {} }), base, new)
  if next(renamed) then
    local former = {}
    for _, row in pairs(renamed) do
      former[identity(row)] = row.was
    end
    local function new_record(fn)
      return renamed[identity(fn)]
    end
    for run = 1, base_count do
      runs.profiles[run] = runs.profiles[run]:rewrite { rename = new_record }
    end
    list, base = changes.of_functions(runs), mean(runs.profiles, 1, base_count)
    for _, row in ipairs(list) do
      row.was = former[identity(row)]
      row.status = row.was and "renamed" or row.status
    end
  end
  add_paths(list, base, new)
  local diff = setmetatable({
    base = base,
    new = new,
    runs = { base = base_count, new = #profiles - base_count },
    total = changes.of_total(runs),
    metric = new.metric,
    unit = new.unit,
    warnings = util.joined(base.warnings, {}),
  }, class) --[[@as profkit.Diff]]
  for _, warning in ipairs(new.warnings) do
    if not util.set(base.warnings)[warning] then
      table.insert(diff.warnings, warning)
    end
  end
  diff.notes = layout.notes(diff, runs.metric, options.normalize)
  diff.changes = layout
    .rows(diff, list)
    :sort("name")
    :sort(function(row)
      return math.abs(row.change)
    end)
    :sort(function(row)
      return -RANKS[row.status]
    end)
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
    profiles[1] = options.metric and profiles[1]:use(options.metric) or profiles[1]
    return compare(profiles, #base_runs, options)
  end)
end
