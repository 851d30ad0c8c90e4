--- What `diff` and `check` share: a command line that names runs of a base and a new side.

local arguments = require "profkit.cli.arguments"
local files = require "profkit.cli.files"
local util = require "profkit.base.util"

local sides = {}

---@param name string
---@param usage string
---@param description string
---@param options table<string, profkit.Option>
---@return profkit.CommandLine
function sides.command_line(name, usage, description, options)
  local line = arguments.new("profkit " .. name, usage, description)
  local function side(flag, about)
    return line.parser:option(flag):argname("FILE"):args("+"):count("*"):description(about)
  end
  line.parser:group(
    "Runs",
    side("--base", "runs before the change; repeated flags add up"),
    side("--new", "runs after it")
  )
  line:add_group(
    "Comparison",
    util.merged(options, { normalize = { about = "compare shares, not costs" } })
  )
  line:add_input_options()
  line:add_filters()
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

---One filtered profile for each file.
---@param line profkit.CommandLine
---@param paths string[]
---@param values table
---@return profkit.Profile[]
function sides.load(line, paths, values)
  local runs = {}
  if #values.metric > 1 then
    util.raise "a comparison has one metric"
  end
  for profile in files.each(paths, values) do
    runs[#runs + 1] = line:filtered(profile, values)
  end
  return runs
end

return sides
