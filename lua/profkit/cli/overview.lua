--- The command's help, apart from its flags: the common tasks, and what the registries hold.

local flag_for = require("profkit.base.options").flag_for
local pk = require "profkit"
local registries = require "profkit.base.registry"
local selector = require "profkit.base.selector"
local util = require "profkit.base.util"
local wrap = require "profkit.base.wrap"

local overview = {}

local WIDTH, INDENT = 80, "  "

---Each is a command, and what it answers.
overview.TASKS = {
  { "profkit record COMMAND...", "run a program, and see what is slow" },
  { "profkit FILE", "the functions that cost most" },
  { "profkit browse FILE", "explore it in the terminal" },
  { "profkit FILE -o page.html", "explore it in a web browser" },
  { "profkit callers FILE --of NAME", "who calls a function" },
  { "profkit lines FILE", "the hottest lines, in their source" },
  { "profkit diff OLD NEW", "what a change made faster or slower" },
  { "profkit check OLD NEW --max-increase 5", "fail if it got slower" },
}

local OPTIONS = {
  { "--focus NAME", "only the stacks with this function" },
  { "--hide NAME", "give a function's cost to its callers" },
  { "--metric NAME", "another metric, by a part of its name" },
  { "--limit N", "how many rows; 0 for all" },
  { "--as FORM", "markdown, csv, json or quickfix" },
  { "-o FILE", "write a page, a picture or an export" },
}

local MORE = {
  { "profkit help NAME", "the options of a command or a report" },
  { "profkit help --all", "every report, filter and format" },
  { "profkit help --man | man -l -", "the manual page" },
}

---@param title string
---@param entries string[][]
---@return string
local function section(title, entries)
  local lines = util.map(entries, function(entry)
    return ("%s%-38s  %s"):format(INDENT, entry[1], entry[2])
  end)
  return title .. "\n" .. table.concat(lines, "\n")
end

---@param title string
---@param words string[]
---@return string
local function wrapped(title, words)
  return table.concat(wrap(table.concat(words, " "), WIDTH, title .. " ", INDENT), "\n")
end

---A line for each entry of a registry.
---@param title string
---@param registry table
---@return string
function overview.listing(title, registry)
  local lines = { title }
  for name, entry in pairs(registry) do
    table.insert(lines, ("   %-24s %s"):format(name, entry.about or ""))
  end
  return table.concat(lines, "\n")
end

---A note for each extension that is broken.
---@return string[]
local function broken_extensions()
  local notes = {}
  for _, kind in ipairs { "parsers", "filters", "reports" } do
    for _, message in ipairs(registries.broken(kind)) do
      table.insert(notes, "Note: " .. message)
    end
  end
  return notes
end

---What follows the flags in a report's help.
---@param is_for_all boolean it is the help of every report, and so lists them and the formats
---@return string
function overview.epilog(is_for_all)
  local rules = selector.help(true)
    .. "\n\nExit status: 0 done, 1 a check failed, 2 bad input or usage."
  if not is_for_all then
    return rules
  end
  return table.concat({
    overview.listing("Reports (profkit REPORT --help shows the options of each):", pk.reports),
    overview.listing("Formats:", pk.parsers),
    rules,
    table.unpack(broken_extensions()),
  }, "\n\n")
end

---What `profkit --help` prints.
---@return string
function overview.text()
  local names = {
    wrapped("Commands:", require "profkit.cli.command_names"),
    wrapped("Reports:", registries.names "reports"),
    wrapped("Filters:", util.map(registries.names "filters", flag_for)),
    wrapped("Formats:", registries.names "parsers"),
  }
  return table.concat({
    "Usage: profkit [COMMAND | REPORT] FILE... [options]",
    section(
      "Records and reads profiles. A file's format is found from its content.",
      overview.TASKS
    ),
    section("Common options:", OPTIONS),
    table.concat(names, "\n"),
    section("More:", MORE),
    table.unpack(broken_extensions()),
  }, "\n\n")
end

return overview
