--- The registries of parsers, filters and reports. An entry named NAME is loaded when first used,
--- from the module profkit.KIND.NAME, whether that is built in or came with another rock.

local text = require "profkit.layout.text"
local util = require "profkit.util"

---@class profkit.Parser
---@field about? string
---@field detect? fun(head: string): any true if a file with these first bytes is of this format
---@field parse? fun(input: profkit.Input, options: table): profkit.Profile?, string? required

---@class profkit.Filter
---@field about? string
---@field argument? string what its argument is called, if it takes one
---@field options? table<string, profkit.Option>
---@field apply fun(profile: profkit.Profile, argument: any, options: table): profkit.Profile?, string?

---It needs `rows`, `run` or both. With both, `run` serves for text and Markdown.
---@class profkit.Report
---@field about? string
---@field options? table<string, profkit.Option>
---@field outputs? string[] names of files that ask for it, such as "*.html"
---@field binary? boolean
---@field rows? fun(profile: profkit.Profile, options: table): profkit.Rows
---@field run? fun(profile: profkit.Profile, options: table, out: profkit.Out): profkit.Rows|string|nil

-- One name to a line. Parsers are tried in this order.
local BUILT_IN = {
  parsers = {
    "pprof",
    "pstats",
    "callgrind",
    "oprofile",
    "fprof",
    "gprof",
    "perf",
    "cpuprofile",
    "speedscope",
    "trace",
    "folded",
  },
  filters = {
    "focus",
    "ignore",
    "match",
    "hide",
    "only",
    "prune",
    "from",
    "group",
    "simplify",
    "fold_recursion",
    "fold_closures",
    "where_label",
    "split",
    "scale",
    "locate",
    "strip_prefix",
  },
  reports = {
    "top",
    "summary",
    "callers",
    "callees",
    "calltree",
    "tree",
    "lines",
    "owners",
    "dot",
    "html",
    "flame",
    "callgrind",
    "info",
    "pprof",
    "folded",
    "speedscope",
  },
}

local NEEDS = { parsers = { "parse" }, filters = { "apply" }, reports = { "run", "rows" } }
---Whose options are on a command line together with an entry's: two reports never are.
local SHARES_FLAGS = { parsers = {}, filters = { "filters", "reports" }, reports = { "filters" } }
local COMMANDS = util.set { "record", "repl", "diff", "check", "help" }
-- stylua: ignore
local FLAGS = util.set {
  "parser", "metric", "as", "output", "plugin", "help", "version", "files_from", "open",
  "base", "new", "normalize", "budget", "max_increase",
}
local reserved = util.merged(FLAGS, { limit = true, sort = true })

---@class profkit.Registries
---@field parsers table<string, profkit.Parser>
---@field filters table<string, profkit.Filter>
---@field reports table<string, profkit.Report>
local registries = {}

---Keeps filters from taking names that a profile already has.
---@param names string[]
function registries.reserve_filter_names(names)
  reserved = util.merged(reserved, util.set(names))
end

---@param kind string
---@param name string
---@param entry any
local function check_entry(kind, name, entry)
  local first, second = table.unpack(NEEDS[kind])
  if
    type(entry) ~= "table"
    or not (type(entry[first]) == "function" or type(entry[second]) == "function")
  then
    util.raise("%s.%s must be a table with a function `%s`", kind, name, first)
  end
end

---Every filter, and every option, is a flag on one command line.
---@param kind string
---@param name string
---@param entry table
local function check_clashes(kind, name, entry)
  local function refuse(word, owner)
    util.raise("%s.%s: the name %s is taken by %s", kind, name, text.quote(word), owner)
  end
  if kind == "reports" and COMMANDS[name] then
    refuse(name, "a command")
  elseif kind == "filters" and reserved[name] then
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

---@param name any
---@return boolean
local function is_name(name)
  return type(name) == "string" and name:find "^%a[%w_]*$" ~= nil
end

---@param kind string
---@return table
local function new_registry(kind)
  local names, listed, entries = util.joined(BUILT_IN[kind], {}), util.set(BUILT_IN[kind]), {}
  local meta = {}

  function meta.__index(_, name)
    if entries[name] == nil and is_name(name) then
      local module = ("profkit.%s.%s"):format(kind, name)
      if listed[name] or package.preload[module] or package.searchpath(module, package.path) then
        local entry = require(module)
        check_entry(kind, name, entry)
        entries[name] = entry
      end
    end
    return entries[name] or nil
  end

  function meta.__newindex(_, name, entry)
    if not is_name(name) then
      util.raise(
        "%s: a name has letters, digits and underscores, unlike %s",
        kind,
        text.quote(name)
      )
    elseif entry ~= nil then
      check_entry(kind, name, entry)
      check_clashes(kind, name, entry)
    end
    if not listed[name] then
      -- A user's parser is tried before ours, because it knows better what its files are.
      table.insert(names, kind == "parsers" and 1 or #names + 1, name)
    end
    listed[name], entries[name] = true, entry or false
  end

  function meta.__pairs(registry)
    local at = 0
    return function()
      repeat
        at = at + 1
      until not names[at] or registry[names[at]]
      return names[at], registry[names[at] or false]
    end
  end

  function meta.__tostring(registry)
    local present = {}
    for name in pairs(registry) do
      present[#present + 1] = name
    end
    return table.concat(present, ", ")
  end

  return setmetatable({}, meta)
end

for kind in pairs(BUILT_IN) do
  registries[kind] = new_registry(kind)
end

---An entry, or an error that lists those that there are.
---@param kind "parsers"|"filters"|"reports"
---@param name any
---@return any
function registries.get(kind, name)
  return registries[kind][name]
    or util.raise(
      "no %s %s; there is: %s",
      kind:sub(1, -2),
      text.quote(name),
      tostring(registries[kind])
    )
end

return registries
