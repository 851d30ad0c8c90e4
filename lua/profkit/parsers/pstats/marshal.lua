--- Python's marshal format, from 2.7 to 3.14, as far as a profile can hold it.
--- Tuples, lists and sets become lists; a dict, a list of keys and values in turn.

local byte, sub, unpack = string.byte, string.sub, string.unpack

local MAX_DEPTH, LONGEST = 200, 64 << 20
local REMEMBER = 0x80 -- on a type: later references may name this object
local END = {} -- ends a dict

local BLOCK = 256 * 1024
local INTEGER, REFERENCE, FLOAT, TUPLE, DICT, NULL = byte("irg){0", 1, 6)
local UNREAD = {} -- stands for the value that comes next in the file

---@param value any
---@return any ... a tuple's first five items, or else the value
local function spread(value)
  if type(value) == "table" then
    return value[1], value[2], value[3], value[4], value[5]
  end
  return value
end

---Iterates over a dict: where each entry is, its key, and its value spread out.
---@alias profkit.MarshalEntries fun(): integer?, any, any, any, any, any, any

---@param input profkit.Input
---@return profkit.MarshalEntries top the file's dict
---@return fun(fifth: any): profkit.MarshalEntries entries of a dict that is the fifth item of a value, which must be read next
---@return fun() finish checks that nothing follows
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

  local function recall(list, index, back)
    local object = list[index + 1]
    if object == nil or object == END then
      fail("expected a reference to an earlier value", back or 5)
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

  local function short_string()
    if at + 255 > size then
      return bytes(int8())
    end
    local text
    text, at = unpack("s1", data, at)
    return text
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
  define("zZ", short_string)
  define("suaA", function() return bytes(int32()) end)
  define("t", function() interned[#interned + 1] = bytes(int32()) return interned[#interned] end)
  define("R", function() return recall(interned, int32()) end)
  define("r", reference)
  define(")", function() return items(int8()) end)
  define("([<>", function() return items(int32()) end)
  define(":", function() return items(3) end)
  define("{", dict)
  define("c", code_object)
  -- stylua: ignore end

  ---Most of a profile is a reference to a key, then a tuple that starts with two integers and two
  ---floats. That takes one unpack and no table; a fifth item is left for `entries` to read.
  local function next_entry()
    local from, first = passed + at - 1, byte(data, at)
    if first == NULL then
      at = at + 1
      return nil
    end
    local key, slot, code, count, a_code, a, b_code, b, c_code, c, d_code, d, after
    if first == REFERENCE and at + 34 <= size then
      slot, code, count, a_code, a, b_code, b, c_code, c, d_code, d, after =
        unpack("<xi4BBBi4Bi4BdBd", data, at)
      key, at = recall(remembered, slot, 0), at + 5
    else
      key = value()
      if key == END then
        return nil
      elseif at + 29 <= size then
        code, count, a_code, a, b_code, b, c_code, c, d_code, d, after =
          unpack("<BBBi4Bi4BdBd", data, at)
      end
    end
    a = a_code == INTEGER and a or a_code == REFERENCE and remembered[a + 1]
    b = b_code == INTEGER and b or b_code == REFERENCE and remembered[b + 1]
    if
      code == TUPLE
      and c_code == FLOAT
      and d_code == FLOAT
      and a
      and b
      and (count == 4 or count == 5)
    then
      at = after
      return from, key, a, b, c, d, count == 5 and UNREAD or nil
    end
    return from, key, spread(value())
  end

  local function entries(source)
    if source == UNREAD and (byte(data, at) or has(1) and byte(data, at)) == DICT then
      at = at + 1
      return next_entry
    end
    local list, index = source == UNREAD and value() or source, -1
    if type(list) ~= "table" or list == UNREAD then
      fail "expected a dict"
    end
    return function()
      index = index + 2
      if index < #list then
        return passed + at - 1, list[index], spread(list[index + 1])
      end
    end
  end

  local first = int8()
  if first & ~REMEMBER ~= DICT then
    fail("expected a marshalled dict", 1)
  elseif first >= REMEMBER then
    remembered_count, remembered[1] = 1, END
  end
  local function finish()
    if has(1) then
      fail "expected the end of the file"
    end
  end
  return next_entry, entries, finish
end
