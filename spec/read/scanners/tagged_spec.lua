local parsing = require "spec.support.parsing"

local TAGS = {}
for letter, tag in pairs {
  b = { number = "<i1" },
  w = { number = ">I3" },
  q = { number = "<i8" },
  d = { number = ">d" },
  s = { string = ">I2" },
  S = { string = "<I1", remember = true },
  l = { list = "<I1" },
  L = { list = "<I1", remember = true },
  ["["] = { list = true },
  ["]"] = { stop = true },
  r = { reference = "<I1" },
  F = { constant = false },
} do
  TAGS[letter:byte()] = tag
end

--- Gives what `use` returns for the scanner, or nil and the message.
local function scan(bytes, use, tags)
  local result
  local _, problem = parsing.with(bytes, function(input)
    result = use(input:scan_tagged(tags or TAGS), input)
  end)
  return result, problem
end

local function read(values)
  return values:read()
end

--- The message, without the line of the parser that it gives.
local function refusal(bytes, use, tags)
  return (select(2, scan(bytes, use or read, tags)):gsub("%S+%.lua:%d+: ", ""))
end

--- A random value, and its bytes.
local function random_value(depth)
  local choice = math.random(depth > 0 and 8 or 6)
  if choice <= 6 then
    local letter, format, value = table.unpack(({
      { "b", "<i1", math.random(-128, 127) },
      { "w", ">I3", math.random(0, 0xffffff) },
      { "q", "<i8", math.random(0) },
      { "d", ">d", math.random() },
      { "s", ">s2", ("\0x"):rep(math.random(0, 99)) },
      { "F", "", false },
    })[choice])
    return value, letter .. format:pack(value)
  end
  local list, parts = {}, {}
  for i = 1, math.random(0, 5) do
    list[i], parts[i] = random_value(depth - 1)
  end
  local bytes = table.concat(parts)
  return list, choice == 7 and "l" .. string.char(#list) .. bytes or "[" .. bytes .. "]"
end

describe("scan_tagged", function()
  it("reads and borrows what string.pack wrote, across many blocks #slow", function()
    math.randomseed(17)
    local list, parts = {}, {}
    for i = 1, 12000 do
      list[i], parts[i] = random_value(3)
    end
    local bytes = table.concat(parts)
    assert.is_true(#bytes > 300000)
    for _, method in ipairs { "read", "borrow" } do
      local count = scan(bytes, function(values, input)
        for _, expected in ipairs(list) do
          assert.same(expected, values[method](values))
        end
        return select(2, input:position())
      end)
      assert.equal(#bytes, count)
    end
  end)

  it("numbers a remembered list before its items, and never lends it", function()
    local found = scan("l\1L\2S\1al\1b\1" .. "l\2l\1b\2l\1b\3" .. "l\2r\0r\1", function(values)
      values:borrow()
      values:borrow()
      return values:read()
    end)
    assert.same({ { "a", { 1 } }, "a" }, found)
  end)

  it("iterates over a list, and says where each item is", function()
    for bytes, expected in pairs {
      ["[b\5Fb\6]"] = { 5, 1, false, 3, 6, 4 },
      ["l\1b\5b\6"] = { 5, 2 },
    } do
      local found = scan(bytes, function(values)
        local all = {}
        for item, at in values:items() do
          table.move({ item, at }, 1, 2, #all + 1, all)
        end
        return all
      end)
      assert.same(expected, found)
    end
    assert.equal(
      "(text): byte 0: expected a list",
      refusal("b\1", function(values)
        return values:items()
      end)
    )
  end)

  it("lets a tag read for itself, to a limited depth", function()
    local values
    local tags = {
      [0] = { constant = 0 },
      [1] = {
        read = function()
          return values:read() + 1
        end,
      },
    }
    local function use(scanner)
      values = scanner
      return values:read()
    end
    assert.equal(3, (scan("\1\1\1\0", use, tags)))
    assert.matches("nested over the limit of 200", refusal(("\1"):rep(9999), use, tags))
    assert.matches("must give a value", refusal("\1", read, { { read = function() end } }))
  end)

  it("names the byte of a fault", function()
    assert.equal("(text): byte 3: expected the tag of a value, not the byte 63", refusal "[b\1?")
    assert.equal("(text): byte 2: expected the tag of a value, not the byte 93", refusal "l\1]")
    assert.equal("(text): byte 2: expected a reference to an earlier value", refusal "L\1r\0")
    assert.matches("cut off", refusal "s\0\5abcd")
    assert.matches("cut off", refusal "[b\1")
  end)

  it("limits the memory that remembered values take", function()
    local limits = require("profkit").limits
    local usual = limits.memory
    finally(function()
      limits.memory = usual
    end)
    limits.memory = 1 << 20
    collectgarbage()
    assert.matches(
      "over the memory limit",
      refusal("[" .. ("L\0"):rep(500000) .. "]", function(values)
        for item in values:items() do
          assert(item)
        end
      end)
    )
  end)

  it("refuses a tag that it does not understand", function()
    assert.matches("format is such as", refusal("\0", read, { { string = "<d" } }))
    assert.matches("format is such as", refusal("\0", read, { { number = "i4" } }))
    assert.matches("a tag needs one of", refusal("\0", read, { {} }))
  end)
end)
