--- profkit diff OLD NEW, or profkit diff --base FILE... --new FILE...

local arguments = require "profkit.cli.arguments"
local declared = require "profkit.base.options"
local destination = require "profkit.cli.destination"
local filter_steps = require "profkit.cli.filter_steps"
local output = require "profkit.cli.output"
local pk = require "profkit"
local reporting = require "profkit.output.reporting"
local sides = require "profkit.cli.sides"
local turns = require "profkit.cli.turns"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

local USAGE = [[
profkit diff [REPORT] OLD NEW [options]
       profkit diff --base FILE... --new FILE... [options]
       profkit diff --base-run 'COMMAND' --new-run 'COMMAND' [options]
       profkit diff FILE --base-between RANGE --new-between RANGE [options] ]]

local DESCRIPTION = [[
Shows what changed between two sets of runs, and which of it is more than noise. With -o diff.html it writes the explorer, and with -o diff.svg a differential flame graph.]]

---Whether there is such a report, and it can show a comparison.
---@param name string?
---@return boolean
local function takes_diff(name)
  local report = pk.reports[name]
  return report and report.options and report.options.diff ~= nil
end

---@param words string[]
return function(words)
  user_modules.register("reports", words[1])
  local line = sides.command_line("diff", USAGE, DESCRIPTION, {})
  local named = takes_diff(words[1]) and not pk.system.inspect(words[1]) and table.remove(words, 1)
  local flags = named and pk.reports[named].options or {}
  for name, report in pairs(named and {} or pk.reports) do
    flags = takes_diff(name) and util.merged(flags, report.options) or flags
  end
  line:add_output_options()
  line:add_group("Pictures", flags)
  line:add_group("Viewing", destination.options)
  local values = line:parse(words)
  if not values then
    return
  end
  local base, new = values.base, values.new
  local makes_runs = turns.are_wanted(values, true)
  if #values.files == 2 and #base + #new == 0 then
    base, new = { values.files[1] }, { values.files[2] }
  elseif #values.files == 1 and #base + #new == 0 and sides.are_filtered_apart(values) then
    base, new = values.files, values.files
  elseif not makes_runs and (#values.files > 0 or #base == 0 or #new == 0) then
    util.raise "diff takes two files, or --base FILE... and --new FILE..., or --base-run and --new-run with a command each, or one file with filters for each side, such as --base-between and --new-between"
  end
  local report = named or sides.report_for(values)
  local options = declared.values_for(values, util.merged(flags, arguments.LAYOUT))
  local for_picture = util.sorted_keys(declared.values_for(values, flags))[1]
  if takes_diff(report) then
    reporting.prepare(report, options) -- a wrong option should not have to wait for a long load
  elseif report ~= "top" then
    local message = "%s: a comparison is written as .txt, .md, .csv, .json, .html or .svg"
    util.raise(message, values.output)
  elseif for_picture then
    local flag = declared.flag_for(for_picture)
    util.raise("%s is for a picture: add -o diff.html or -o diff.svg", flag)
  end
  options.report = report
  local target, comparing = destination.choose(report, values, "diff"), sides.take_options(values)
  values.needs = filter_steps.needs(values.filter_steps, pk.reports[report], values)
  local runs = makes_runs and turns.take(values, comparing) or sides.load(base, new, values, true)
  local diff, problem = pk.diff(runs.base, runs.new, comparing)
  collectgarbage() -- matching leaves as much garbage as the profiles are large
  diff = diff or error(problem, 0)
  diff.notes = util.joined(diff.notes, runs.notes)
  output(diff, target, options)
  destination.show(target, values)
end
