--- How the prompt prints a result. Strings may be names from a profile, so controls are escaped.

local pk = require "profkit"
local util = require "profkit.base.util"

local WIDTH, NESTED_WIDTH = 79, 60 -- the second leaves room for indentation and a key
local MAX_ITEMS, MAX_DEPTH, MAX_VALUES = 100, 5, 2000

---@param value any
---@param name string
---@return any
local function metafield(value, name)
  return rawget(debug.getmetatable(value) or {}, name)
end

---A table's keys: those of its list, then names in order, then any others.
---@param map table
---@return any[]
local function ordered_keys(map)
  local list, others = {}, {}
  while rawget(map, #list + 1) ~= nil do
    list[#list + 1] = #list + 1
  end
  for key in pairs(map) do
    if type(key) ~= "string" and not list[key] then
      table.insert(others, key)
    end
  end
  table.sort(others, function(a, b)
    if type(a) ~= type(b) then
      return type(a) < type(b)
    end
    return type(a) == "number" and a < b or type(a) ~= "number" and tostring(a) < tostring(b)
  end)
  return util.joined(util.joined(list, util.sorted_keys(map)), others)
end

---Items between braces: on one line if they fit, or else as many to a line as `fills` allows.
---@param items string[]
---@param indent string
---@param fills boolean
---@return string
local function braced(items, indent, fills)
  local line = items[1] and "{ " .. table.concat(items, ", ") .. " }" or "{}"
  if #line <= (indent == "" and WIDTH or NESTED_WIDTH) and not line:find "\n" then
    return line
  end
  local lines = { "{" }
  for i, item in ipairs(items) do
    if fills and i > 1 and #lines[#lines] + #item + 2 <= WIDTH then
      lines[#lines] = ("%s %s,"):format(lines[#lines], item)
    else
      table.insert(lines, ("%s  %s,"):format(indent, item))
    end
  end
  return ("%s\n%s}"):format(table.concat(lines, "\n"), indent)
end

---A value as Lua would write it, as far as that is short.
---@param value any
---@param depth integer
---@param state { open: table<table, true?>, count: integer } the tables around it, and the values so far
---@return string
local function literal(value, depth, state)
  state.count = state.count + 1
  if type(value) == "string" then
    return '"' .. pk.text.printable((value:gsub('[\\"]', "\\%0"):gsub("\n", "\\n"))) .. '"'
  elseif type(value) == "function" then
    return "<function>"
  elseif type(value) ~= "table" or metafield(value, "__tostring") then
    local name = metafield(value, "__name")
    return name and ("<%s>"):format(name) or pk.text.printable(tostring(value))
  elseif state.open[value] then
    return "<cycle>"
  elseif depth >= MAX_DEPTH then
    return "{...}"
  end
  state.open[value] = true
  local keys, items, is_plain_list = ordered_keys(value), {}, true
  for i, key in ipairs(keys) do
    if i > MAX_ITEMS or state.count > MAX_VALUES then
      items[i] = ("... %d more"):format(#keys - i + 1)
      break
    end
    local label = key == i and ""
      or type(key) == "string" and key:find "^[%a_][%w_]*$" and key .. " = "
      or ("[%s] = "):format(literal(key, MAX_DEPTH, state))
    items[i] = label .. literal(value[key], depth + 1, state)
    is_plain_list = is_plain_list and key == i and type(value[key]) ~= "table"
  end
  state.open[value] = nil
  return braced(items, ("  "):rep(depth), is_plain_list)
end

---Whether a table is a list of records that hold no tables, so that columns show all of it.
---@param list table
---@return boolean
local function is_records(list)
  for index, record in pairs(list) do
    local is_listed = math.type(index) == "integer" and index >= 1 and index <= #list
    if not is_listed or type(record) ~= "table" or getmetatable(record) or not next(record) then
      return false
    end
    for key, value in pairs(record) do
      if type(key) ~= "string" or (type(value) == "table" and key ~= "parent") then
        return false
      end
    end
  end
  return #list > 0 and #list == #ordered_keys(list)
end

---@param value any
---@return string
return function(value)
  if type(value) == "string" then
    return (value:gsub("[^\n\t]+", pk.text.printable))
  elseif type(value) ~= "table" or metafield(value, "__tostring") then
    return tostring(value)
  end
  return is_records(value) and tostring(pk.rows(value))
    or literal(value, 0, { open = {}, count = 0 })
end
