--- The methods that make new rows of old ones, or add them up: where, sort, limit, select and so on.

local cells = require "profkit.output.cells"
local rows_module = require "profkit.output.rows"
local selector = require "profkit.base.selector"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local column_for = rows_module.column_for

---@class profkit.Rows
local Rows = rows_module.methods

---@param rows profkit.Rows
---@param list table[]
---@param changes profkit.RowsAbout?
---@return profkit.Rows
local function derive(rows, list, changes)
  return rows_module.new(list, util.merged(rows:about(), changes))
end

---@param rows profkit.Rows
---@param field string
---@return profkit.TableColumn
local function column_named(rows, field)
  local names = {}
  for i, column in ipairs(rows:about().columns) do
    names[i] = column.field
    if column.field == field then
      return column --[[@as profkit.TableColumn]]
    end
  end
  if #rows > 0 and not util.set(rows_module.fields_of(rows))[field] then
    util.raise("no column %s; there is: %s", text.quote(field), table.concat(names, ", "))
  end
  return column_for(field, rows)
end

---@param rows profkit.Rows
---@param key string|fun(row: profkit.Row): any
---@return fun(row: table): any
local function getter(rows, key)
  if type(key) == "function" then
    return key
  end
  return column_named(rows, key).value or function(row)
    return row[key]
  end
end

local NONE = {}

---Links the rows that have the same value, so that only distinct values need sorting, and ties keep
---their order.
---@param rows profkit.Rows
---@param get fun(row: table): any
---@return (number|string)[] values
---@return table<any, integer> first the first row with each value, or with NONE
---@return table<integer, integer|false> following by row: the next with its value
local function link_equal_rows(rows, get)
  local values, first, last, following = {}, {}, {}, {}
  for i, row in ipairs(rows) do
    local value = get(row)
    if type(value) == "boolean" then
      value = value and 1 or 0
    end
    local kind = type(value)
    if value == nil or value ~= value then
      value = NONE
    elseif (kind ~= "number" and kind ~= "string") or kind ~= type(values[1] or value) then
      util.raise("rows sort by numbers or by text, and %s does not fit", text.quote(value))
    end
    if last[value] then
      following[last[value]] = i
    else
      first[value] = i
      if value ~= NONE then
        values[#values + 1] = value
      end
    end
    last[value], following[i] = i, false
  end
  return values, first, following
end

---The rows that a selector picks, with a warning if it picks none; or those that a function accepts.
---@param wanted string|table|userdata|fun(row: profkit.Row): any a selector
---@return profkit.Rows
function Rows:where(wanted)
  local list = util.filter(self, selector.compile(wanted))
  local singular = (self:about().noun or "rows"):gsub("s$", "")
  local warning = not list[1]
    and type(wanted) ~= "function"
    and selector.miss(wanted, self, singular)
  local warnings = util.joined(self.warnings, { warning or nil })
  return derive(self, list, { count = #list, tree = false, warnings = warnings })
end

---Sorts by a column, or by what a function gives for each row: numbers downwards and text upwards
---unless `order` says otherwise. Rows with no value go last, and ties keep their order.
---@param key string|fun(row: profkit.Row): any
---@param order "ascending"|"descending"|nil
---@return profkit.Rows
function Rows:sort(key, order)
  if order and order ~= "ascending" and order ~= "descending" then
    util.raise('an order is "ascending" or "descending", not %s', text.quote(order))
  end
  local values, first, following = link_equal_rows(self, getter(self, key))
  local is_text, list = type(values[1]) == "string", {}
  local ascending = order == "ascending" or (not order and is_text)
  table.sort(values, is_text and text.precedes or nil)
  for rank = 1, #values + 1 do
    local at = first[values[ascending and rank or #values + 1 - rank] or NONE]
    while at do
      list[#list + 1], at = self[at], following[at]
    end
  end
  return derive(self, list, { tree = false })
end

---The first `count` rows; 0 is all of them.
---@param count integer
---@return profkit.Rows
function Rows:limit(count)
  if not math.type(count) or not math.tointeger(count) or count < 0 then
    util.raise("a limit is a whole number, 0 or more, not %s", text.quote(count))
  end
  local list = table.move(self, 1, count > 0 and math.min(count, #self) or #self, 1, {})
  return derive(self, list, { count = self:about().count or #self })
end

---@param ... string|string[] names, one by one or as a list
---@return string[]
local function as_list(...)
  return type((...)) == "table" and ... or { ... }
end

---Only these columns, given one by one or as a list. An estimate keeps its mark.
---@param ... string|string[]
---@return profkit.Rows
function Rows:select(...)
  local fields, list, columns = as_list(...), {}, {}
  for at = 1, #self do
    list[at] = {}
  end
  for i, field in ipairs(fields) do
    local column, get = column_named(self, field), getter(self, field)
    local estimated = column.estimated
    local mark = type(estimated) == "function" and "estimated" or estimated
    for at, row in ipairs(self) do
      list[at][field] = get(row)
      if mark and cells.is_estimate(column, row) then
        list[at][mark] = true
      end
    end
    columns[i] = util.merged(column, { estimated = mark })
    columns[i].value, columns[i].text, columns[i].only, columns[i].suffix = nil, nil, nil, nil
  end
  return derive(self, list, { columns = columns, tree = false })
end

---Adds a column that a function computes from each row.
---@param field string
---@param compute fun(row: profkit.Row): any
---@param column table? how to show it, such as { kind = "percent" }
---@return profkit.Rows
function Rows:compute(field, compute, column)
  if type(field) ~= "string" or type(compute) ~= "function" then
    util.raise "compute takes the name of a column and a function of a row"
  end
  local list = util.map(self, function(row)
    local copy = util.merged(row)
    copy[field] = compute(row)
    return copy
  end)
  local columns, at = {}, nil
  for _, old in ipairs(self:about().columns) do
    if old.field ~= field then
      table.insert(columns, old)
      at = at or (old.kind == "name" and #columns) -- figures go before names
    end
  end
  table.insert(columns, at or #columns + 1, util.merged(column_for(field, list), column))
  return derive(self, list, { columns = columns })
end

---Gives a function that adds up a column over some of the rows.
---@param rows profkit.Rows
---@param field string
---@return fun(list: table[]): number
local function adder(rows, field)
  if column_named(rows, field).inclusive then
    util.raise(
      "cannot add up %s: inclusive costs overlap. Group the profile instead, with p:group",
      text.quote(field)
    )
  end
  local get = getter(rows, field)
  return function(list)
    local sum = 0
    for _, row in ipairs(list) do
      local value = get(row) or 0
      if type(value) ~= "number" then
        util.raise("cannot add up %s: %s is not a number", text.quote(field), text.quote(value))
      end
      sum = sum + value
    end
    return sum
  end
end

---The sum of a column.
---@param field string
---@return number
function Rows:sum(field)
  return adder(self, field)(self)
end

---One row for each value of a column, or of a function (then in the field `key`), with how many
---rows have it (`count`) and the sums of some columns: by default `self`. Largest first.
---@param key string|fun(row: profkit.Row): any
---@param ... string|string[] the columns to add up
---@return profkit.Rows
function Rows:group_by(key, ...)
  local fields = ... and as_list(...) or { "self" }
  local name, get = type(key) == "string" and key or "key", getter(self, key)
  local adders, columns = {}, {}
  for i, field in ipairs(fields) do
    local column = column_named(self, field)
    adders[i] = adder(self, field)
    columns[i] = {
      field = field,
      kind = column.kind,
      unit = column.unit,
      share = column.share,
      base = column.base,
      estimated = "self_estimated",
    }
  end
  local keys = {}
  local function key_of(row)
    local value = get(row)
    value = value == nil and "(none)" or value
    keys[row] = value
    return value
  end
  local list = util.map(util.grouped(self, key_of), function(members)
    local group = { [name] = keys[members[1]], count = #members }
    for i, field in ipairs(fields) do
      group[field] = adders[i](members)
    end
    for _, row in ipairs(members) do
      group.self_estimated = group.self_estimated or row.self_estimated
    end
    return group
  end)
  columns =
    util.joined(columns, { { field = "count", kind = "count" }, { field = name, kind = "name" } })
  local about = { columns = columns, count = #list, noun = "groups", tree = false }
  return derive(self, list, about):sort(fields[1] or "count")
end
