--- Columns: arrays that C holds and loops over. Lua says what each distinct value means.

local core = require("profkit.core").columns
local limits = require "profkit.base.limits"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---It never changes. It reads as a list does, but any cell may be nil, and `#` counts those too.
---@class profkit.Column
---@field [integer] any
---@field list fun(self): any[] its cells as a plain list
---@field slice fun(self, first: integer, last: integer?): profkit.Column
---@field gather fun(self, places: profkit.Column): profkit.Column the cell at each place
---@field spread fun(self, counts: profkit.Column): profkit.Column each cell, so many times
---@field sums fun(self): profkit.Column the sum of each cell and those before it
---@field sum fun(self): number
---@field max fun(self): number?, integer? the largest cell, and its first place
---@field min fun(self): number?, integer?
---@field order fun(self): profkit.Column the places that sort it, smallest first and nil last
---@field distinct fun(self): profkit.Column, profkit.Column its values in order of arrival, and the place among them of each cell's
---@operator add(profkit.Column|number): profkit.Column
---@operator sub(profkit.Column|number): profkit.Column
---@operator mul(profkit.Column|number): profkit.Column
---@operator div(profkit.Column|number): profkit.Column
---@operator unm: profkit.Column
---@operator len: integer
local Column = select(2, core.class(limits))
local class = core.class(limits)

local columns = { range = core.range, keep_paths = core.keep_paths }

---@param value any
---@return boolean
function columns.is_column(value)
  return type(value) == "userdata" and debug.getmetatable(value) == class
end

---Makes the cells of a column stand for the values at those places in a list, which are distinct.
---@param places profkit.Column
---@param values table
---@return profkit.Column
function columns.naming(places, values)
  core.swap_values(places, values)
  return places
end

---A column of a list's items, in which false is nil. Columns of numbers in the list are joined.
---@param list any[]
---@param count integer? its length, if it has holes
---@return profkit.Column
function columns.new(list, count)
  if type(list) ~= "table" then
    util.raise("a column is made from a list, not %s", text.quote(list))
  end
  count = count or #list
  local numbers = core.new(list, count)
  if numbers then
    return numbers
  end
  local places, values, place_of = {}, {}, {}
  for i = 1, count do
    local value = list[i]
    if value and not place_of[value] then
      values[#values + 1] = value
      place_of[value] = #values
    end
    places[i] = place_of[value]
  end
  return columns.naming(core.new(places, count) --[[@as profkit.Column]], values)
end

---What each cell means. `meaning` is a table, or a function that is asked once for each distinct
---value, in order of arrival. A nil cell stays nil.
---@param meaning table|fun(value: any): any
---@return profkit.Column
function Column:map(meaning)
  local is_table = type(meaning) == "table"
  if not is_table and type(meaning) ~= "function" then
    util.raise("map takes a function or a table, not %s", text.quote(meaning))
  end
  local integers = is_table and core.look_up(self, meaning --[[@as table]])
  if integers then
    return integers
  end
  local distinct <close>, found = self:distinct()
  local places <close>, answers = found, distinct:list()
  for i = 1, #distinct do
    if is_table then
      answers[i] = meaning[answers[i]]
    else
      answers[i] = meaning(answers[i])
    end
  end
  local meanings <close> = columns.new(answers, #distinct)
  return meanings:gather(places)
end

---The places of the cells that pass a test, which is as for `map`; or else of all that are not nil.
---@param test? table|fun(value: any): any
---@return profkit.Column
function Column:where(test)
  local verdicts <close> = test and self:map(test)
  return core.filled_places(verdicts or self)
end

---Its numbers, with `default` or the cell of that column in the place of each nil.
---@param default number|profkit.Column
---@return profkit.Column
function Column:fill(default)
  return core.combine("|", self, default)
end

---How far each number is from the next. The last cell is from `last`, or else nil.
---@param last number?
---@return profkit.Column
function Column:differences(last)
  local rest <close> = self:slice(math.min(2, #self + 1))
  local following <close> = columns.new({ rest, last }, math.min(2, 2 * #self))
  return following - self
end

---The distinct values in order of arrival; then, for each of the columns given, the sum of its cells
---that are beside each value. With none given, how often each value occurs.
---@param ... profkit.Column|number
---@return profkit.Column values
---@return profkit.Column ...
function Column:group(...)
  local values, found = self:distinct()
  local places <close> = found
  local sums = util.map(... and { ... } or { 1 }, function(amounts)
    return core.group(places, #values, amounts)
  end)
  return values, table.unpack(sums)
end

---The first place in this column of each of some numbers, or nil for one that it lacks.
---@param numbers profkit.Column
---@return profkit.Column
function Column:find(numbers)
  local places = core.find_ids(self, numbers)
  if places then
    return places
  end
  local both <close> = columns.new { self, numbers }
  local _ <close>, found = both:distinct()
  local ids <close> = found
  local own <close> = ids:slice(1, #self)
  local wanted <close> = ids:slice(#self + 1)
  return own:find(wanted)
end

---Its numbers in the narrowest type that holds them all, as docs/columns.md describes.
---@type fun(self: profkit.Column): string
Column.bytes = require("profkit.core").column_bytes

for event, sign in pairs { __add = "+", __sub = "-", __mul = "*", __div = "/" } do
  class[event] = function(a, b)
    if a == nil or b == nil then
      util.raise("a column cannot be combined with nil")
    end
    return core.combine(sign, a, b)
  end
end

function class.__unm(column)
  return 0 - column
end

function class.__newindex()
  util.raise "a column cannot be changed; column:list() gives a plain list"
end

function class.__pairs(column)
  return function(_, last)
    for place = last + 1, #column do
      if column[place] ~= nil then
        return place, column[place]
      end
    end
  end,
    column,
    0
end

local SHOWN = 8

function class.__tostring(column)
  local cells = {}
  for place = 1, math.min(#column, SHOWN) do
    local cell = column[place]
    cell = type(cell) == "table" and cell.name or cell
    cells[place] = type(cell) == "string" and text.quote(cell) or tostring(cell)
  end
  cells[SHOWN + 1] = #column > SHOWN and "..." or nil
  return ("%s: %s"):format(text.plural(#column, "cell"), table.concat(cells, " "))
end

return columns
