--- The strings and options that a call takes, for completion.

local FORMS = require("profkit.output.out").FORMS
local catalog = require "profkit.help.catalog"
local core = require "profkit.core"
local expression = require "profkit.cli.repl.expression"
local help = require "profkit.help"
local pk = require "profkit"
local util = require "profkit.base.util"

---@class profkit.Call
---@field callable profkit.Callable
---@field receiver profkit.Known
---@field profile? profkit.Profile
---@field first? any its first argument, if that is known

---Given a string so far, the part of it that is being completed and what that may be. A candidate
---that ends in a slash or `=` is only the start of an argument.
---@alias profkit.Source fun(typed: string, call: profkit.Call): string, string[]

local arguments = {}

local COLUMNS = { "name", "file", "line", "module", "self", "total", "calls" }

---@param list string[]
---@return profkit.Source
local function one_of(list)
  return function(typed)
    return typed, list
  end
end

---@param registry table
---@return profkit.Source
local function entries_of(registry)
  return function(typed)
    return typed, util.sorted_keys(registry)
  end
end

---The distinct names, files or modules of a profile's functions, the costliest first.
---@param profile profkit.Profile?
---@param field string
---@return string[]
local function function_fields(profile, field)
  local list, seen = {}, {}
  for _, id in ipairs(profile and profile._data:graph(profile._index):rank "total" or {}) do
    local name, file, module = assert(profile)._data.store:function_at(id)
    local value = field == "name" and name
      or field == "file" and file
      or field == "module" and module
    if value and not seen[value] then
      list[#list + 1], seen[value] = value, true
    end
  end
  return list
end

---@param typed string
---@return string # the last of the tests that && and || join
local function last_test(typed)
  return typed:match "^.* [&|][&|] (.*)" or typed
end

---@type profkit.Source
local function selectors(typed, call)
  local test = last_test(typed)
  local field, word = test:match "^(%l+)=(.*)"
  if field == "file" or field == "module" or field == "name" then
    return word, function_fields(call.profile, field)
  end
  return test:match "^=?(.*)", function_fields(call.profile, "name")
end

---@type profkit.Source
local function label_keys(typed, call)
  return typed, util.sorted_keys(call.profile and call.profile:labels() or {})
end

---@type profkit.Source
local function files(typed)
  local directory, word = typed:match "^(.-)([^/]*)$"
  local names = util.attempt(core.list_directory, directory == "" and "." or directory) or {}
  names = util.filter(names, function(name)
    return name:sub(1, #word) == word and (word ~= "" or not name:find "^%.")
  end)
  return word,
    util.map(util.sorted_keys(util.set(names)), function(name)
      return core.inspect(directory .. name) == "directory" and name .. "/" or name
    end)
end

---@type profkit.Source
local function metrics(typed, call)
  return typed,
    util.map(call.profile and call.profile.metrics or {}, function(metric)
      return metric.name
    end)
end

---@type profkit.Source
local function columns(typed, call)
  local rows = call.receiver.class and call.receiver.class.name == "Rows" and call.receiver.value
  return typed,
    not rows and COLUMNS or util.map(rows:about().columns, function(column)
      return column.field
    end)
end

---By what a filter or report calls its argument, or by the name of a parameter or an option.
---@type table<string, profkit.Source>
local SOURCES = {
  SELECTOR = selectors,
  wanted = selectors,
  PATH = function(typed, call)
    return selectors(typed:match "[^;]*$":gsub("^%.%.%.!", ""), call)
  end,
  KEY = label_keys,
  ["function|KEY"] = function(typed, call)
    return typed, util.joined({ "function" }, select(2, label_keys(typed, call)))
  end,
  ["KEY=VALUE"] = function(typed, call)
    local labels = call.profile and call.profile:labels() or {}
    local key, word = last_test(typed):match "^([^=]*)=(.*)"
    return word or last_test(typed),
      key and (labels[key] or {}) or util.map(util.sorted_keys(labels), function(name)
        return name .. "="
      end)
  end,
  BY = one_of { "file", "directory", "module" },
  metric = metrics,
  metrics = metrics,
  report = entries_of(pk.reports),
  parser = entries_of(pk.parsers),
  as = one_of(FORMS),
  form = one_of(FORMS),
  sort = one_of(require("profkit.model.graph").SORTS),
  topic = function(typed)
    return typed:match "[%w_]*$", help.topics(pk)
  end,
}
-- stylua: ignore
for _, name in ipairs {
  "FILE", "DIR", "DIRECTORY", "TAGS", "path", "target", "items", "versions", "output", "symbols", "source",
} do
  SOURCES[name] = files
end

---The methods whose parameters' names do not say what they take.
---@type table<string, profkit.Source>
local BY_METHOD = {
  use = metrics,
  metric_index = metrics,
  report = SOURCES.report,
  rows = SOURCES.report,
  sort = columns,
  select = columns,
  sum = columns,
  group_by = columns,
}

---The functions of Lua's own that take a file.
local TAKES_FILE = util.set { dofile, loadfile, io.open, io.lines }

---@param callee profkit.Known?
---@param first any
---@return profkit.Call?
local function call_of(callee, first)
  local callable = callee and expression.callable(callee)
  if not (callee and callable) then
    return nil
  elseif TAKES_FILE[callee.value or false] then
    callable.parameters = { { name = "path", type = "string", about = "" } }
  end
  local receiver = callee.receiver or {}
  return { callable = callable, receiver = receiver, profile = receiver.profile, first = first }
end

---The call that a bracket is within, and which of its arguments.
---@param bracket profkit.Bracket
---@return profkit.Call?
---@return integer position
local function call_around(bracket)
  while bracket.opener == "{" and not bracket.callee do
    bracket = bracket.outer --[[@as profkit.Bracket]]
  end
  local position = bracket.opener == "(" and bracket.position or 1
  return bracket.opener ~= "[" and call_of(bracket.callee, bracket.first) or nil, position
end

---@param call profkit.Call
---@return table<string, profkit.Option>
local function options_of(call)
  local method = call.callable.name:match ":(.*)"
  local options = call.callable.options
  if method == "report" or method == "rows" or method == "write" then
    local name = type(call.first) == "string" and call.first or "top"
    name = method == "write" and require("profkit.output.reporting").name_for(name) or name
    return util.merged(options, catalog.options_of(pk.reports[name]))
  elseif method == "where_label" and call.profile then
    for key, values in pairs(call.profile:labels()) do
      options[key] = key:find "^[%a_][%w_]*$" and { choices = values } or nil
    end
  end
  return options
end

---The names of the options that a table may have next.
---@param bracket profkit.Bracket
---@return string[]
function arguments.option_names(bracket)
  local is_nested = not bracket.callee and bracket.outer and bracket.outer.opener == "{"
  local call = bracket.opener == "{" and not bracket.key and not is_nested and call_around(bracket)
  return call and util.sorted_keys(options_of(call)) or {}
end

---What the string that has been opened in a bracket may hold.
---@param bracket profkit.Bracket
---@param typed string
---@return string word
---@return string[] candidates
function arguments.strings(bracket, typed)
  local call, position, key = call_of(bracket.last), 1, nil
  if not bracket.last then
    call, position = call_around(bracket)
    key = bracket.key or (bracket.opener == "{" and not bracket.callee and bracket.outer.key)
  end
  if not call then
    return typed, {}
  end
  local source
  if key then
    local option = options_of(call)[key] or {}
    source = option.choices and one_of(option.choices) or SOURCES[option.argument] or SOURCES[key]
  else
    local parameter = call.callable.parameters[position] or {}
    local choices = catalog.choices_in(parameter.type or "")
    source = choices and one_of(choices)
      or SOURCES[parameter.name]
      or BY_METHOD[call.callable.name:match ":(.*)"]
  end
  if not source then
    return typed, {}
  end
  return source(typed, call)
end

return arguments
