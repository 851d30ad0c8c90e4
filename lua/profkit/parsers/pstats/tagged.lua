--- input:scan_tagged, the fast path of Python's marshal: values that each start with a type byte.

local core = require "profkit.core"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---It has one of the fields before `remember`. A format is one of string.unpack's, for one number.
---@class profkit.Tag
---@field number? string its format
---@field string? string the format of its length
---@field list? string|true the format of its count; true if it runs up to a stop
---@field stop? true
---@field reference? string the format of its place among the remembered values, from 0
---@field constant? any
---@field read? fun(): any reads what follows the tag
---@field remember? boolean

---@class profkit.Tagged
---@field private input profkit.Input
---@field private scanner profkit.core.Tagged
local Tagged = { __name = "profkit.Tagged" }
Tagged.__index = Tagged

local KINDS = { "number", "string", "list", "stop", "reference", "constant", "read" }
local HAS_FORMAT = util.set { "number", "string", "list", "reference" }
local BYTES_PER_TICK = 1 << 18

---Reads the next value whole.
---@return any
function Tagged:read()
  return (self.scanner:read())
end

---As `read`, and faster: lists that are not remembered are filled again by the next `borrow`.
---@return any
function Tagged:borrow()
  return (self.scanner:read(false, true))
end

---Iterates over the next value, a list, and holds one item at a time.
---@return fun(): any, integer? # an item, and how many bytes come before it
function Tagged:items()
  local scanner, place, ticked = self.scanner, 0, 0
  local count = scanner:enter() or self.input:fail "expected a list"
  return function()
    if place == count then
      return nil
    end
    local item, at = scanner:read(count == true)
    place = place + 1
    if at - ticked > BYTES_PER_TICK then
      ticked = at
      self.input:tick()
      self.input:check_memory() -- remembered values stay
    end
    return item, at
  end
end

---@param format any
---@param kind string
---@return integer size
---@return boolean is_signed
---@return boolean is_real
---@return boolean is_big_endian
local function number_layout(format, kind)
  local order, code = tostring(format):match "^([<>])(%a%d?)$"
  if not (code and (code:find "^[iI][1-8]$" or code == "d" and kind == "number")) then
    util.raise("a tag's format is such as <i4, >I2 or <d, not %s", text.quote(format))
  end
  return string.packsize(format), code:find "i" ~= nil, code == "d", order == ">"
end

---@param tag profkit.Tag
---@return string
local function kind_of(tag)
  for _, kind in ipairs(KINDS) do
    if tag[kind] ~= nil then
      return kind == "list" and tag.list == true and "open_list" or kind
    end
  end
  error("a tag needs one of: " .. table.concat(KINDS, ", "), 0)
end

---@param input profkit.Input
---@param tags table<integer, profkit.Tag> by byte
---@return profkit.Tagged
return function(input, tags)
  local meanings = {}
  local scanner = core.tagged(input.stream, meanings, {}, {})
  for byte, tag in pairs(tags) do
    local kind = kind_of(tag)
    if HAS_FORMAT[kind] then
      scanner:define(byte, kind, tag.remember, number_layout(tag[kind], kind))
    else
      meanings[byte] = tag[kind]
      scanner:define(byte, kind, tag.remember)
    end
  end
  return setmetatable({ input = input, scanner = scanner }, Tagged)
end
