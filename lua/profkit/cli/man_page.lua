--- The manual page profkit(1), in the man macros of roff.

local catalog = require "profkit.cli.catalog"
local overview = require "profkit.cli.overview"
local pk = require "profkit"
local selector = require "profkit.base.selector"
local util = require "profkit.base.util"

local ENVIRONMENT = {
  {
    "PROFKIT_PAGER, PAGER",
    "The pager for output to a terminal; less by default. An empty value turns paging off.",
  },
  { "NO_COLOR", "Turns colour off." },
  { "TMPDIR", "Where temporary files are made." },
}
local STATUSES = {
  { "0", "Done, perhaps with warnings." },
  { "1", "A check failed." },
  { "2", "Bad input or usage, or a failed write." },
  { "130", "Interrupted." },
}

local ESCAPES = {
  ["\\"] = "\\e",
  ["-"] = "\\-",
  ["'"] = "\\(aq",
  ["`"] = "\\(ga",
  ["~"] = "\\(ti",
  ["^"] = "\\(ha",
}

---One line of text that roff cannot take for a request.
---@param words string
---@return string
local function escaped(words)
  local line = pk.text.printable((words:gsub("%s+", " "))):gsub("[\\'`~^-]", ESCAPES)
  return "\\&"
    .. line:gsub("[\xc2-\xf4][\x80-\xbf]*", function(character)
      return ("\\[u%04X]"):format(utf8.codepoint(character))
    end)
end

---@param entries string[][] each a term and its meaning
---@return string
local function terms(entries)
  return table.concat(util.map(entries, function(entry)
    return (".TP\n\\fB%s\\fR\n%s\n"):format(escaped(entry[1]), escaped(entry[2]))
  end))
end

---@param usage string
---@return string
local function synopsis(usage)
  return (usage:gsub(" *([^\n]+)\n?", function(line)
    return escaped(line) .. "\n.br\n"
  end))
end

---@param flag profkit.Flag
---@return string[]
local function entry_of(flag)
  return {
    table.concat(flag.names, ", ") .. (flag.argument and " " .. flag.argument or ""),
    flag.about,
  }
end

---@param flag profkit.Flag
---@return string
local function key_of(flag)
  return table.concat(entry_of(flag), "\n")
end

---@param flags profkit.Flag[]
---@return string
local function by_group(flags)
  local parts, group = {}, nil
  for _, flag in ipairs(flags) do
    if (flag.group or "Help") ~= group then
      group = flag.group or "Help"
      table.insert(parts, ".SS\n" .. escaped(group) .. "\n")
    end
    table.insert(parts, terms { entry_of(flag) })
  end
  return table.concat(parts)
end

---A command or a report, with the flags that the section OPTIONS does not have.
---@param command profkit.Subcommand
---@param is_common table<string, true>
---@return string
local function subsection(command, is_common)
  local own, shared = {}, {}
  for _, flag in ipairs(command.flags) do
    if not is_common[key_of(flag)] then
      table.insert(own, entry_of(flag))
    elseif flag.group and not command.is_report then
      local name = flag.group:find "^Filters" and "the filters" or flag.names[1]
      shared[#shared + 1] = shared[#shared] ~= name and name or nil
    end
  end
  return (".SS\n%s\n%s%s\n%s%s"):format(
    escaped(command.name),
    command.is_report and "" or synopsis(command.usage) .. ".PP\n",
    escaped(command.about),
    terms(own),
    shared[1] and ".PP\n" .. escaped("It also takes: " .. table.concat(shared, ", ") .. ".") .. "\n"
      or ""
  )
end

---@return string
return function()
  local list, commands, reports, formats = catalog(), {}, {}, {}
  local bare = table.remove(list, 1)
  local is_common = util.set(util.map(bare.flags, key_of))
  for _, command in ipairs(list) do
    table.insert(command.is_report and reports or commands, subsection(command, is_common))
  end
  for name, parser in pairs(pk.parsers) do
    table.insert(formats, { name, parser.about or "" })
  end
  local selectors = util.filter(selector.FORMS, function(form)
    return form[1]:find '^"'
  end)
  local sections = {
    { "NAME", "profkit \\- record, read and compare profiles\n" },
    { "SYNOPSIS", synopsis(bare.usage) },
    { "DESCRIPTION", escaped(bare.about) .. "\n" },
    { "EXAMPLES", terms(overview.TASKS) },
    { "OPTIONS", by_group(bare.flags) },
    { "COMMANDS", table.concat(commands) },
    { "REPORTS", table.concat(reports) },
    { "SELECTORS", terms(selectors) },
    { "FORMATS", terms(formats) },
    { "ENVIRONMENT", terms(ENVIRONMENT) },
    { "EXIT STATUS", terms(STATUSES) },
  }
  local head = ('.TH PROFKIT 1 "" "profkit %s" "User Commands"\n.nh\n.ad l\n'):format(pk.version)
  return head
    .. table.concat(util.map(sections, function(section)
      return (".SH %s\n%s"):format(section[1], section[2])
    end))
end
