--- What `diff` and `check` share: a command line that names runs of a base and a new side.

local arguments = require "profkit.cli.arguments"
local files = require "profkit.cli.files"
local pk = require "profkit"
local stopping = require "profkit.compare.stopping"
local turns = require "profkit.cli.turns"
local util = require "profkit.base.util"

local sides = {}

local APART = "\n\nAny filter applies to one side alone as in --base-between or --new-between."

---@param line profkit.CommandLine
---@param side "base"|"new"
local function add_filters_of(line, side)
  for name, filter in pairs(pk.filters) do
    local flag = arguments.flag_for(side .. "_" .. name)
    local element = filter.argument and line.parser:option(flag) or line.parser:flag(flag)
    element:count("*"):hidden(true):action(function(_, _, argument)
      table.insert(
        line.filters,
        { name = name, argument = filter.argument and argument, side = side }
      )
    end)
  end
end

---@param name string
---@param usage string
---@param description string
---@param options table<string, profkit.Option>
---@return profkit.CommandLine
function sides.command_line(name, usage, description, options)
  local line = arguments.new("profkit " .. name, usage, description .. APART)
  local function side(flag, about)
    return line.parser:option(flag):argname("FILE"):args("+"):count("*"):description(about)
  end
  line.parser:group(
    "Runs",
    side("--base", "runs before the change; repeated flags add up"),
    side("--new", "runs after it")
  )
  line:add_group("Making the runs", name ~= "browse" and turns.options or nil)
  line:add_group(
    "Comparison",
    util.merged(options, { normalize = { about = "compare shares, not costs" } })
  )
  line:add_input_options()
  line:add_filters()
  add_filters_of(line, "base")
  add_filters_of(line, "new")
  return line
end

---The files after every use of a flag.
---@param lists string[][]
---@return string[]
function sides.paths(lists)
  local paths = {}
  for _, list in ipairs(lists) do
    table.move(list, 1, #list, #paths + 1, paths)
  end
  return paths
end

---Whether some filter is for one side only, so that one file can serve as both.
---@param line profkit.CommandLine
---@return boolean
function sides.are_filtered_apart(line)
  for _, step in ipairs(line.filters) do
    if step.side then
      return true
    end
  end
  return false
end

---The metric to compare, if the files may lack it: "calls" also stands for their call counts.
---@param values table
---@return string?
function sides.metric(values)
  if #values.metric > 1 then
    util.raise "a comparison has one metric"
  end
  return values.metric[1] == "calls" and "calls" or nil
end

---One filtered profile for each file of each side. If both are the same list, it is read once.
---@param line profkit.CommandLine
---@param paths { base: string[], new: string[] }
---@param values table
---@param skips_empty boolean? empty files are skipped, with a warning
---@return profkit.Profile[] base
---@return profkit.Profile[] new
function sides.load(line, paths, values, skips_empty)
  local runs = { base = {}, new = {} }
  local loading = sides.metric(values) and util.merged(values, { metric = {} }) or values
  local function load(list, ...)
    for profile in files.each(list, loading, skips_empty) do
      for _, side in ipairs { ... } do
        table.insert(runs[side], line:filtered(profile, values, side))
      end
    end
  end
  if paths.base == paths.new then
    load(paths.new, "base", "new")
  else
    load(paths.base, "base")
    load(paths.new, "new")
  end
  return runs.base, runs.new
end

---Makes the runs that --base-run and --new-run ask for, and filters them.
---@param line profkit.CommandLine
---@param values table
---@param allowance number? that of a check, in percent
---@return profkit.Turns
function sides.record(line, values, allowance)
  local options = { normalize = values.normalize, metric = sides.metric(values) }
  local function prepare(profile, side)
    local metric = not options.metric and values.metric[1]
    return line:filtered(metric and profile:use(metric) or profile, values, side)
  end
  return turns.take(values, prepare, function(base, new)
    if not base[1] then
      return true -- a budget makes no allowance for noise
    end
    local diff, problem = pk.diff(base, new, options)
    return stopping.is_settled(diff or error(problem, 0), allowance)
  end)
end

return sides
