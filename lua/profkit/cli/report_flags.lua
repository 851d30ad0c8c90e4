--- Every flag of `profkit [REPORT] FILE...`. A command that has only the commonest does not load this.

local arguments = require "profkit.cli.arguments"
local destination = require "profkit.cli.destination"
local files = require "profkit.cli.files"
local pk = require "profkit"
local util = require "profkit.base.util"

local USAGE = [[
profkit [REPORT] FILE... [options]
       profkit SCRIPT.lua FILE... [options]
       profkit record | agent | browse | repl | diff | check | trend | completion ...]]

local DESCRIPTION = [[
Reads profiles and answers questions about them. The default report is top, or the one that the name after -o asks for. Several files are merged, and - is standard input.]]

---The filters that the words name; or nil if they have a flag that is neither one of those nor known
---to the command line. Only then need every filter and report be loaded, to find whose it is.
---@param line profkit.CommandLine
---@param words string[]
---@return table<string, profkit.Filter>?
local function named_filters(line, words)
  local filters = {}
  for _, word in ipairs(words) do
    local name = word == "-o" and "output" or word:gsub("%-", "_"):match "^__?([^=]+)"
    if word:find "^%-." and not line.flags[name] then
      if not pk.filters[name] then
        return nil
      end
      filters[name] = pk.filters[name]
    end
  end
  return filters
end

---@param report profkit.Report? if one is named
---@param word string? that named it
---@param words string[] the rest of the command
---@return table? values nil if help or the version has been printed
---@return table<string, any> options those with flags that a report may be given
return function(report, word, words)
  local name = report and "profkit " .. word or "profkit"
  local usage = report and name .. " FILE... [options]" or USAGE
  local line = arguments.new(name, usage, report and report.about or DESCRIPTION)
  local options = util.merged(report and report.options)
  line:add_group("Report", options)
  line:add_output_options()
  line:add_group("Viewing", destination.options)
  line:add_input_options(files.options)
  local filters = named_filters(line, words)
  line:add_filters(filters)
  for _, other in pairs((report or filters) and {} or pk.reports) do
    line:add_options(other.options, true)
    options = util.merged(options, other.options)
  end
  function line.epilog()
    return require("profkit.cli.overview").epilog(not report)
  end
  if not report then
    function line.short_help()
      return require("profkit.cli.overview").text()
    end
  end
  return line:parse(words), util.merged(options, arguments.LAYOUT)
end
