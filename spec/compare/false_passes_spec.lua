local comparing = require "spec.support.comparing"
local helper = require "spec.support.helper"
local pk = require "profkit"
local simulate = require "spec.support.simulation"

local TIMED, judged, run = comparing.TIMED, comparing.judged, comparing.run

local function copies(count, profile)
  local list = {}
  for i = 1, count do
    list[i] = profile
  end
  return list
end

local function timed(a, b)
  return run({ ["main;a"] = a, ["main;b"] = b }, TIMED)
end

describe("a check that measured nothing", function()
  it("is an error if a filter leaves nothing of one side", function()
    local old = run({ ["main;parse"] = 100, ["main;draw"] = 50 }, TIMED):focus "=parse"
    local new = run({ ["main;parse2"] = 500, ["main;draw"] = 50 }, TIMED):focus "=parse"
    assert.error_matches(function()
      judged(old, new)
    end, "nothing is left of the new runs")
    assert.error_matches(function()
      judged(new, old)
    end, "nothing is left of the base runs")
  end)

  it("is an error if any run has a total of 0", function()
    local good, blank = timed(100, 50), timed(0, 0)
    for _, options in ipairs {
      { base = good, new = blank, max_increase = 2 },
      { base = copies(3, good), new = { good, good, blank }, max_increase = 2 },
      { new = blank, budgets = { "<=1s" } },
    } do
      assert.error_matches(function()
        pk.check(options)
      end, "measured nothing")
    end
  end)

  it("passes where an exact metric fell to 0 beside another", function()
    local function heap(leaked)
      local builder =
        pk.builder { metrics = { { name = "leaked", unit = "bytes" }, { name = "n" } } }
      builder:stack({ "f" }, { leaked, 3 })
      return builder:finish()
    end
    assert.equal("passed", (judged(heap(64), heap(0), { budgets = { "<=0" } })))
  end)

  it("refuses an empty file among the runs, and two bare files under a budget", function()
    local dir <close> = helper.directory()
    local good, empty = dir:file("good", "main;f 100\n"), dir:file("empty", "\n")
    local _, said, status =
      helper.profkit("check", "--base", good, "--new", good, empty, "--max-increase", "2")
    assert.equal(2, status)
    assert.matches("empty: the file is empty", said)
    _, said, status = helper.profkit("check", good, good, "--budget", "<=100")
    assert.equal(2, status)
    assert.matches("--new FILE FILE", said, 1, true)
    assert.equal(0, (select(3, helper.profkit("check", "--new", good, good, "--budget", "<=100"))))
  end)
end)

describe("a check that could not have seen a rise", function()
  it("is inconclusive where one of two base runs is an outlier", function()
    local base = { timed(500, 500), timed(1500, 1500) }
    assert.equal("inconclusive, noise", (judged(base, { timed(1000, 990), timed(990, 1000) })))
  end)

  it("never passes a function that is five times slower", function()
    for _, outlier in ipairs { "base", "new" } do
      local failed, doubted = simulate { trials = 20, runs = 2, growth = 4, outlier = outlier }
      assert.equal(1, failed + doubted)
    end
  end)

  it(
    "is inconclusive where several slow runs were set aside, or a function explains one",
    function()
      local usual = timed(600, 400)
      local function with(...)
        local new = copies(5, usual)
        return (judged(copies(5, usual), table.move({ ... }, 1, select("#", ...), 6, new)))
      end
      assert.equal("passed", with(timed(1800, 1200)))
      assert.equal("inconclusive, outliers", with(timed(1800, 1200), timed(1800, 1200)))
      assert.equal("inconclusive, outliers b", with(timed(610, 2400)))
      local spread = { ["main;a"] = 600, ["main;b"] = 400, ["main;b;x"] = 700, ["main;b;y"] = 700 }
      assert.equal("inconclusive, outliers b", with(run(spread, TIMED)))
    end
  )
end)

describe("that a run is cut off", function()
  local whole, cut = pk.parse "main;f 400\nmain;g 400\n", pk.parse "main;f 400\nmain;g 400\nmain;"

  it("is not read from a warning that quotes the file", function()
    local chatty =
      pk.parse "warning: long output is cut off at 80 columns\nmain;f 400\nmain;g 400\n"
    assert.matches("cut off", chatty.warnings[1])
    assert.equal("passed", (judged(whole, chatty)))
  end)

  it("survives filters, merges and every export", function()
    assert.is_true(cut:hide("=g").cut.is_certain)
    assert.is_true(pk.merge({ whole, cut, whole }).cut.is_certain)
    for _, format in ipairs { "pprof", "callgrind", "folded", "speedscope" } do
      assert.is_true(assert(pk.parse(cut:report(format))).cut.is_certain, format)
      assert.is_nil(assert(pk.parse(whole:report(format))).cut, format)
    end
  end)
end)

describe("stacks that lost their root", function()
  local p = run({ ["main;f"] = 8, ["[truncated];f"] = 92 }, TIMED)
  local function verdict(profile, budget)
    return select(4, pk.check { new = profile, budgets = { budget } }).verdict
  end

  it("make a budget inconclusive only if they could exceed it", function()
    assert.equal("inconclusive", verdict(p, "=main<=50%"))
    assert.equal("failed", verdict(p, "=main<=5%"))
    assert.equal("passed", verdict(p, "=main<=100ms"))
    assert.equal("passed", verdict(p, "self:=main<=1%"))
    assert.equal("passed", verdict(p, "<=100ms"))
  end)

  it("still count after a filter has dropped or renamed them", function()
    assert.equal("inconclusive", verdict(p:focus "=main", "<=50ms"))
    assert.equal("inconclusive", verdict(p:focus "=main", "=main<=50ms"))
    assert.equal("inconclusive", verdict(p:hide "truncated", "=main<=50%"))
  end)
end)

describe("samples at different intervals", function()
  local function every(ms, count)
    local metric = { name = "samples", kind = "sampled", period = 1, interval = ms * 1000000 }
    return run({ ["main;f"] = count }, metric)
  end

  it("are compared as time", function()
    assert.equal("passed", (judged(copies(3, every(20, 100)), copies(3, every(10, 200)))))
    local d = pk.diff(every(20, 100), every(10, 400))
    assert.same({ "ns", 2000000000, 4000000000 }, { d.unit, d.total.base, d.total.new })
    assert.equal("count", pk.diff(every(20, 100), every(20, 400)).unit)
  end)

  it("are merged as time, also from an export", function()
    for _, format in ipairs { "pprof", "callgrind" } do
      local saved = pk.parse(every(20, 100):report(format))
      local sum = pk.merge { saved, saved, every(10, 50), every(1, 7) }
      assert.same({ "ns", 4507000000 }, { sum.unit, sum.total })
    end
    assert.equal(200, pk.merge({ every(20, 100), every(20, 100) }).total)
  end)

  it("are known for macOS's sample", function()
    local function report(ms, count)
      local text = "Analysis of sampling a (pid 1) every %d milliseconds\nCall graph:\n"
        .. "    %d Thread_1\n    + %d main  (in a) + 4  [0x10]\n\n"
      return assert(pk.parse(text:format(ms, count, count)))
    end
    assert.equal(0, pk.diff(report(10, 30), report(2, 150)).total.change)
  end)
end)

describe("check", function()
  it("allows the total of a periodic timer no error of sampling", function()
    local CPU = { name = "cpu", unit = "ms", kind = "sampled", period = 10 }
    local function three(cost)
      return copies(3, run({ ["main;f"] = cost, ["main;g"] = 200 }, CPU))
    end
    assert.equal("slower", pk.diff(three(260), three(310)).total.status)
    assert.equal("same", pk.diff(three(260), three(270)).total.status)
    local function part(cost)
      return copies(3, run({ ["main;f"] = cost, ["main;g"] = 90000 }, CPU):focus "=f")
    end
    assert.equal("same", pk.diff(part(460), part(510)).total.status)
  end)

  it("matches a function with the compiler's copies of it", function()
    for old, new in pairs {
      f = "f.lto_priv.0",
      ["g.isra.0"] = "g.constprop.2.isra.0",
      ["h(int)"] = "h(int) [clone .part.0] [clone .cold]",
      ["i.llvm.123"] = "i",
    } do
      local rows = pk.diff(run { [old] = 100 }, run { [new] = 300 }):rows()
      assert.same({ 1, "slower", 200 }, { #rows, rows[1].status, rows[1].change })
    end
    assert.equal(2, #pk.diff(run { ["a.part"] = 1 }, run { a = 300 }):rows())
  end)

  it("fails one run a side only for what no usual noise explains", function()
    assert.matches("^inconclusive", (judged(timed(600, 400), timed(690, 450))))
    assert.equal("failed, self b, total", (judged(timed(600, 400), timed(600, 1400))))
    assert.equal("passed", (judged(timed(600, 400), timed(590, 400))))
    assert.is_true(simulate { trials = 60, runs = 1, growth = 0 } <= 0.05)
  end)
end)

describe("dumps of a heap", function()
  local function dump(name, base)
    local text = "heap_v2/1\n  t*: 1: 50 [0: 0]\n@ 0x%x\n  t*: 1: 50 [0: 0]\n\nMAPPED_LIBRARIES:\n"
      .. "%x-%x r-xp 00000000 00:00 0 /gone/app\n"
    return assert(pk.parse(text:format(base + 16, base, base + 4096), { name = name }))
  end

  it("are not added up, even by way of an export", function()
    local first, second = dump("a.7.0.i0.heap", 0x5000), dump("a.7.1.i1.heap", 0x5000)
    for _, other in ipairs { first, (pk.parse(first:report "pprof")) } do
      assert.matches("dumps of one heap.*profkit diff", select(2, pk.merge { other, second }))
    end
    assert.is_nil((pk.merge { dump("before", 0x5000), dump("after", 0x5000) }))
  end)

  it("are known in pprof's format by where the process has its vdso", function()
    local function heap(name, vdso, duration)
      local fields = pk.protobuf
      -- stylua: ignore
      local bytes = fields(
        1, fields(1, 1, 2, 2), 2, fields(1, { 1 }, 2, { 64 }), 3, fields(1, 1, 2, 0x400000),
        3, fields(1, 2, 2, vdso), 4, fields(1, 1, 2, 1, 3, 0x400010),
        6, "", 6, "inuse_space", 6, "bytes", 10, duration
      )
      return assert(pk.parse(bytes, { name = name }))
    end
    assert.is_nil((pk.merge { heap("a", 0x7ffc1000 << 12), heap("b", 0x7ffc1000 << 12) }))
    assert.equal(128, pk.merge({ heap("a", 0x7ffc1000 << 12), heap("b", 0x7ffd2000 << 12) }).total)
    assert.equal(128, pk.merge({ heap("a", 1 << 46, 30), heap("b", 1 << 46, 30) }).total)
  end)

  it("merge if they are of different processes, forked or not", function()
    local first = dump("a.7.0.f.heap", 0x5000)
    assert.equal(2 * first.total, pk.merge({ first, dump("a.8.0.f.heap", 0x5000) }).total)
    assert.equal(2 * first.total, pk.merge({ dump("x", 0x5000), dump("y", 0x9000) }).total)
  end)
end)
