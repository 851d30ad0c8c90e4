--- profkit help --all | --man. `profkit help NAME` is `profkit NAME --help`: see main.lua.

local arguments = require "profkit.cli.arguments"
local report = require "profkit.cli.report"

local DESCRIPTION = "Explains a command or a report, or with a flag all of them."

---@param words string[]
return function(words)
  local line = arguments.new("profkit help", "profkit help [NAME | --all | --man]", DESCRIPTION)
  line:add_options {
    all = { about = "lists every report, filter and format, and the options that they share" },
    man = { about = "prints the manual page, for man -l" },
    plugin = arguments.PLUGIN,
  }
  local values = line:parse(words)
  if values and values.man then
    io.write(require "profkit.cli.man_page"())
  elseif values and values.all then
    print(arguments.line_of(report, { "--help" }):help())
  elseif values then
    print(require("profkit.cli.overview").text())
  end
end
