--- Python's marshal format, from 2.7 to 3.14, as far as a profile can hold it.
--- Tuples, lists and sets become lists; a dict, a list of keys and values in turn.

local byte, sub, unpack = string.byte, string.sub, string.unpack

local MAX_DEPTH = 200
local REMEMBER = 0x80 -- on a type: later references may name this object
local END = {} -- ends a dict

---@param data string
---@param fail fun(message: string, byte: integer) must raise
---@return fun(): any, any, integer # an iterator over the entries of the dict that `data` holds
return function(data, fail)
  local at, size, depth = 1, #data, 0
  local remembered, remembered_count, interned = {}, 0, {}
  local readers = {}

  local function advance(count)
    local from = at
    at = at + count
    if count < 0 or at > size + 1 then
      fail("the file is cut off or damaged: a value runs past its end", from - 1)
    end
    return from
  end

  local function int32()
    return (unpack("<i4", data, advance(4)))
  end

  local function int8()
    return byte(data, advance(1))
  end

  local function bytes(count)
    return sub(data, advance(count), at - 1)
  end

  local function value()
    local code = byte(data, at)
    local read = readers[code]
    if not read then
      fail(
        code and ("expected a marshalled value, not the byte 0x%02x"):format(code)
          or "the file is cut off",
        at - 1
      )
    end
    at = at + 1
    if code < REMEMBER then
      return read()
    end
    local slot = remembered_count + 1 -- a container takes its slot before its items do
    remembered_count, remembered[slot] = slot, END
    local object = read()
    remembered[slot] = object
    return object
  end

  local function descend()
    depth = depth + 1
    if depth > MAX_DEPTH then
      fail(("values are nested over the limit of %d levels"):format(MAX_DEPTH), at - 1)
    end
  end

  local function items(count)
    descend()
    local list
    if count == 3 then -- the usual sizes, made in one step
      list = { value(), value(), (value()) }
    elseif count == 4 then
      list = { value(), value(), value(), (value()) }
    else
      list = {}
      for i = 1, count do
        list[i] = value()
      end
    end
    depth = depth - 1
    return list
  end

  local function recall(list, index)
    local object = list[index + 1]
    if object == nil or object == END then
      fail("expected a reference to an earlier value", at - 5)
    end
    return object
  end

  local function dict()
    descend()
    local list, count, key = {}, 0, value()
    while key ~= END do
      list[count + 1], list[count + 2] = key, value()
      count, key = count + 2, value()
    end
    depth = depth - 1
    return list
  end

  ---Digits of 15 bits, the lowest first.
  local function long()
    local count, number = int32(), 0
    local from = advance(2 * math.abs(count))
    for digit = at - 2, from, -2 do
      number = number * (number < 1 << 48 and 32768 or 32768.0) + unpack("<I2", data, digit)
    end
    return count < 0 and -number or number
  end

  ---Its layout depends on Python's version, which the file does not give: four to six integers
  ---come before the bytecode, and from 3.11 the fifth object is a string, not a tuple.
  local function code_object()
    advance(16)
    for _ = 1, 2 do
      local code, _, _, _, high = byte(data, at, at + 4)
      advance(high == 0 and string.char(code & ~REMEMBER):find "[sr]" and 0 or 4)
    end
    local fields = items(8)
    local is_recent = type(fields[5]) == "string"
    advance(4)
    items(is_recent and 2 or 1)
    local name = fields[is_recent and 7 or 8]
    return ("<code object %s>"):format(type(name) == "string" and name or "?")
  end

  local function define(codes, read)
    for _, code in ipairs { byte(codes, 1, -1) } do
      readers[code], readers[code | REMEMBER] = read, read
    end
  end

  -- stylua: ignore start
  define("0", function() return END end)
  define("NFTS.", function() return false end)
  define("i", int32)
  define("I", function() return (unpack("<i8", data, advance(8))) end)
  define("l", long)
  define("g", function() return (unpack("<d", data, advance(8))) end)
  define("f", function() return tonumber(bytes(int8())) or false end)
  define("y", function() return bytes(16) and false end)
  define("x", function() return bytes(int8()) and bytes(int8()) and false end)
  define("zZ", function() return bytes(int8()) end)
  define("suaA", function() return bytes(int32()) end)
  define("t", function() interned[#interned + 1] = bytes(int32()) return interned[#interned] end)
  define("R", function() return recall(interned, int32()) end)
  define("r", function() return recall(remembered, int32()) end)
  define(")", function() return items(int8()) end)
  define("([<>", function() return items(int32()) end)
  define(":", function() return items(3) end)
  define("{", dict)
  define("c", code_object)
  -- stylua: ignore end

  local first = int8()
  if first & ~REMEMBER ~= byte "{" then
    fail("expected a marshalled dict", 0)
  elseif first >= REMEMBER then
    remembered_count, remembered[1] = 1, END
  end
  return function()
    local from, key = at - 1, value()
    if key ~= END then
      return key, value(), from
    elseif at <= size then
      fail("expected the end of the file", at - 1)
    end
    return nil, nil, from
  end
end
