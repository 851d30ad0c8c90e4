--- Writes protocol buffers for specs, with none of profkit's own code.

local protobuf = {}

function protobuf.varint(value)
  local bytes = ""
  while value >> 7 ~= 0 do
    bytes, value = bytes .. string.char(value & 127 | 128), value >> 7
  end
  return bytes .. string.char(value)
end

function protobuf.packed(list)
  local parts = {}
  for i, value in ipairs(list) do
    parts[i] = protobuf.varint(value)
  end
  return table.concat(parts)
end

--- Field numbers and values in turn. A value is an integer, a string, or a list to pack.
function protobuf.message(...)
  local words, parts = { ... }, {}
  for i = 1, #words, 2 do
    local value = words[i + 1]
    value = type(value) == "table" and protobuf.packed(value) or value
    parts[#parts + 1] = type(value) == "string"
        and protobuf.packed { words[i] << 3 | 2, #value } .. value
      or protobuf.packed { words[i] << 3, value }
  end
  return table.concat(parts)
end

return protobuf
