local helper = require "spec.support.helper"
local pk = require "profkit"

describe("a builder", function()
  it("takes a tree in any order, and finds links that go round", function()
    local b = pk.builder()
    local nodes = b:tree({ "lex", false, "main", false }, { 2, 3, 4 })
    assert.same({ nodes[3], 0 }, { nodes[2], nodes[4] })
    assert.same({ nil, 2 }, { b:tree({ "a", "b", "c" }, { 2, 3, 2 }) })
    assert.matches("a place is not", helper.failure(b.tree, b, { "a" }, { 2 }))
    b:charge(nodes[1], 5)
    assert.same({ ["main;lex"] = 5 }, helper.folded(b:finish()))
  end)

  it("counts a recursive function once per stack", function()
    local b = pk.builder { metrics = { { name = "time", unit = "ms" } } }
    b:stack({ "main" }, 1, { calls = 1 })
    b:stack({ "main", "walk" }, 2, { calls = 2 })
    b:stack({ "main", "walk", "walk" }, 4, { calls = 5 })
    local p = assert(b:finish())
    assert.same({ "stacks", "time", "ms", 7 }, { p.shape, p.metric, p.unit, p.total })
    assert.same(
      { name = "walk", self = 6, total = 6, calls = 7, primitive_calls = 2, estimated = false },
      p:top(1)[1]
    )
  end)

  it("tells functions apart by file, line, column and module", function()
    local b = pk.builder()
    local plain = b:fn { name = "f" }
    assert.equal(plain, b:fn { name = "f" })
    for field, value in pairs { file = "a.c", line = 1, column = 1, module = "a.so" } do
      assert.not_equal(plain, b:fn { name = "f", [field] = value })
    end
  end)

  it("keeps integers exact in 64 bits, and fractions as they are", function()
    local b = pk.builder { metrics = { { name = "big" }, { name = "small" } } }
    b:stack({ "a" }, { 1 << 62, 0.25 })
    b:stack({ "a", "b" }, { 1, 0.5 })
    local p = assert(b:finish())
    assert.equal("integer", math.type(p.total))
    assert.equal((1 << 62) + 1, helper.by_name(p:functions(), "total").a)
    assert.equal(0.75, p:use("small").total)
  end)

  it("keeps earlier costs as a column outgrows 32 bits, and then integers", function()
    local b, expected = pk.builder(), {}
    for i = 1, 300 do
      expected["f" .. i] = i == 150 and 1 << 40 or i == 250 and 0.5 or -i
      b:stack({ "f" .. i }, expected["f" .. i])
    end
    assert.same(expected, helper.by_name(assert(b:finish()):functions(), "self"))
  end)

  it("refuses to overflow, in one row or across rows", function()
    for _, second in ipairs { "a", "b" } do
      local b = pk.builder()
      b:stack({ "a" }, math.maxinteger)
      b:stack({ second }, 1)
      local p, message = b:finish()
      assert.is_nil(p)
      assert.matches("overflow", message)
    end
  end)

  it("adds up many rows of every metric that it can have", function()
    local metrics, costs = {}, {}
    for i = 1, 256 do
      metrics[i], costs[i] = { name = "m" .. i }, i
    end
    local b = pk.builder { metrics = metrics }
    for i = 1, 300 do
      b:stack({ "main", "f" .. i % 100 }, costs)
    end
    local p = assert(b:finish())
    for i = 1, 256, 51 do
      local rows = p:use("m" .. i):functions()
      assert.same({ 3 * i, 3 * i, 300 * i }, { rows[1].self, rows[100].self, rows[101].total })
    end
  end)

  it("keeps negative costs", function()
    local p = helper.stacks { a = 5, ["a;b"] = -7 }
    assert.same({ a = -2, b = -7 }, helper.by_name(p:functions(), "total"))
  end)

  it("is flat without calls, and then has no totals", function()
    local b = pk.builder()
    b:cost("f", 3, { calls = 2 })
    local p = assert(b:finish())
    assert.equal("flat", p.shape)
    assert.same({ name = "f", self = 3, calls = 2, estimated = false }, p:top()[1])
    assert.matches("flat", helper.failure(p.callers, p, "f"))
  end)

  it("keeps lines and labels beside the stacks", function()
    local b = pk.builder()
    local f = b:fn { name = "f", file = "f.c" }
    b:stack({ f }, 1, { line = 3, labels = { thread = "a" } })
    b:stack({ f }, 2, { line = 9, file = "f.h", labels = { thread = 7 } })
    local p, seen = assert(b:finish()), {}
    for sample in p:samples() do
      seen[#seen + 1] = { sample.file, sample.line, sample.labels.thread, sample.cost }
    end
    assert.same({ { "f.c", 3, "a", 1 }, { "f.h", 9, "7", 2 } }, seen)
    assert.same({ thread = { "7", "a" } }, p:labels())
    assert.same({ f = 3 }, helper.folded(p))
  end)

  it("gives results alone, as do load and report, so that they can be arguments", function()
    local p = helper.stacks { a = 1 }
    assert.equal(1, select("#", pk.builder():finish()))
    assert.equal(1, select("#", pk.parse "a;b 1"))
    assert.equal(1, select("#", pk.load("examples/profiles/shop.pstats", { metric = "time" })))
    assert.equal(1, select("#", pk.merge { p, p }))
    assert.equal(1, select("#", p:report()))
    assert.equal(1, select("#", p:write(io.tmpfile())))
  end)

  it("raises on misuse, and adds nothing then", function()
    local b = pk.builder()
    b:stack({ "kept" }, 1)
    assert.matches("frame", helper.failure(b.stack, b, { "lost", 99 }, 1))
    assert.matches("finite", helper.failure(b.stack, b, { "lost" }, 0 / 0))
    assert.matches("finite", helper.failure(b.stack, b, { "lost" }, "1"))
    assert.matches("place of a cost", helper.failure(b.stack, b, { "lost" }, { 1, 2 }))
    assert.matches("^a count of calls", helper.failure(b.stack, b, { "lost" }, 1, { calls = 0.5 }))
    assert.matches("name", helper.failure(b.fn, b, { file = "x" }))
    assert.matches("not both", helper.failure(b.call, b, "a", "b"))
    assert.same({ kept = 1 }, helper.by_name(assert(b:finish()):functions(), "self"))
    assert.matches("finished", helper.failure(b.stack, b, { "late" }, 1))
    assert.matches(
      "unit",
      helper.failure(pk.builder, { metrics = { { name = "x", unit = "miles" } } })
    )
  end)
end)
