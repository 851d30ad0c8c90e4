--- Plain values as bytes, for the part of a .profkit file that describes its profile. Unlike JSON, this
--- holds any bytes and any integer.

local util = require "profkit.base.util"

local values = {}

local MAX_NESTING = 8
local FORMATS = { i = "<i8", d = "<d", s = "<s4" }
local CONSTANTS = { t = true, f = false }

---@param value any
---@return string
function values.encode(value)
  if type(value) == "boolean" then
    return value and "t" or "f"
  elseif type(value) ~= "table" then
    local tag = type(value) == "string" and "s" or math.type(value) == "integer" and "i" or "d"
    return tag .. FORMATS[tag]:pack(value)
  end
  local pieces = util.map(value, values.encode)
  for _, key in ipairs(util.sorted_keys(value)) do
    pieces[#pieces + 1] = "k" .. FORMATS.s:pack(key) .. values.encode(value[key])
  end
  return "{" .. table.concat(pieces) .. "}"
end

---@param bytes string
---@param at integer
---@param depth integer
---@return any value
---@return integer after
local function decode(bytes, at, depth)
  local tag = bytes:sub(at, at)
  if FORMATS[tag] then
    return FORMATS[tag]:unpack(bytes, at + 1)
  elseif CONSTANTS[tag] ~= nil then
    return CONSTANTS[tag], at + 1
  end
  assert(tag == "{" and depth < MAX_NESTING)
  local value, count = {}, 0
  at = at + 1
  while bytes:sub(at, at) ~= "}" do
    local key
    if bytes:sub(at, at) == "k" then
      key, at = FORMATS.s:unpack(bytes, at + 1)
    else
      count = count + 1
    end
    value[key or count], at = decode(bytes, at, depth + 1)
  end
  return value, at + 1
end

---What a value must be: the name of a type, a list of one schema for a list, or schemas by key. Keys
---that are not listed are dropped, and one that ends in ? may be absent.
---@alias profkit.Schema string|table

---@param value any
---@param schema profkit.Schema
---@return any
local function checked(value, schema)
  if type(schema) == "string" then
    local is_finite = type(value) ~= "number" or math.abs(value) < math.huge
    assert(is_finite and (type(value) == schema or math.type(value) == schema))
    return value
  end
  assert(type(value) == "table")
  if schema[1] then
    return util.map(value, function(item)
      return checked(item, schema[1])
    end)
  end
  local kept = {}
  for key, part in pairs(schema) do
    local name = key:match "^(.*)%?$"
    if not name or value[name] ~= nil then
      kept[name or key] = checked(value[name or key], part)
    end
  end
  return kept
end

---@param bytes string
---@param schema profkit.Schema
---@return any # nil if the bytes are not such a value
function values.decode(bytes, schema)
  local is_valid, result = util.try(function()
    local value, after = decode(bytes, 1, 0)
    return after == #bytes + 1 and checked(value, schema) or nil
  end)
  return is_valid and result or nil
end

return values
