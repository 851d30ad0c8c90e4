--- What `profkit --help` prints: the common tasks, the names of the rest, and where to read more.

local arguments = require "profkit.cli.arguments"
local pk = require "profkit"
local registries = require "profkit.base.registry"
local util = require "profkit.base.util"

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
  local lines = { title }
  for _, word in ipairs(words) do
    if #lines[#lines] + 1 + #word > WIDTH then
      table.insert(lines, INDENT .. word)
    else
      lines[#lines] = lines[#lines] .. " " .. word
    end
  end
  return table.concat(lines, "\n")
end

---The names in a registry, in its order.
---@param registry table
---@return string[]
function overview.names(registry)
  local names = {}
  for name in pairs(registry) do
    table.insert(names, name)
  end
  return names
end

---A note for each extension that is broken.
---@return string[]
function overview.notes()
  local notes = {}
  for _, kind in ipairs { "parsers", "filters", "reports" } do
    for _, message in ipairs(registries.broken(kind)) do
      table.insert(notes, "Note: " .. message)
    end
  end
  return notes
end

---@return string
function overview.text()
  local names = {
    wrapped("Commands:", require "profkit.cli.command_names"),
    wrapped("Reports:", overview.names(pk.reports)),
    wrapped("Filters:", util.map(overview.names(pk.filters), arguments.flag_for)),
    wrapped("Formats:", overview.names(pk.parsers)),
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
    table.unpack(overview.notes()),
  }, "\n\n")
end

return overview
