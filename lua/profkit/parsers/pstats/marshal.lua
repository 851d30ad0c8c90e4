--- Python's marshal format, from 2.7 to 3.14, as far as a profile can hold it.
--- Tuples, lists and sets become lists; a dict, a list of keys and values in turn.

local tagged = require((...):match "^.*%." .. "tagged")

local FLAG_REF = 0x80 -- on a type: later references may name this object
local MAX_SIZE = 64 << 20

---@param input profkit.Input
---@return profkit.Tagged
return function(input)
  local values, interned ---@type profkit.Tagged, string[]

  local function bytes(count)
    if count > MAX_SIZE then
      input:fail "a value is over the limit of 64 MiB"
    end
    local text = input:read(math.max(count, 0))
    return #text == count and text
      or input:fail "the file is cut off or damaged: a value runs past its end"
  end

  local function int32()
    return (string.unpack("<i4", bytes(4)))
  end

  local function short_text()
    return bytes(bytes(1):byte())
  end

  local function items(count)
    local list = {}
    for i = 1, count do
      list[i] = values:read()
    end
    return list
  end

  local function intern()
    interned[#interned + 1] = bytes(int32())
    return interned[#interned]
  end

  local function string_ref()
    return interned[int32() + 1] or input:fail "expected a reference to an earlier string"
  end

  ---Digits of 15 bits, the lowest first.
  local function long()
    local count, sum = int32(), 0
    local digits = bytes(2 * math.abs(count))
    for at = #digits - 1, 1, -2 do
      sum = sum * (sum < 1 << 48 and 32768 or 32768.0) + string.unpack("<I2", digits, at)
    end
    return count < 0 and -sum or sum
  end

  ---Its layout depends on Python's version, which the file does not give: four to six integers
  ---come before the bytecode, and from 3.11 the fifth object is a string, not a tuple.
  local function code_object()
    bytes(16)
    for _ = 1, 2 do
      local is_bytecode = input:peek(5):find "^[sr\xf3\xf2]...\0"
      bytes(is_bytecode and 0 or 4)
    end
    local fields = items(8)
    local is_recent = type(fields[5]) == "string"
    bytes(4)
    items(is_recent and 2 or 1)
    local name = fields[is_recent and 7 or 8]
    return ("<code object %s>"):format(type(name) == "string" and name or "?")
  end

  -- stylua: ignore
  local types = {
    ["0"] = { stop = true },
    ["NFTS."] = { constant = false },
    i = { number = "<i4" }, I = { number = "<i8" }, g = { number = "<d" },
    zZ = { string = "<I1" }, suaA = { string = "<I4" },
    [")"] = { list = "<I1" }, ["([<>"] = { list = "<I4" }, ["{"] = { list = true },
    r = { reference = "<I4" },
    t = { read = intern }, R = { read = string_ref }, l = { read = long }, c = { read = code_object },
    f = { read = function() return tonumber(short_text()) or false end },
    x = { read = function() return short_text() and short_text() and false end },
    y = { read = function() return bytes(16) and false end },
    [":"] = { read = function() return items(3) end },
  }

  local tags = {}
  for codes, tag in pairs(types) do
    local kind, how = next(tag)
    for _, code in ipairs { codes:byte(1, -1) } do
      tags[code], tags[code | FLAG_REF] = tag, { [kind] = how, remember = true }
    end
  end
  values, interned = tagged(input, tags), {}
  return values
end
