--- profkit trend VERSION...

local RunList = require "profkit.read.run_list"
local arguments = require "profkit.cli.arguments"
local console = require "profkit.cli.console"
local declared = require "profkit.base.options"
local destination = require "profkit.cli.destination"
local directories = require "profkit.read.directories"
local files = require "profkit.cli.files"
local filter_steps = require "profkit.cli.filter_steps"
local output = require "profkit.cli.output"
local page = require "profkit.compare.trend.page"
local pk = require "profkit"
local reporting = require "profkit.output.reporting"
local sides = require "profkit.cli.sides"
local tables = require "profkit.compare.trend.tables"
local trend = require "profkit.compare.trend"
local util = require "profkit.base.util"

local DESCRIPTION = [[
Finds the versions at which the total or a function stepped beyond the noise, and slow drifts. Each version is a run or a directory of runs; name the oldest first. With -o trend.html it writes a page of charts.]]

---A shell sorts `v*` as v1, v10, v2, which would turn one step into several.
---@param names string[]
local function warn_of_order(names)
  local natural = directories.in_natural_order(names)
  for i = 2, #names do
    if pk.text.precedes(names[i], names[i - 1]) then
      return
    end
  end
  for i, name in ipairs(names) do
    if name ~= natural[i] then
      local message = "the versions are taken in the order given, in which %s comes before %s; "
        .. "for the order of their numbers, name them with $(ls -dv ...)"
      return console.warn { message:format(name, natural[i]) }
    end
  end
end

---The runs of each version. They share one iterator, so that workers load ahead across versions.
---@param names string[]
---@param values table
---@return profkit.Runs[] versions
---@return function next_profile
local function versions_of(names, values)
  local paths, versions = {}, {}
  local next_profile ---@type fun(): profkit.Profile?
  for place, name in ipairs(names) do
    local own = directories.expanded { name }
    table.move(own, 1, #own, #paths + 1, paths)
    versions[place] = RunList.from_iterator(own, function()
      local left = #own
      return function()
        left = left - 1
        return left >= 0 and filter_steps.filtered(assert(next_profile()), values) or nil
      end
    end)
  end
  next_profile = files.each(paths, values)
  return versions, next_profile
end

---@param words string[]
return function(words)
  local line = arguments.new("profkit trend", "profkit trend VERSION... [options]", DESCRIPTION)
  line:add_group("Trend", trend.options)
  line:add_output_options()
  line:add_group("Viewing", destination.options)
  line:add_input_options(files.options)
  line:add_filters()
  local values = line:parse(words)
  if not values then
    return
  end
  local report = sides.report_for(values)
  if report ~= "top" and report ~= "html" then
    util.raise("%s: a trend is written as .txt, .md, .csv, .json or .html", values.output)
  end
  local options = declared.values_for(values, arguments.LAYOUT)
  options.report = report == "html" and page or tables.report
  reporting.prepare(options.report, options) -- a wrong option should not have to wait for a long load
  local target = destination.choose(report, values, "trend")
  values.needs = filter_steps.needs(values.filter_steps, nil, values)
  local names = files.named(values)
  warn_of_order(names)
  local settings = declared.values_for(values, trend.options)
  settings.metric, settings.names = sides.take_options(values).metric, names
  local versions, next_profile = versions_of(names, values)
  local result = trend.new(versions, settings)
  next_profile() -- past the last file, it stops the workers and clears the progress bar
  output(util.merged(result, { write = reporting.write, sources = {} }), target, options)
  destination.show(target, values)
end
