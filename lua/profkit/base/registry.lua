--- The tables of parsers, filters and reports, through which the lower layers reach them by name.
--- An entry is loaded when first used, from the module profkit.KIND.NAME, whether that is built in
--- or came with another rock. profkit.registries lists the built-in ones.

local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.Parser
---@field about? string
---@field options? table<string, any> by name, those that `parse` takes beyond the usual
---@field detect? fun(head: string): any true if a file with these first bytes is of this format
---@field parse? fun(input: profkit.Input, options: table): profkit.Profile?, string? required

---@class profkit.Filter
---@field needs? profkit.Needs the command loads no more; without this, everything
---@field about? string
---@field argument? string what its argument is called, if it takes one
---@field options? table<string, profkit.Option>
---@field apply fun(profile: profkit.Profile, argument: any, options: table): profkit.Profile?, string?

---It needs `rows`, `run` or both. With both, `run` serves for text and Markdown.
---@class profkit.Report
---@field needs? table<integer|string, string> as for a filter; one under an option's name counts only with that option
---@field about? string
---@field options? table<string, profkit.Option>
---@field outputs? string[] names of files that ask for it, such as "*.html"
---@field binary? boolean
---@field verbatim? boolean it gets URLs with their queries and passwords, which other reports do not
---@field rows? fun(profile: profkit.Profile, options: table): profkit.Rows
---@field run? fun(profile: profkit.Profile, options: table, out: profkit.Out): profkit.Rows|string|nil

local ENTRY_POINTS = { parsers = { "parse" }, filters = { "apply" }, reports = { "run", "rows" } }

---@class profkit.Registries
---@field parsers table<string, profkit.Parser>
---@field filters table<string, profkit.Filter>
---@field reports table<string, profkit.Report>
local registries = {}

---@param kind string
---@param name string
---@param entry any
local function check_entry(kind, name, entry)
  for _, key in ipairs(ENTRY_POINTS[kind]) do
    if type(entry) == "table" and type(entry[key]) == "function" then
      return
    end
  end
  util.raise("%s.%s must be a table with a function `%s`", kind, name, ENTRY_POINTS[kind][1])
end

---@param name any
---@return boolean
local function is_name(name)
  return type(name) == "string" and name:find "^%a[%w_]*$" ~= nil
end

---Creates `registries[kind]`.
---@param kind string
---@param built_in string[]
---@param check_clashes fun(kind: string, name: string, entry: table) may refuse a user's entry
function registries.define(kind, built_in, check_clashes)
  local names, listed, entries = util.joined(built_in, {}), util.set(built_in), {}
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
      local message = "%s: a name has letters, digits and underscores, unlike %s"
      util.raise(message, kind, text.quote(name))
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

  rawset(registries, kind, setmetatable({}, meta))
end

---An entry, or an error that lists those that there are.
---@param kind "parsers"|"filters"|"reports"
---@param name any
---@return any
function registries.get(kind, name)
  local entry = registries[kind][name]
  if not entry then
    util.raise("no %s %s; there is: %s", kind:sub(1, -2), text.quote(name), registries[kind])
  end
  return entry
end

return registries
