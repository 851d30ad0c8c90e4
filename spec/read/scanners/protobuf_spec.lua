local helper = require "spec.support.helper"
local pk = require "profkit"
local protobuf = require "spec.support.protobuf"

local m = protobuf.message

local LAYOUT = {
  samples = { field = 1, ids = 1, values = 2, labels = 3 },
  tables = { { name = "frame", field = 2, id = 1 } },
  strings = 3,
}

--- Parses with a parser that hands the scanned message, and a builder, to `use`.
local function scan(content, use, layout)
  pk.parsers.own = {
    parse = function(input)
      local message <close> = input:scan_protobuf(layout or LAYOUT)
      local builder <close> = pk.builder { metrics = { { name = "a" }, { name = "b" } } }
      use(message, builder)
      return builder:finish()
    end,
  }
  local profile, problem = pk.parse(content, { parser = "own", name = "own" })
  pk.parsers.own = nil
  return profile, problem
end

local function unpacked(content, format)
  local values
  local _, problem = scan(content, function(message)
    values = { message:unpack(format) }
  end)
  return values or problem
end

local function by_number(message, builder)
  message:resolve(builder, {
    frame = function(id)
      return builder:fn { name = "f" .. id }
    end,
  })
end

describe("input:scan_protobuf", function()
  it("resolves ids that are defined after their use, asking once for each", function()
    local samples = m(1, m(1, { 7, 9 }, 2, 5), 1, m(1, 7, 2, 1), 1, m(1, { 7, 9 }, 2, 2))
    local content = samples .. m(2, m(1, 9, 2, 1), 2, m(1, 7, 2, 0), 3, "main", 3, "work")
    local asked = 0
    local profile = assert(scan(content, function(message, builder)
      local name_of = message:lookup("frame", "2t")
      message:resolve(builder, {
        frame = function(id)
          asked = asked + 1
          return builder:fn { name = name_of(id) }
        end,
      })
    end))
    assert.same({ main = 1, ["main;work"] = 7 }, helper.folded(profile))
    assert.equal(2, asked)
  end)

  it("counts samples that have no values, and leaves out or expands frames", function()
    local profile = assert(scan(m(1, m(1, { 1, 2, 3 }), 1, m(1, 2)), function(message, builder)
      local frames =
        { builder:fn { name = "a" }, nil, { builder:fn { name = "b" }, builder:fn { name = "c" } } }
      message:resolve(builder, {
        frame = function(id)
          return frames[id]
        end,
      })
    end, { samples = { field = 1, ids = 1 } }))
    assert.same({ ["a;b;c"] = 1, ["(no stack)"] = 1 }, helper.folded(profile))
  end)

  it("sends each value where it is told, scaled", function()
    local profile = assert(scan(m(1, m(1, 1, 2, { 3, 4, 5 })), function(message, builder)
      message:resolve(builder, {
        frame = function()
          return builder:fn { name = "f" }
        end,
        metrics = { [3] = 2 },
        factors = { [3] = 10 },
        calls = 1,
      })
    end))
    assert.same({ 0, 50 }, { profile.total, profile:use("b").total })
    assert.equal(3, profile:use("b"):top(1)[1].calls)
  end)

  it("agrees with a plain sum on random stacks that span many blocks of input", function()
    math.randomseed(7)
    local parts, expected, ids = {}, {}, { 1, 2, 3, 300, 1 << 32, (1 << 32) + 1, -1 }
    for i = 1, 12000 do
      local stack, names, cost = {}, {}, math.random(1 << 40)
      for level = 1, math.random(5) do
        stack[level] = ids[math.random(#ids)]
        names[level] = "f" .. stack[level]
      end
      local path = table.concat(names, ";")
      parts[i], expected[path] = m(1, m(1, stack, 2, cost)), (expected[path] or 0) + cost
    end
    assert.same(expected, helper.folded(assert(scan(table.concat(parts), by_number))))
  end)

  it("unpacks each kind of field, and gives defaults for those that are absent", function()
    local floats = "\x39" .. ("<d"):pack(1.5) .. "\x45" .. ("<f"):pack(0.25)
    local content = m(4, 1, 4, -2, 5, 3, 6, "bytes", 9, 1, 3, "zero", 3, "one") .. floats
    assert.same({ -2, -2, "bytes", 1.5, 0.25, "one" }, unpacked(content, "4i 5z 6s 7f 8f 9t"))
    assert.same({ 0, 0, 0 }, unpacked("", "4i 5z 7f 6s 9t"))
  end)

  it("unpacks repeated fields, packed or not", function()
    assert.same({ 9, 1, 2, 3 }, unpacked(m(4, 1, 5, 9, 4, { 2, 3 }), "5i 4i*"))
    assert.same({ 0.5, 2.5 }, unpacked(m(4, ("<dd"):pack(0.5, 2.5)), "4f*"))
    assert.same({ 1, "x", 0, "y" }, unpacked(m(4, m(1, 1, 2, "x"), 4, m(2, "y")), "4(1i 2s)"))
  end)

  it("refuses a bad format, and a field of the wrong type", function()
    for _, format in ipairs {
      "1",
      "0i",
      "1x",
      "1i* 2i",
      "1(2(3i))",
      "1(2i",
      "1(2i*)",
      ("1i"):rep(17),
    } do
      assert.matches("the format", unpacked(pk.protobuf(99, 1), format))
    end
    assert.equal("own: protobuf field 4 has the wrong type", unpacked(m(4, "x"), "4i"))
    assert.matches("over the limit of 100000 values", unpacked(m(4, ("\1"):rep(200000)), "4i*"))
  end)

  it("raises when a message is used after it is closed", function()
    local kept, lookup
    scan(m(2, m(1, 1)), function(message)
      kept, lookup = message, message:lookup("frame", "1i")
    end)
    assert.matches("closed", helper.failure(lookup, 1))
    assert.matches("closed", helper.failure(kept.unpack, kept, "1i"))
  end)

  it("refuses handles that the builder did not give", function()
    for _, frames in ipairs { 99, { 99 }, "name" } do
      local _, problem = scan(m(1, m(1, 1, 2, 1)), function(message, builder)
        message:resolve(builder, {
          frame = function()
            return frames
          end,
        })
      end)
      assert.matches("must be an integer from 1 to", problem)
    end
  end)
end)

describe("pk.protobuf", function()
  it("encodes integers, strings and lists, and skips nil", function()
    assert.equal(
      "\x08\x96\x01\x12\x02hi\x22\x04\x03\x8e\x02!",
      pk.protobuf(1, 150, 2, "hi", 3, nil, 4, { 3, 270, "!" })
    )
    assert.equal("\x08" .. ("\xff"):rep(9) .. "\x01", pk.protobuf(1, -1))
    assert.equal(m(1, ("ab"):rep(5000) .. "\1"), pk.protobuf(1, { ("ab"):rep(5000), 1 }))
    assert.matches("must be an integer", helper.failure(pk.protobuf, 1, 0.5))
  end)
end)
