--- What the commands that compare share: a command line that names runs of a base and a new side.

local arguments = require "profkit.cli.arguments"
local files = require "profkit.cli.files"
local filter_steps = require "profkit.cli.filter_steps"
local pk = require "profkit"
local reporting = require "profkit.output.reporting"
local turns = require "profkit.cli.turns"
local util = require "profkit.base.util"

local sides = {}

local APART = "\n\nAny filter applies to one side alone as in --base-between or --new-between."

---@param name string
---@param usage string
---@param description string
---@param options table<string, profkit.Option>
---@return profkit.CommandLine
function sides.command_line(name, usage, description, options)
  local line = arguments.new("profkit " .. name, usage, description .. APART)
  local function side(flag, about)
    return line:add_flag(flag, "FILE", about):args("+"):count("*"):action "concat"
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
  for filter in pairs(pk.filters) do
    line:add_filter(filter, "base"):hidden(true)
    line:add_filter(filter, "new"):hidden(true)
  end
  return line
end

---Whether some filter is for one side only, so that one file can serve as both.
---@param values table
---@return boolean
function sides.are_filtered_apart(values)
  for _, step in ipairs(values.filter_steps) do
    if step.side then
      return true
    end
  end
  return false
end

---The options of the comparison. The metric "calls" also stands for call counts, which the files
---have under no such name, so it is taken out of the values that they are loaded with.
---@param values table
---@return { normalize?: boolean, metric?: string }
function sides.take_options(values)
  if #values.metric > 1 then
    util.raise "a comparison has one metric"
  end
  local metric = values.metric[1] == "calls" and table.remove(values.metric) or nil
  return { normalize = values.normalize, metric = metric }
end

---The report that the command line's output asks for.
---@param values table
---@return string?
function sides.report_for(values)
  if not values.output or values.output == "-" then
    return values.open and "html" or "top"
  end
  return (reporting.name_for(values.output))
end

---One filtered profile for each file of each side. If both are the same list, it is read once.
---@param base string[]
---@param new string[]
---@param values table
---@param skips_empty boolean? empty files are skipped, with a warning
---@return profkit.SideRuns
function sides.load(base, new, values, skips_empty)
  local runs = { base = {}, new = {}, notes = {} }
  local function load(paths, ...)
    for profile in files.each(paths, values, skips_empty) do
      for _, side in ipairs { ... } do
        table.insert(runs[side], filter_steps.filtered(profile, values, side))
      end
    end
  end
  if base == new then
    load(new, "base", "new")
  else
    load(base, "base")
    load(new, "new")
  end
  return runs
end

return sides
