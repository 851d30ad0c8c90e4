--- The tables of parsers, filters, reports and profilers, where lower layers find them by name.
--- An entry is loaded when first used, from the module profkit.KIND.NAME. profkit.registries lists
--- the built-in ones, and the others are extensions. An extension that is broken is left out.

local extensions = require "profkit.base.extensions"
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
---@field lists_warnings? boolean its text has the profile's warnings, so the command does not repeat them
---@field binary? boolean
---@field each_run? boolean in place of the sum, it is given an iterator over the runs
---@field verbatim? boolean it gets URLs with their queries and passwords, which other reports do not
---@field rows? fun(profile: profkit.Profile, options: table): profkit.Rows
---@field run? fun(profile: profkit.Profile, options: table, out: profkit.Out): profkit.Rows|string|nil

---How `profkit record` runs another program's profiler. See record/command.lua.
---@class profkit.Profiler
---@field about? string
---@field serves? fun(program: profkit.Program): any true if it suits; without this, only `--with` picks it
---@field measures? ("cpu"|"wall"|"alloc"|"heap"|"trace")[] by default "cpu"
---@field tool? string a program that must be on the PATH
---@field missing? string advice for when it is not
---@field refused? string advice for when it records nothing
---@field rate? number the default, if it takes `--rate`
---@field interval? integer the default, if it takes `--interval`
---@field plan? fun(run: profkit.Run): profkit.RunPlan?, string? required
---@field files? string a Lua pattern for the names of its recordings; by default all that it leaves
---@field finish? fun(profile: profkit.Profile, run: profkit.Run): profkit.Profile?

---@class profkit.Registries
---@field parsers table<string, profkit.Parser>
---@field filters table<string, profkit.Filter>
---@field reports table<string, profkit.Report>
---@field profilers table<string, profkit.Profiler>
local registries = {
  ---Why extensions were left out, by kind and name.
  ---@type table<string, table<string, string>>
  problems = { parsers = {}, filters = {}, reports = {}, profilers = {} },
}

---@param name any
---@return boolean
local function is_name(name)
  return type(name) == "string" and name:find "^%a[%w_]*$" ~= nil
end

---A message for each extension of a kind that has been found to be broken.
---@param kind string
---@return string[]
function registries.broken(kind)
  local problems = registries.problems[kind]
  return util.map(util.sorted_keys(problems), function(name)
    return ("the %s %s is broken: %s"):format(kind:sub(1, -2), name, problems[name]:match "[^\n]*")
  end)
end

---The names in a registry, in its order.
---@param kind string
---@return string[]
function registries.names(kind)
  local names = {}
  for name in pairs(registries[kind]) do
    table.insert(names, name)
  end
  return names
end

---Creates `registries[kind]`.
---@param kind string
---@param built_in string[]
---@param check fun(name: string, entry: any, is_extension: boolean?) may refuse a user's entry
function registries.define(kind, built_in, check)
  local is_built_in, assigned, problems = util.set(built_in), {}, registries.problems[kind]
  local entries = {} ---@type table<string, table|false> false if it is broken or has been removed
  local meta, module_prefix = {}, "profkit." .. kind .. "."
  local is_tried_in_order = kind == "parsers" or kind == "profilers"

  ---@param name string
  ---@return table
  local function load_extension(name)
    local entry = extensions.load(kind, name)
    check(name, entry, true)
    return entry
  end

  function meta.__index(_, name)
    if entries[name] == nil and is_built_in[name] then
      entries[name] = require(module_prefix .. name)
    elseif entries[name] == nil and is_name(name) and extensions.find(kind, is_built_in)[name] then
      entries[name] = false -- while it loads, because the check for clashes lists the registry
      local entry, problem = util.attempt(load_extension, name)
      entries[name], problems[name] = entry or false, problem
    end
    return entries[name] or nil
  end

  ---Every name, in order. A user's parsers and profilers are tried before ours, the newest first,
  ---because they know better what they are for.
  ---@return string[]
  local function all_names()
    local is_assigned = util.set(assigned)
    local installed = util.filter(
      util.sorted_keys(extensions.find(kind, is_built_in)),
      function(name)
        return is_name(name) and not is_assigned[name]
      end
    )
    return is_tried_in_order and util.joined(util.joined(assigned, installed), built_in)
      or util.joined(util.joined(built_in, installed), assigned)
  end

  function meta.__newindex(_, name, entry)
    if not is_name(name) then
      local message = "%s: a name has letters, digits and underscores, unlike %s"
      util.raise(message, kind, text.quote(name))
    elseif entry ~= nil then
      check(name, entry)
    end
    if not is_built_in[name] and not util.set(assigned)[name] then
      table.insert(assigned, is_tried_in_order and 1 or #assigned + 1, name)
    end
    entries[name], problems[name] = entry or false, nil
  end

  function meta.__pairs(registry)
    local names, at = all_names(), 0
    return function()
      repeat
        at = at + 1
      until not names[at] or registry[names[at]]
      return names[at], registry[names[at] or false]
    end
  end

  function meta.__tostring()
    local names = table.concat(registries.names(kind), ", ")
    return table.concat({ names, table.unpack(registries.broken(kind)) }, "; ")
  end

  rawset(registries, kind, setmetatable({}, meta))
end

---An entry, or an error that lists those that there are.
---@param kind "parsers"|"filters"|"reports"|"profilers"
---@param name any
---@return any
function registries.get(kind, name)
  local entry = registries[kind][name]
  if not entry and registries.problems[kind][name] then
    util.raise("the %s %s is broken: %s", kind:sub(1, -2), name, registries.problems[kind][name])
  elseif not entry then
    util.raise("no %s %s; there is: %s", kind:sub(1, -2), text.quote(name), registries[kind])
  end
  return entry
end

return registries
