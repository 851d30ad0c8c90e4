--- Checks of the values in trace events.

local pk = require "profkit"

local values = {}

local MAX_MICROSECONDS = 2 ^ 60 / 1000

---An id or a name as text. It may be a number or a string.
---@param id any
---@return string?
function values.text(id)
  if math.type(id) then
    return pk.units.exact(math.tointeger(id) or id)
  end
  return type(id) == "string" and id or nil
end

---A number of microseconds that fits in nanoseconds; an integer if it is whole.
---@param value any
---@return number?
function values.time(value)
  if type(value) == "number" and value > -MAX_MICROSECONDS and value < MAX_MICROSECONDS then
    return math.tointeger(value) or value
  end
end

---Whether every cell is such a number.
---@param column profkit.Column
---@return boolean
function values.are_times(column)
  return #column:where() == #column
    and values.time(column:min() or 0) ~= nil
    and values.time(column:max() or 0) ~= nil
end

---A member of what should be an object.
---@param object any
---@param key string
---@return any
function values.member(object, key)
  if type(object) == "table" then
    return object[key]
  end
end

---A text that is the same for equal ids, such as those of a process and its thread.
---@param first string?
---@param second string?
---@return string
function values.key(first, second)
  return ("s4s4"):pack(first or "", second or "")
end

return values
