local helper = require "spec.support.helper"
local model = require "spec.support.model"
local pk = require "profkit"

local by_name = helper.by_name

local function timed(unit, cost, name)
  local b = pk.builder { metrics = { { name = name or "time", unit = unit } } }
  b:stack({ "main", "work" }, cost)
  return assert(b:finish())
end

describe("merge", function()
  it("adds stacks as a brute-force model does, in any grouping", function()
    for seed = 1, 40 do
      local all, parts = {}, {}
      for i = 1, 3 do
        local stacks = model.random_stacks(3 * seed + i)
        parts[i] = model.profile(stacks)
        table.move(stacks, 1, #stacks, #all + 1, all)
      end
      assert.same(model.folded(all), helper.folded(assert(pk.merge(parts))))
      assert.same(
        model.folded(all),
        helper.folded(assert(pk.merge { parts[1], assert(pk.merge { parts[2], parts[3] }) }))
      )
    end
  end)

  it("converts to the finest unit, in either order", function()
    for _, list in ipairs { { timed("s", 2), timed("us", 3) }, { timed("us", 3), timed("s", 2) } } do
      local sum = assert(pk.merge(list))
      assert.same({ "us", 2000003, 2000003 }, { sum.unit, sum.total, sum.unfiltered_total })
    end
  end)

  it("lines up metrics by name", function()
    local sum = assert(
      pk.merge { pk.parse "events: A B\nfn=f\n1 1 2\n", pk.parse "events: B A\nfn=f\n1 10 20\n" }
    )
    assert.same({ 21, 12 }, { sum.total, sum:use("B").total })
  end)

  it("takes the weaker shape, with a warning", function()
    local stacks = helper.stacks { ["main;a"] = 1, ["main;a;a"] = 2 }
    local graph =
      assert(pk.parse "events: samples\nfn=main\n0 4\ncfn=a\ncalls=1 0\n0 8\nfn=a\n0 8\n")
    local flat = assert(pk.parse "events: samples\nfn=a\n0 16\n")
    for _, list in ipairs { { stacks, graph }, { graph, stacks } } do
      local sum = assert(pk.merge(list))
      assert.same({ "graph", "mixed" }, { sum.shape, sum.format })
      assert.same({ main = 15, a = 11 }, by_name(sum:functions(), "total"))
      assert.same({}, by_name(sum:functions(), "calls"))
      assert.matches("differ in shape", sum.warnings[1])
    end
    local sum = assert(pk.merge { stacks, graph, flat })
    assert.same({ "flat", { main = 4, a = 27 } }, { sum.shape, by_name(sum:functions(), "self") })
    assert.is_nil(by_name(sum:functions(), "total").a)
  end)

  it("merges a saved partial sum of graphs again", function()
    local p = assert(pk.load "examples/profiles/shop.pstats")
    local saved = assert(pk.parse((assert(pk.merge { p, p }):report "callgrind")))
    local sum, once =
      assert(pk.merge { saved, p }):functions { sort = "name" }, p:functions { sort = "name" }
    assert.equal(#once, #sum)
    for _, row in ipairs(once) do
      local merged = sum:where(row)[1]
      assert.near(row.self * 3e9, merged.self, 2)
      assert.near(row.total * 3e9, merged.total, 8)
      assert.equal(row.calls * 3, merged.calls)
    end
  end)

  it("keeps the metrics that all the profiles have, and names the rest", function()
    local function counted(costs)
      local builder, list = pk.builder { metrics = {} }, {}
      for _, name in ipairs { "held", "bytes", "objects", "calls" } do
        list[costs[name] and builder:metric { name = name } or 0] = costs[name]
      end
      builder:stack({ "f" }, list)
      return assert(builder:finish())
    end
    local old = counted { bytes = 10, objects = 1 }
    local new = counted { held = 500, bytes = 200, objects = 20, calls = 7 }
    for _, order in ipairs { { old, new, new }, { new, old, new }, { new, new, old } } do
      local sum = assert(pk.merge(order))
      assert.same(
        { "bytes", 410, 41, 2 },
        { sum.metric, sum.total, sum:use("objects").total, #sum.metrics }
      )
      assert.matches("not every profile has: calls, held$", sum.warnings[1])
    end
  end)

  it("takes the functions of an early Lua recording for those of a later one", function()
    local function recorded(module, callback)
      local builder = pk.builder()
      local main = builder:fn { name = "main", file = "app.lua", line = 1, module = module }
      builder:stack({ main }, 1)
      builder:stack(
        { main, builder:fn { name = callback, file = "app.lua", line = 2, module = module } },
        10
      )
      return assert(builder:finish())
    end
    local old, new = recorded(nil, "(anonymous)"), recorded("app", "sort() callback")
    assert.equal(4, #assert(pk.merge { old, new }):functions()) -- no file, so nothing to migrate
    local rows = assert(pk.merge { pk.parse(old:pprof()), new }):functions()
    assert.same({ main = 2, ["sort() callback"] = 20 }, by_name(rows, "self"))
    assert.same({ 2, "app" }, { #rows, rows[2].module })
  end)

  it("names the files whose metrics differ, and any that is bad", function()
    local dir <close> = helper.directory()
    local a, b = dir:file("a", "events: Ir\nfn=f\n1 1\n"), dir:file("b", "f;g 1\n")
    assert.matches("/a has Ir %(count%), but .*/b has samples", (select(2, pk.merge { a, a, b })))
    assert.matches("/c: No such file", (select(2, pk.merge { a, dir:file "c" })))
    assert.matches("metrics differ", (select(2, pk.merge { timed("s", 1), timed("bytes", 1) })))
    assert.matches(
      "overflow",
      (select(2, pk.merge { timed("ns", math.maxinteger), timed("ns", 1) }))
    )
    assert.matches("nothing", (select(2, pk.merge {})))
  end)
end)
