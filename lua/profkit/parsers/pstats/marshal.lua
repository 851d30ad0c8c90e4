--- Python's marshal format, from 2.7 to 3.14, as far as a profile can hold it.
--- Tuples, lists and sets become lists; a dict, a list of keys and values in turn.

local byte, sub, unpack = string.byte, string.sub, string.unpack

local MAX_DEPTH, LONGEST = 200, 64 << 20
local REMEMBER = 0x80 -- on a type: later references may name this object
local END = {} -- ends a dict

local BLOCK = 256 * 1024
local INTEGER, REFERENCE, FLOAT = byte("irg", 1, 3)

---@param input profkit.Input
---@return fun(): any, any, integer # iterates over the file's dict: key, value, and where they are
return function(input)
  local data, at, size, passed, depth = "", 1, 0, 0, 0
  local remembered, remembered_count, interned = {}, 0, {}
  local readers = {}

  local function fail(message, back)
    input:fail(message, passed + at - 1 - (back or 0))
  end

  ---Reads on if fewer than `count` bytes are at hand. Gives whether there are that many.
  local function has(count)
    if size - at + 1 < count then
      passed, data, at = passed + at - 1, sub(data, at) .. input:read(math.max(count, BLOCK)), 1
      size = #data
      input:tick()
    end
    return size - at + 1 >= count
  end

  ---Gives where the next `count` bytes start in `data`, which it may have replaced.
  local function advance(count)
    if count > LONGEST then
      fail "a value is over the limit of 64 MiB"
    elseif count < 0 or (at + count > size + 1 and not has(count)) then
      fail "the file is cut off or damaged: a value runs past its end"
    end
    at = at + count
    return at - count
  end

  local function number(format, count)
    local from = advance(count)
    return (unpack(format, data, from))
  end

  local function int32()
    return number("<i4", 4)
  end

  local function int8()
    local from = advance(1)
    return byte(data, from)
  end

  local function bytes(count)
    local from = advance(count)
    return sub(data, from, at - 1)
  end

  local function value()
    local code = byte(data, at) or has(1) and byte(data, at)
    local read = readers[code]
    if not read then
      fail(
        code and ("expected a marshalled value, not the byte 0x%02x"):format(code)
          or "the file is cut off"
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
      fail(("values are nested over the limit of %d levels"):format(MAX_DEPTH))
    end
  end

  local function items(count)
    descend()
    local list
    if count == 3 then -- a function's key, made in one step
      list = { value(), value(), (value()) }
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
      fail("expected a reference to an earlier value", 5)
    end
    return object
  end

  local function reference()
    if at + 3 <= size then
      local object = remembered[unpack("<i4", data, at) + 1]
      if object and object ~= END then
        at = at + 4
        return object
      end
    end
    return recall(remembered, int32())
  end

  ---Most of a profile is tuples that start with two integers and two floats: one unpack each.
  local function short_tuple()
    if at + 28 <= size then
      local count, a_code, a, b_code, b, c_code, c, d_code, d, after =
        unpack("<BBi4Bi4BdBd", data, at)
      a = a_code == INTEGER and a or a_code == REFERENCE and remembered[a + 1]
      b = b_code == INTEGER and b or b_code == REFERENCE and remembered[b + 1]
      if c_code == FLOAT and d_code == FLOAT and a and b and (count == 4 or count == 5) then
        at = after
        return count == 4 and { a, b, c, d } or { a, b, c, d, items(1)[1] }
      end
    end
    return items(int8())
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
    local count, sum = int32(), 0
    local from = advance(2 * math.abs(count))
    for digit = at - 2, from, -2 do
      sum = sum * (sum < 1 << 48 and 32768 or 32768.0) + unpack("<I2", data, digit)
    end
    return count < 0 and -sum or sum
  end

  ---Its layout depends on Python's version, which the file does not give: four to six integers
  ---come before the bytecode, and from 3.11 the fifth object is a string, not a tuple.
  local function code_object()
    advance(16)
    has(16)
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
  define("I", function() return number("<i8", 8) end)
  define("l", long)
  define("g", function() return number("<d", 8) end)
  define("f", function() return tonumber(bytes(int8())) or false end)
  define("y", function() return bytes(16) and false end)
  define("x", function() return bytes(int8()) and bytes(int8()) and false end)
  define("zZ", function() return bytes(int8()) end)
  define("suaA", function() return bytes(int32()) end)
  define("t", function() interned[#interned + 1] = bytes(int32()) return interned[#interned] end)
  define("R", function() return recall(interned, int32()) end)
  define("r", reference)
  define(")", short_tuple)
  define("([<>", function() return items(int32()) end)
  define(":", function() return items(3) end)
  define("{", dict)
  define("c", code_object)
  -- stylua: ignore end

  local first = int8()
  if first & ~REMEMBER ~= byte "{" then
    fail("expected a marshalled dict", 1)
  elseif first >= REMEMBER then
    remembered_count, remembered[1] = 1, END
  end
  return function()
    local from, key = passed + at - 1, value()
    if key ~= END then
      return key, value(), from
    elseif has(1) then
      fail "expected the end of the file"
    end
    return nil, nil, from
  end
end
