--- The fields of an event, as the arguments of its span.

local names = require((...):match "^.*%." .. "names")
local pk = require "profkit"

local IS_PART_OF_SPAN = { startTime = true, duration = true, eventThread = true, stackTrace = true }
local BITS = { byte = 8, short = 16, int = 32 }
local MAX_EXACT = 1 << 53 -- of JSON's numbers

---@param field profkit.JfrField
---@param text profkit.JfrText
---@return string?
local function name_of(field, text)
  if field.type.name == "java.lang.Thread" then
    return names.thread(text)
  end
  local name = text "name" or #field.type.fields <= 1 and text() or nil
  return name and field.type.name == "java.lang.Class" and names.class(name) or name
end

---@param field profkit.JfrField
---@param value number
---@return number|string|boolean|nil
local function primitive(field, value)
  local name, bits = field.type.name, BITS[field.type.name]
  if name == "boolean" then
    return value ~= 0
  elseif name == "char" then
    return value >> 11 ~= 0x1b and utf8.char(value & 0xffff) or nil -- unless it is half of one
  elseif bits then
    local sign = 1 << bits - 1
    value = (value & 2 * sign - 1 ~ sign) - sign
  elseif value == math.mininteger then -- the JVM's mark of a missing value
    return nil
  end
  if field.nanoseconds and field.nanoseconds ~= 1 then
    value = math.floor(1.0 * value * field.nanoseconds + 0.5)
  end
  return -MAX_EXACT <= value and value <= MAX_EXACT and value or tostring(value)
end

local arguments = {}

---How many of an event's fields come before its first argument.
---@param event profkit.JfrType
---@return integer
function arguments.fields_before(event)
  local count = 0
  while event.fields[count + 1] and IS_PART_OF_SPAN[event.fields[count + 1].name] do
    count = count + 1
  end
  return count
end

---Lengths of time are in ns. Lists and records are left out.
---@param event profkit.JfrType
---@param values (string|number)[] by the places of its fields
---@param constant fun(pool: profkit.JfrType, id: integer): profkit.JfrText
---@return string # the JSON of an object
function arguments.encode(event, values, constant)
  local object = {}
  for place, field in ipairs(event.fields) do
    local value = values[place] --[[@as any]]
    if IS_PART_OF_SPAN[field.name] or field.is_array or value == nil then
      value = nil
    elseif type(value) == "string" then
      value = names.join_surrogates(value)
    elseif field.is_constant or field.type.encoding == "string" then
      field.names = field.names or {}
      field.names[value] = field.names[value] or name_of(field, constant(field.type, value))
      value = field.names[value]
    elseif field.type.encoding == "record" then
      value = nil
    else
      value = primitive(field, value)
    end
    object[field.name] = value
  end
  return next(object) and pk.json.encode(object, {}) or ""
end

return arguments
