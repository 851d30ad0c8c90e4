--- profkit diff OLD NEW, or profkit diff --base FILE... --new FILE...

local arguments = require "profkit.cli.arguments"
local output = require "profkit.cli.output"
local pk = require "profkit"
local reporting = require "profkit.reporting"
local sides = require "profkit.cli.sides"
local util = require "profkit.util"

local USAGE = [[
profkit diff OLD NEW [options]
       profkit diff --base FILE... --new FILE... [options] ]]

local DESCRIPTION = [[
Shows what changed between two sets of runs, and which of it is more than noise. With -o diff.html it writes the explorer, and with -o diff.svg a differential flame graph.]]

local REPORTS = util.set { "top", "html", "flame" }

---@param words string[]
return function(words)
  arguments.load_plugins(words)
  local line = sides.command_line("diff", USAGE, DESCRIPTION, {})
  line:add_output_options()
  local values = line:parse(words)
  if not values then
    return
  end
  local base, new = sides.paths(values.base), sides.paths(values.new)
  if #values.files == 2 and #base + #new == 0 then
    base, new = { values.files[1] }, { values.files[2] }
  elseif #values.files > 0 or #base == 0 or #new == 0 then
    util.raise "diff takes two files, or --base FILE... and --new FILE..."
  end
  local report = values.output
      and values.output ~= "-"
      and (reporting.name_for(values.output) or "")
    or "top"
  if not REPORTS[report] then
    util.raise(
      "%s: a comparison is written as .txt, .md, .csv, .json, .html or .svg",
      values.output
    )
  end
  local diff, problem = pk.diff(
    sides.load(line, base, values),
    sides.load(line, new, values),
    { normalize = values.normalize }
  )
  output(
    diff or error(problem, 0),
    values.output,
    { report = report, as = values.as, limit = values.limit, sort = values.sort }
  )
end
