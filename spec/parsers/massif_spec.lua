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

  local function snapshot(heap, tree)
    local text = "#-----------\nsnapshot=9\n#-----------\ntime=1\nmem_heap_B=%d\nheap_tree=%s\n"
    return text:format(heap, tree or "empty")
  end
  local NO_PEAK = parsing.edited(SHOP, "=peak", "=detailed")

  it(
    "takes the largest tree if no peak is marked, and says that the file may be cut off",
    function()
      local p = assert(pk.parse(NO_PEAK))
      assert.same({ 1000, false }, { p.total, p.cut.is_certain })
    end
  )

  it("is sure of a cut between snapshots if memory was freed before it", function()
    assert.is_true(assert(pk.parse(NO_PEAK .. snapshot(500))).cut.is_certain)
    assert.is_true(assert(pk.parse(SHOP .. "#-----------\n")).cut.is_certain)
    assert.is_nil(parsing.clean("massif", SHOP .. snapshot(500)).cut)
  end)

  it("counts what a heap with no peak grew by after its last tree", function()
    local p = assert(pk.parse(NO_PEAK .. snapshot(2048)))
    assert.same({ 2048, 1048 }, { p.total, helper.folded(p)["(no stack)"] })
    assert.matches("snapshot 9 is the largest but has no tree", p.warnings[2])
  end)

  it("warns of a snapshot that is larger than the peak", function()
    local p = assert(pk.parse(SHOP .. snapshot(2048)))
    assert.equal(1000, p.total)
    assert.matches("snapshot 9 is larger.*2.00 KiB against 1.00 KiB", p.warnings[1])
  end)

  it("follows the level through snapshots with a tree and without", function()
    local text = "desc: x\ncmd: a -b\ntime_unit: ms\n"
    local function tree(kind, f, g)
      return ("%s\nn2: %d (heap)\n n0: %d 0x1: f (a.c:1)\n n0: %d 0x2: g (a.c:2)"):format(
        kind,
        f + g,
        f,
        g
      )
    end
    for i, given in ipairs {
      { 0 },
      { 30 },
      { 100, tree("peak", 60, 40) },
      { 90 },
      { 45, tree("detailed", 5, 40) },
      { 50 },
    } do
      text = text .. snapshot(given[1], given[2]):gsub("time=1", "time=" .. 10 * (i - 1))
    end
    local p, UNDETAILED = parsing.clean("massif", text), "(since the last detailed snapshot)"
    assert.same({ [UNDETAILED] = 30 }, helper.self_costs(p:between "..11ms"))
    assert.same({ f = 60, g = 40, [UNDETAILED] = -10 }, helper.self_costs(p:between "..31ms"))
    assert.same({ f = -55 }, helper.self_costs(p:between "21ms..41ms"))
    assert.matches("highest by 20.0 ms: 100 B, of which f has 60.0%%", p:report "phases")
    for _, needs in ipairs { {}, { "time" } } do
      local q = assert(pk.parse(text, { needs = needs }))
      assert.same({ "peak", 100, 50000000, "a -b" }, { q.metric, q.total, q.duration, q.command })
      assert.same({ f = 5, g = 40, [UNDETAILED] = 5 }, helper.self_costs(q:use "live"))
    end
  end)

  it("counts time in instructions where Massif did, and says so", function()
    local p = parsing.clean("massif", parsing.fixture "massif/cache.massif")
    for _, profile in ipairs { p, assert(pk.parse(p:report "profkit")) } do
      assert.matches("over 145,500 instructions", profile:report "timeline")
      assert.equal(4016, profile:between("141000..144000").total)
      assert.error_matches(function()
        profile:between "1ms.."
      end, "time is in instructions")
      local last = profile:rows("phases")[2]
      assert.equal(last.cost, profile:between(last.between).total)
    end
  end)

  it("says where the bytes are if the peak is all stack", function()
    local text = "desc: --stacks=yes\ncmd: a\ntime_unit: i\nsnapshot=0\nmem_heap_B=0\n"
      .. "mem_stacks_B=2048\nheap_tree=peak\nn0: 0 (heap allocation functions)\n"
    assert.matches("2.00 KiB are the threads' stacks", assert(pk.parse(text)).warnings[1])
  end)

  it("puts stacks that --depth cut off under [truncated]", function()
    local tree = "peak\nn2: 7 (heap allocation functions)\n n2: 6 0x1: f (a.c:1)\n"
      .. "  n0: 4 0x2: g (a.c:2)\n  n0: 2 0x3: main (a.c:3)\n n0: 1 0x4: init (a.c:4)"
    local p =
      parsing.clean("massif", "desc: --depth=2\ncmd: a\ntime_unit: i\n" .. snapshot(7, tree))
    assert.same({ ["[truncated];g;f"] = 4, ["main;f"] = 2, init = 1 }, helper.folded(p))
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
      [parsing.edited(SHOP, "n1: 10 ", "n0: 10 ")] = "expected the end of the tree",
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
