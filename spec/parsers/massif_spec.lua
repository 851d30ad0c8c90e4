local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local SHOP = parsing.fixture "massif/inlined.massif"
local GROW = "(anonymous namespace)::grow(void (*)(int))"

describe("massif", function()
  it("turns the peak's tree the right way up", function()
    local p = parsing.clean("massif", SHOP)
    local expected = helper.stacks {
      ["main;" .. GROW .. ";allocate"] = 895,
      ["(below threshold);" .. GROW .. ";allocate"] = 5,
      ["???"] = 93,
      ["(below threshold)"] = 7,
    }
    assert.same(helper.folded(expected), helper.folded(p))
    assert.same({ ["new_allocator.h:137"] = 900, none = 100 }, parsing.costs_by(p))
    assert.equal("/usr/lib/libstdc++.so.6", helper.by_name(p:functions())["???"].module)
    local line = p:line_costs("=main")[1]
    assert.same({ 30, 895 }, { line.line, line.total })
  end)

  it("reads a real file", function()
    assert.equal(
      200000 + 2016 + 2000,
      parsing.clean("massif", parsing.fixture "massif/cache.massif").total
    )
  end)

  it("takes the largest tree if no peak is marked, and says so", function()
    local p = assert(pk.parse(parsing.edited(SHOP, "=peak", "=detailed")))
    assert.equal(1000, p.total)
    assert.matches("no snapshot is marked.*snapshot 1,", p.warnings[1])
  end)

  it("warns of a snapshot that is larger than the peak", function()
    local p = assert(pk.parse(SHOP .. "snapshot=2\ntime=1\nmem_heap_B=2048\nheap_tree=empty\n"))
    assert.equal(1000, p.total)
    assert.matches("snapshot 2 is larger.*2.00 KiB against 1.00 KiB", p.warnings[1])
  end)

  it("passes over a command of several lines", function()
    assert.equal(
      1000,
      parsing.clean("massif", parsing.edited(SHOP, "./shop", "sh -c a\nb=1")).total
    )
  end)

  it("refuses what it cannot read, and says why", function()
    for text, expected in pairs {
      [parsing.edited(SHOP, "snapshot=1", "#")] = "one tree to a snapshot",
      [SHOP .. SHOP] = "second peak",
      [parsing.edited(SHOP, "n0: 895", "n0: 896")] = "snapshot 1 is damaged",
      [parsing.edited(SHOP, "n2: 900", "n3: 900")] = "^x:27: expected a line of the tree",
      [parsing.edited(SHOP, "10 (heap", "10 curB : (")] = "%.kcg",
      [SHOP:match "^(.-)detailed" .. "empty\n"] = "%-%-detailed%-freq",
      ["-----\nCommand: a\nMassif arguments: (none)\n"] = "ms_print",
    } do
      assert.matches(expected, select(2, pk.parse(text, { name = "x" })))
    end
  end)

  it("reads it however it was saved, or cut off", function()
    parsing.check_saved_forms("massif", SHOP)
    parsing.check_cuts("massif", SHOP, parsing.always)
  end)

  it("is detected behind a long command line", function()
    local text = parsing.edited(SHOP, "./shop", ("part.o "):rep(20000))
    assert.equal(1000, parsing.clean("massif", text).total)
  end)
end)
