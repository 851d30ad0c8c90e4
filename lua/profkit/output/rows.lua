--- Rows: a plain list of plain records, with a description of how to show them as a table. That is
--- kept in a weak table, so `pairs` sees only the records. queries.lua and render.lua add the methods.

local declared = require "profkit.base.options"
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
  if warning then -- a new list, because other rows share the old one
    about.warnings = util.distinct(util.joined(about.warnings, { warning }))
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

---The rows' description: their profile, columns, notes and the like.
---@return profkit.RowsAbout
function Rows:about()
  return abouts[self]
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
  column_for = column_for,
  fields_of = fields_of,
  methods = Rows,
  metatable = class,

  ---@param value any
  ---@return boolean
  is_rows = function(value)
    return getmetatable(value) == class
  end,
}
