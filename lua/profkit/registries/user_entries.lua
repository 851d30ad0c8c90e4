--- Checks the parsers, filters, reports and profilers that users add.

local Profile = require "profkit.model.profile"
local options = require "profkit.base.options"
local registries = require "profkit.base.registry"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local user_entries = {}

local ENTRY_POINTS = {
  parsers = { "parse" },
  filters = { "apply" },
  reports = { "run", "rows" },
  profilers = { "plan" },
}

-- stylua: ignore
local FIELD_TYPES = {
  about = "string", argument = "string", detect = "function",
  needs = "table", options = "table", outputs = "table",
  serves = "function", measures = "table", tool = "string", files = "string", finish = "function",
}

---For each kind, the kinds whose flags can be on the same command line. A command runs only one
---report, so two reports may use the same flag.
local SHARES_FLAGS =
  { parsers = {}, profilers = {}, filters = { "filters", "reports" }, reports = { "filters" } }
local COMMANDS = util.set { "record", "repl", "diff", "check", "trend", "help" }
-- stylua: ignore
local FLAGS = util.set {
  "parser", "metric", "as", "output", "plugin", "help", "version", "files_from", "open",
  "base", "new", "normalize", "budget", "max_increase", "inconclusive",
}

---Which registry a value belongs in, by the function that it has.
---@param entry any
---@param kinds string[]? those to consider, if not all
---@return string?
function user_entries.kind_of(entry, kinds)
  for _, kind in ipairs(kinds or { "parsers", "filters", "reports", "profilers" }) do
    for _, key in ipairs(ENTRY_POINTS[kind]) do
      if type(entry) == "table" and type(entry[key]) == "function" then
        return kind
      end
    end
  end
end

---Raises now what the declarations of an extension would otherwise raise in every command, since
---all are read to make the flags and to choose a report for a file's name.
---@param entry table
local function check_declarations(entry)
  for name, declared in pairs(entry.options or {}) do
    local option = options.expand(declared)
    local words =
      { name, option.about or "", option.argument or "", table.unpack(option.choices or {}) }
    if not pcall(table.concat, words) then
      util.raise("the option %s is not declared with text", text.quote(name))
    end
  end
  for _, glob in ipairs(entry.outputs or {}) do
    if type(glob) ~= "string" then
      util.raise "`outputs` must be a list of strings"
    end
  end
end

---Refuses an entry whose name, or one of whose options, is already a flag, a command or a method.
---@param kind string
---@param name string
---@param entry table
local function check_clashes(kind, name, entry)
  local function refuse(word, owner)
    util.raise("%s.%s: the name %s is taken by %s", kind, name, text.quote(word), owner)
  end
  if kind == "reports" and COMMANDS[name] then
    refuse(name, "a command")
  elseif
    kind == "filters" and (FLAGS[name] or name == "limit" or name == "sort" or Profile.has(name))
  then
    refuse(name, "a field, a method or a flag")
  end
  local flags = util.sorted_keys(kind ~= "parsers" and entry.options or {})
  for _, flag in ipairs(flags) do
    if
      FLAGS[flag]
      or (flag ~= name and registries.filters[flag])
      or (kind == "filters" and flag == name)
    then
      refuse(flag, "a flag")
    end
  end
  if kind == "filters" then
    table.insert(flags, name)
  end
  for _, other_kind in ipairs(SHARES_FLAGS[kind]) do
    for other, known in pairs(registries[other_kind]) do
      local is_itself = other_kind == kind and other == name
      for _, flag in ipairs(flags) do
        if not is_itself and known.options and known.options[flag] ~= nil then
          refuse(flag, "an option of " .. other)
        end
      end
    end
  end
end

---Raises unless the entry can be registered.
---@param kind string
---@param name string
---@param entry any
---@param is_extension boolean? it was found on Lua's path, and not assigned
function user_entries.check(kind, name, entry, is_extension)
  if not user_entries.kind_of(entry, { kind }) then
    util.raise("%s.%s must be a table with a function `%s`", kind, name, ENTRY_POINTS[kind][1])
  end
  for _, field in ipairs(util.sorted_keys(FIELD_TYPES)) do
    if entry[field] and type(entry[field]) ~= FIELD_TYPES[field] then
      util.raise("%s.%s: `%s` must be a %s", kind, name, field, FIELD_TYPES[field])
    end
  end
  if is_extension and kind ~= "parsers" then
    check_declarations(entry)
  end
  check_clashes(kind, name, entry)
end

return user_entries
