--- Rows: a plain list of plain records that also sorts, filters and prints as a table.
--- Methods return new rows. Their columns and notes are in a weak table, so `pairs` sees only rows.

local cells = require "profkit.output.cells"
local declared = require "profkit.base.options"
local selector = require "profkit.base.selector"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.TableColumn
---@field field string the record's key, and the column's name in `sort`, `select` and CSV
---@field title? string
---@field kind? "text"|"name"|"path"|"cost"|"count"|"number"|"percent" names and paths may be shortened
---@field value? fun(row: table): any if it is not simply row[field]
---@field text? fun(row: table): string? how people see it, if not as its kind is shown
---@field suffix? fun(row: table): string? follows a name, and is kept when that is shortened
---@field group? string the start of its title, which a narrow table writes once above its columns
---@field only? "data"|"people"|"sorting" only in CSV; only in text and Markdown; or never shown
---@field unit? string a cost's, if not the profile's
---@field share? boolean a cost is followed by its percentage of `base`
---@field base? number by default the profile's total
---@field signed? boolean a gain is shown with +
---@field estimated? string|fun(row: table): any the field or test that marks it with ~
---@field inclusive? boolean its values overlap, so cannot be added

---@class profkit.RowsAbout
---@field profile? table what the heading describes, and costs are measured against
---@field columns? (profkit.TableColumn|string)[] by default, every field of the rows
---@field notes? string[] lines under the heading
---@field footnotes? string[]
---@field warnings? string[]
---@field count? integer how many there were before a limit
---@field noun? string what they are, in the plural
---@field tree? boolean they are in preorder with a `depth`, and branches are drawn before the name
---@field omit_zeros? boolean people are not shown the rows whose costs are all 0
---@field extra? table<string, any> more fields of the rows themselves, and of their JSON

---What the rows of the built-in questions and reports may have. Cast any other row to `table`.
---@class profkit.Row: profkit.Function
---@field self number
---@field total number
---@field calls? integer
---@field primitive_calls? integer
---@field estimated? boolean
---@field self_estimated? boolean
---@field metrics? table<string, { self: number, total: number }>
---@field of? string the function that `callers` or `callees` was asked about
---@field of_file? string
---@field of_line? integer
---@field depth? integer in a tree
---@field of_parent? number
---@field hot? boolean
---@field omitted? integer
---@field path? any a string in `tree`, and a list of names in a comparison
---@field kind? string
---@field functions? profkit.Function[] of a cycle
---@field size? integer
---@field key? any of a group
---@field count? integer

---@class profkit.Rows
---@field [integer] profkit.Row
---@field warnings string[]
---@field lost? profkit.Row[] from `tree`
---@field lost_self? number
---@field found? integer
---@field without_line? number from `lines`
local Rows = {}

---@type table<table, profkit.RowsAbout>
local abouts = setmetatable({}, { __mode = "k" })
local class = { __name = "profkit.Rows" }

local ABOUT_KEYS = util.set {
  "profile",
  "columns",
  "notes",
  "footnotes",
  "warnings",
  "count",
  "noun",
  "tree",
  "extra",
  "omit_zeros",
}
-- stylua: ignore
local COLUMN_KEYS = util.set {
  "field", "title", "kind", "value", "text", "only", "unit", "share", "base", "signed", "estimated", "inclusive",
  "suffix", "group",
}

local STANDARD_COLUMNS = {
  self = { field = "self", kind = "cost", share = true, estimated = "self_estimated" },
  total = {
    field = "total",
    kind = "cost",
    share = true,
    estimated = "estimated",
    inclusive = true,
  },
  cost = { field = "cost", kind = "cost", share = true },
  calls = { field = "calls", kind = "count" },
  name = { field = "name", kind = "name" },
  file = { field = "file", kind = "path" },
}

---A column for a field that has none, by its name or else by its values.
---@param field string
---@param list table[]
---@return profkit.TableColumn
local function column_for(field, list)
  if STANDARD_COLUMNS[field] then
    return STANDARD_COLUMNS[field]
  end
  for _, row in ipairs(list) do
    if row[field] ~= nil then
      return { field = field, kind = type(row[field]) == "number" and "number" or "text" }
    end
  end
  return { field = field }
end

---@param list table[]
---@return string[]
local function fields_of(list)
  local seen = {}
  for _, row in ipairs(list) do
    if type(row) ~= "table" then
      util.raise("a row is a record, not %s", text.quote(row))
    end
    for field, value in pairs(row) do
      seen[field] = type(value) ~= "table" or nil
    end
  end
  return util.sorted_keys(seen)
end

---Adds a warning to rows, once, if `given` has keys that `known` lacks.
---@param rows profkit.Rows
---@param owner string
---@param known table<string, true>
---@param given table
local function check_keys(rows, owner, known, given)
  local about, warning = abouts[rows], declared.unknown(owner, known, given)
  if warning and not util.set(about.warnings)[warning] then
    about.warnings = util.joined(about.warnings, { warning }) -- other rows share the old list
  end
end

---Makes rows of a list of records.
---@param list table[]
---@param about profkit.RowsAbout?
---@return profkit.Rows
local function new(list, about)
  if type(list) ~= "table" then
    util.raise("rows are made of a list of records, not %s", text.quote(list))
  end
  about = util.merged(
    { notes = {}, footnotes = {}, warnings = {}, extra = {} },
    declared.table("rows", about)
  )
  about.columns = util.map(about.columns or fields_of(list), function(column)
    return type(column) == "string" and column_for(column, list) or column
  end)
  local rows = setmetatable(table.move(list, 1, #list, 1, {}), class)
  abouts[rows] = about
  check_keys(rows, "pk.rows", ABOUT_KEYS, about)
  for _, column in ipairs(about.columns) do
    check_keys(rows, "a column", COLUMN_KEYS, column --[[@as table]])
  end
  return rows
end

---@param rows profkit.Rows
---@param list table[]
---@param changes profkit.RowsAbout?
---@return profkit.Rows
local function derive(rows, list, changes)
  return new(list, util.merged(abouts[rows], changes))
end

---@param rows profkit.Rows
---@param field string
---@return profkit.TableColumn
local function column_named(rows, field)
  local names = {}
  for i, column in ipairs(abouts[rows].columns) do
    names[i] = column.field
    if column.field == field then
      return column --[[@as profkit.TableColumn]]
    end
  end
  if #rows > 0 and not util.set(fields_of(rows))[field] then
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

---The rows' description: their profile, columns, notes and the like.
---@return profkit.RowsAbout
function Rows:about()
  return abouts[self]
end

---The rows that a selector picks, or for which a function returns true.
---@param wanted string|table|userdata|fun(row: profkit.Row): any a selector
---@return profkit.Rows
function Rows:where(wanted)
  local list = util.filter(self, selector.compile(wanted))
  local about, warnings = abouts[self], nil
  if #list == 0 and type(wanted) ~= "function" and about.noun == "functions" then
    local _, _, warning = selector.pick(wanted, self)
    warnings = util.joined(about.warnings or {}, { warning })
  end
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
  return derive(self, list, { count = abouts[self].count or #self })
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
  for _, old in ipairs(abouts[self].columns) do
    if old.field ~= field then
      table.insert(columns, old)
      at = at or (old.kind == "name" and #columns) -- figures go before names
    end
  end
  table.insert(columns, at or #columns + 1, util.merged(column_for(field, list), column))
  return derive(self, list, { columns = columns })
end

---@param rows profkit.Rows
---@param field string
---@return fun(row: table): number?
local function number_getter(rows, field)
  if column_named(rows, field).inclusive then
    util.raise(
      "cannot add up %s: inclusive costs overlap. Group the profile instead, with p:group",
      text.quote(field)
    )
  end
  local get = getter(rows, field)
  return function(row)
    local value = get(row)
    if value and type(value) ~= "number" then
      util.raise("cannot add up %s: %s is not a number", text.quote(field), text.quote(value))
    end
    return value
  end
end

---The sum of a column.
---@param field string
---@return number
function Rows:sum(field)
  local get, sum = number_getter(self, field), 0
  for _, row in ipairs(self) do
    sum = sum + (get(row) or 0)
  end
  return sum
end

---One row for each value of a column, or of a function (then in the field `key`), with how many
---rows have it (`count`) and the sums of some columns: by default `self`. Largest first.
---@param key string|fun(row: profkit.Row): any
---@param ... string|string[] the columns to add up
---@return profkit.Rows
function Rows:group_by(key, ...)
  local fields = ... and as_list(...) or { "self" }
  local name, get = type(key) == "string" and key or "key", getter(self, key)
  local getters, columns, groups, list = {}, {}, {}, {}
  for i, field in ipairs(fields) do
    local column = column_named(self, field)
    getters[i] = number_getter(self, field)
    columns[i] = {
      field = field,
      kind = column.kind,
      unit = column.unit,
      share = column.share,
      base = column.base,
      estimated = "self_estimated",
    }
  end
  for _, row in ipairs(self) do
    local value = get(row)
    value = value == nil and "(none)" or value
    if not groups[value] then
      groups[value] = { [name] = value, count = 0 }
      list[#list + 1] = groups[value]
    end
    local group = groups[value]
    group.count, group.self_estimated = group.count + 1, group.self_estimated or row.self_estimated
    for i, field in ipairs(fields) do
      group[field] = (group[field] or 0) + (getters[i](row) or 0)
    end
  end
  columns =
    util.joined(columns, { { field = "count", kind = "count" }, { field = name, kind = "name" } })
  local about = { columns = columns, count = #list, noun = "groups", tree = false }
  return derive(self, list, about):sort(fields[1] or "count")
end

local methods = util.guarded(Rows, class, "rows")

function class.__index(rows, key)
  if type(key) ~= "string" then
    return nil
  elseif key == "warnings" then
    return abouts[rows].warnings
  end
  return methods[key] or abouts[rows].extra[key]
end

return {
  new = new,
  check_keys = check_keys,
  methods = Rows,
  metatable = class,

  ---@param value any
  ---@return boolean
  is_rows = function(value)
    return getmetatable(value) == class
  end,
}
