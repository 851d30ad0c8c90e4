--- A frame in `perf script`: `address symbol+0xoffset (object)`, of which only the address is
--- sure to be there. Both the symbol and the object may hold spaces and parentheses.

local frame = {}

local ADDRESS_WIDTH = 16

---Splits `symbol (object)` where there is no offset to go by, and perhaps no object.
---@param rest string
---@return string symbol
---@return string? object
local function split_loose(rest)
  local reversed = rest:reverse():match "^%b)("
  local object = reversed and rest:sub(1 - #reversed, -2)
  local symbol = reversed and (" " .. rest:sub(1, -1 - #reversed)):match "^ ?(.*) $"
  if symbol and (object:find "^[/[]" or not object:find "[ ,&*]") then
    return symbol, object
  end
  return rest:gsub("%+0x%x+$", ""), nil
end

---@param text string
---@return string? symbol nil if this is no frame
---@return string? object
function frame.split(text)
  local _, last = text:find "^%s*%x+%f[%s%z]"
  if not last then
    return nil
  end
  local offset = text:find("+0x", last, true)
  local object = offset and text:match("^%x+ %((.*)%)$", offset + 3)
  if object then
    return text:sub(last + 2, offset - 1), object
  end
  local first = text:find("%S", last + 1)
  local rest = first and text:match("^.*%S", first) or ""
  local symbol, after = rest:match "^(.-)%+0x%x+ %(()"
  if symbol and rest:find "%)$" then
    return symbol, rest:sub(after, -2)
  end
  return split_loose(rest)
end

---Whether a line is a frame of a call chain.
---@param line string
---@return boolean
function frame.is_chained(line)
  return line:find "^\t%s*%x+%f[%s%z]" ~= nil
end

---Finds the frame that ends a header's line by the width of its address. An event's arguments
---may come before it, as may the address of the data with `-F +addr`.
---@param line string
---@param from integer
---@return integer? start
---@return integer? last without any `-F +insn` after it
function frame.find(line, from)
  local start ---@type integer?
  for first, after in line:gmatch("()%f[%x][1-9a-f]%x*%f[%s%z]()", from) do
    local field = after > ADDRESS_WIDTH + 1 and line:sub(after - ADDRESS_WIDTH - 1, after - 1)
    start = field and field:find "^ +%x+$" and first --[[@as integer]] or start
  end
  start = start or line:find("^%x+ .*%) *$", from) -- the padding may have been squeezed out
  local extra = start and (line:find(" ilen: ", start, true) or line:find(" insn: ", start, true))
  return start, extra and extra - 1 or #line
end

return frame
