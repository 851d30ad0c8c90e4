--- Encodes the fields of a protocol buffer.

local wire = {}

local char = string.char

---A negative number takes ten bytes, as an int64 does.
---@param value integer
---@return string
local function varint(value)
  if value >> 7 == 0 then
    return char(value)
  elseif value >> 14 == 0 then
    return char(value & 127 | 128, value >> 7)
  end
  return char(value & 127 | 128, value >> 7 & 127 | 128) .. varint(value >> 14)
end
wire.varint = varint

---A number; nothing for 0 or nil, which is what a reader assumes.
---@param field integer
---@param value integer?
---@return string
function wire.number(field, value)
  return value and value ~= 0 and varint(field << 3) .. varint(value) or ""
end

---A string, a packed list or a message.
---@param field integer
---@param bytes string
---@return string
function wire.sized(field, bytes)
  return varint(field << 3 | 2) .. varint(#bytes) .. bytes
end

return wire
