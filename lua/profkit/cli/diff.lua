--- profkit diff OLD NEW, or profkit diff --base FILE... --new FILE...

local arguments = require "profkit.cli.arguments"
local destination = require "profkit.cli.destination"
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

---@param values table
---@return string
local function chosen_report(values)
  if not values.output or values.output == "-" then
    return values.open and "html" or "top"
  end
  local name = reporting.name_for(values.output)
  if name ~= "top" and not takes_diff(name) then
    util.raise(
      "%s: a comparison is written as .txt, .md, .csv, .json, .html or .svg",
      values.output
    )
  end
  return name --[[@as string]]
end

---@param words string[]
return function(words)
  arguments.load_plugins(words)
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
  local base, new = sides.paths(values.base), sides.paths(values.new)
  local makes_runs = turns.are_wanted(values, true)
  if #values.files == 2 and #base + #new == 0 then
    base, new = { values.files[1] }, { values.files[2] }
  elseif #values.files == 1 and #base + #new == 0 and sides.are_filtered_apart(line) then
    base, new = values.files, values.files
  elseif not makes_runs and (#values.files > 0 or #base == 0 or #new == 0) then
    util.raise "diff takes two files, or --base FILE... and --new FILE..., or --base-run and --new-run with a command each, or one file with filters for each side, such as --base-between and --new-between"
  end
  local report = named or chosen_report(values)
  local options =
    arguments.values_for(values, util.merged(flags, { as = true, limit = true, sort = true }))
  -- A wrong option should not have to wait for a long load.
  if report ~= "top" then
    reporting.prepare(report, options)
  elseif next(arguments.values_for(values, flags)) then
    local flag = arguments.flag_for(util.sorted_keys(arguments.values_for(values, flags))[1])
    util.raise("%s is for a picture: add -o diff.html or -o diff.svg", flag)
  end
  options.report = report
  local target = destination.choose(report, values, "diff")
  values.needs = line:needs(report, values)
  local made = makes_runs and sides.record(line, values) or { notes = {} }
  local base_runs, new_runs = made.base, made.new
  if not makes_runs then
    base_runs, new_runs = sides.load(line, { base = base, new = new }, values, true)
  end
  local diff, problem =
    pk.diff(base_runs, new_runs, { normalize = values.normalize, metric = sides.metric(values) })
  collectgarbage() -- matching leaves as much garbage as the profiles are large
  diff = diff or error(problem, 0)
  diff.notes = util.joined(diff.notes, made.notes)
  output(diff, target, options)
  destination.show(target, values)
end
