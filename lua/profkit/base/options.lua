--- The options that filters and reports declare, and the checking of what they are given.

local text = require "profkit.base.text"
local util = require "profkit.base.util"

---On the command line, the option `max_depth` is `--max-depth`.
---@class profkit.Option
---@field about? string
---@field argument? string what its value is called, such as "PERCENT"; without one it is a switch
---@field type? "number"|"integer" such values must be 0 or more
---@field choices? string[]
---@field many? boolean it may be repeated, and is a list
---@field hidden? boolean it is for Lua only, and has no flag
---@field writes? boolean it names a file to write, which the command refuses if it is an input
---@field required? boolean
---@field default? any

local options = {}

---An option in full. A string is short for its `about`, a number or boolean for its default.
---@param declared profkit.Option|string|number|boolean
---@return profkit.Option
function options.expand(declared)
  if type(declared) == "string" then
    return { about = declared, argument = "TEXT" }
  elseif type(declared) == "number" then
    return { default = declared, argument = "N", type = "number" }
  elseif type(declared) == "boolean" then
    return { default = declared }
  end
  local takes_value = declared.type
    or declared.choices
    or (declared.default and declared.default ~= true)
  return util.merged({
    argument = takes_value and "VALUE" or nil,
    type = type(declared.default) == "number" and "number" or nil,
  }, declared)
end

---@param name string such as "max_depth"
---@return string # such as "--max-depth"
function options.flag_for(name)
  return "--" .. name:gsub("_", "-")
end

---The values that a command line gave for some options. A flag that may be repeated and was not
---given has an empty list, which is left out.
---@param values table
---@param declared table?
---@return table
function options.values_for(values, declared)
  local given = {}
  for name in pairs(declared or {}) do
    given[name] = (type(values[name]) ~= "table" or values[name][1]) and values[name] or nil
  end
  return given
end

---@param owner string
---@param name string
---@param option profkit.Option
---@param value any
---@return any
local function checked(owner, name, option, value)
  if option.type == "number" or option.type == "integer" then
    local number =
      tonumber(option.argument == "PERCENT" and tostring(value):match "^(.*)%%$" or value)
    if option.type == "integer" then
      number = number and math.tointeger(number)
    end
    if not (number and number >= 0) then
      local kind = option.type == "integer" and "a whole number" or "a number"
      util.raise("%s: %s must be %s, 0 or more, not %s", owner, name, kind, text.quote(value))
    end
    return number
  elseif option.choices and type(value) ~= "function" and not util.set(option.choices)[value] then
    local choices = table.concat(option.choices, ", ")
    util.raise("%s: %s must be one of %s, not %s", owner, name, choices, text.quote(value))
  end
  return option.many and type(value) ~= "table" and { value } or value
end

---Refuses what is neither a table of options nor nil.
---@param owner string
---@param given any
---@return table
function options.table(owner, given)
  if given ~= nil and type(given) ~= "table" then
    util.raise("%s: options must be a table, not %s", owner, text.quote(given))
  end
  return given or {}
end

---A warning that names the keys of `given` that `known` lacks, if there are any. It is a warning
---and not an error, because a caller may pass a table that has keys of its own.
---@param owner string
---@param known table<string, any>
---@param given table
---@return string?
function options.unknown(owner, known, given)
  local unknown = {}
  for key in pairs(given) do
    if known[key] == nil then
      table.insert(unknown, text.quote(key))
    end
  end
  if #unknown > 0 then
    table.sort(unknown, text.precedes)
    local names = table.concat(util.sorted_keys(known), ", ")
    return ("%s has no option %s; it has: %s"):format(owner, table.concat(unknown, " or "), names)
  end
end

---The given options, checked, with defaults for the rest. If any are declared, others are refused.
---@param owner string
---@param declared table<string, profkit.Option|string|number|boolean>?
---@param given table?
---@param common table<string, profkit.Option>? options that need no declaring
---@return table
function options.resolve(owner, declared, given, common)
  local known, resolved = util.merged(common, declared), util.merged(options.table(owner, given))
  if declared and next(declared) then
    for _, name in ipairs(util.sorted_keys(resolved)) do
      if known[name] == nil then
        error(options.unknown(owner, declared, { [name] = true }), 0)
      end
    end
  end
  for _, name in ipairs(util.sorted_keys(known)) do
    local option = options.expand(known[name])
    if resolved[name] ~= nil then
      resolved[name] = checked(owner, name, option, resolved[name])
    elseif option.required then
      util.raise("%s needs %s %s", owner, options.flag_for(name), option.argument)
    else
      resolved[name] = option.default
    end
  end
  return resolved
end

return options
