--- Writes long lists into the page compactly, each in an inert element that packed.js reads when
--- it is first needed. No column holds a `<`, so none can end its element.

local pk = require "profkit"

local ZERO, POINT = ("?."):byte(1, 2)
local SMALL = 1 << 18 -- such numbers recur, so their codes are kept

---The bytes of a whole number in base 32, with 32 added to each digit but the last.
---@param whole integer
---@param flag 0|32
---@param ... integer the digits after these
---@return integer ...
local function digits(whole, flag, ...)
  if whole < 32 then
    return ZERO + flag + whole, ...
  end
  return digits(whole >> 5, 32, ZERO + flag + (whole & 31), ...)
end

---A negative or fractional number is a point, then the halves of its 64 bits. Unknown is `!`.
---@param value number
---@return string
local function code_of(value)
  local whole = value >= 0 and math.tointeger(value)
  if whole then
    return string.char(digits(whole, 0))
  end
  local high, low = (">I4I4"):unpack((">d"):pack(value))
  return string.char(POINT, digits(high, 0, digits(low, 0)))
end

---@class profkit.Pack
---@field private out profkit.Out
---@field private columns integer
---@field private codes table<number|boolean, string>
---@field private parts string[] reused, to spare the collector
local Pack = {}
Pack.__index = Pack

---@param out profkit.Out
---@return profkit.Pack
function Pack.new(out)
  local codes = setmetatable({ [false] = "!", [true] = code_of(1) }, {
    __index = function(known, value)
      local code = code_of(value)
      if value < SMALL and value % 1 == 0 then
        known[value] = code
      end
      return code
    end,
  })
  return setmetatable({ out = out, columns = 0, codes = codes, parts = {} }, Pack)
end

---@private
---@param content string
---@return integer column
function Pack:write(content)
  self.columns = self.columns + 1
  self.out:write(('<script type="text/plain" id="column%d">'):format(self.columns))
  self.out:write(content):write "</script>\n"
  return self.columns
end

---@param list table<integer, any> numbers, true for 1, and nil or false for what is unknown
---@param first integer
---@param last integer
---@param numbering table? gives the number for each item, and nil for nil
---@return integer? column none if the list is empty
function Pack:numbers(list, first, last, numbering)
  if next(list) == nil then
    return nil
  end
  local parts, codes, shift = self.parts, self.codes, 1 - first
  if numbering then
    for i = first, last do
      parts[i + shift] = codes[numbering[list[i]] or false]
    end
  else
    for i = first, last do
      parts[i + shift] = codes[list[i] or false]
    end
  end
  return self:write(table.concat(parts, "", 1, last + shift))
end

---A line for each string. A printable string has no tab, so that stands for `<`.
---@param list string[]
---@return integer column
function Pack:texts(list)
  local lines = {}
  for i, text in ipairs(list) do
    lines[i] = pk.text.printable(text)
  end
  return self:write((table.concat(lines, "\n"):gsub("<", "\t")))
end

---A column for each of these fields, unless no row has it.
---@param rows table[]
---@param fields string[]
---@param numbering table? gives the number for each value
---@param packed table? to add to
---@return table packed
function Pack:rows(rows, fields, numbering, packed)
  packed = packed or { count = #rows }
  for _, field in ipairs(fields) do
    local values = {}
    for i = 1, #rows do
      local value = rows[i][field]
      if value then
        values[i] = value
      end
    end
    packed[field] = self:numbers(values, 1, #rows, numbering)
  end
  return packed
end

return Pack
