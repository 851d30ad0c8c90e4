local comparing = require "spec.support.comparing"
local helper = require "spec.support.helper"
local pk = require "profkit"
local simulate = require "spec.support.simulation"

local TIMED = comparing.TIMED
local judged = comparing.judged
local run = comparing.run

--- A timed run at each speed of the machine, in which every stack varies by another 2%.
local function runs(stacks, speeds)
  local list = {}
  for i, speed in ipairs(speeds) do
    list[i] = run(stacks, TIMED, function()
      return speed * (0.98 + 0.04 * math.random())
    end)
  end
  return list
end

before_each(function()
  math.randomseed(7)
end)

describe("check", function()
  local function timed(scale)
    local b = pk.builder { metrics = { { name = "time", unit = "ms" } } }
    b:stack({ "main" }, 500 * scale, { calls = 1 })
    b:stack({ "main", "parse" }, 300 * scale, { calls = 2 })
    b:stack({ "main", "parse", "parse_item" }, 200 * scale, { calls = 40 })
    return assert(b:finish())
  end

  it("holds budgets to the mean run, counting nested cost once", function()
    local new = { timed(1), timed(3) }
    for budget, passes in pairs {
      ["parse<=1s"] = true,
      ["parse<=999ms"] = false,
      ["parse <= 50%"] = true,
      ["parse<=49.9%"] = false,
      ["self:=parse<=600ms"] = true,
      ["self:=parse<=0.5s"] = false,
      ["calls:parse<=42"] = true,
      ["calls:parse<=41"] = false,
      ["<=2s"] = true,
      ["<=1,999ms"] = false,
    } do
      local passed, reasons = pk.check { new = new, budgets = { budget } }
      assert.same({ passes, passes and 0 or 1 }, { passed, #reasons }, budget)
    end
  end)

  it("does not pass what it cannot check", function()
    for budget, message in pairs {
      ["gone<=1s"] = "matches no function",
      ["parse<=5"] = "a time",
      ["parse<=1MB"] = "a time",
      parse = "a budget is like",
      ["calls:parse<=5%"] = "a budget is like",
    } do
      assert.matches(message, helper.failure(pk.check, { new = timed(1), budgets = { budget } }))
    end
    assert.matches("nothing to check", helper.failure(pk.check, { new = timed(1) }))
  end)

  it("fails on an increase in a function or in the total, with status 1", function()
    local dir <close> = helper.directory()
    local function file(name, f, g)
      return dir:file(name, ("events: Ir\nfn=f\n1 %d\nfn=g\n1 %d\n"):format(f, g))
    end
    local old = file("old", 500, 500)
    for reason, case in pairs {
      ["^failed: f is slower: %+30, %+3.0%%[^\n]*\n$"] = { 1, 530, 470 },
      ["^failed: the total is slower"] = { 1, 515, 515 },
      ["^passed"] = { 0, 520, 500 },
    } do
      local output, _, status = helper.profkit(
        "check",
        "--base",
        old,
        "--new",
        file("new", case[2], case[3]),
        "--max-increase",
        "2"
      )
      assert.equal(case[1], status)
      assert.matches(reason, output)
    end
    assert.equal(2, (select(3, helper.profkit("check", old, "--budget", "nothing<=5"))))
  end)

  it("does not fail a graph against its own estimated stacks", function()
    local graph = assert(pk.load "examples/profiles/calc.callgrind")
    assert.same(
      {},
      (select(2, pk.check { base = graph, new = graph:as_stacks(), max_increase = 0 }))
    )
  end)

  it("calls memory larger, not slower", function()
    local b = pk.builder { metrics = { { name = "heap", unit = "bytes" } } }
    b:stack({ "keep" }, 100)
    local p = assert(b:finish())
    local _, reasons = pk.check { base = p, new = p:scale(2), max_increase = 1 }
    assert.matches("^keep is larger: %+100 B", reasons[1])
  end)
end)

describe("in a seeded simulation of noisy runs, check", function()
  it("seldom raises a false alarm #slow", function()
    assert.is_true(simulate { trials = 100, runs = 5, growth = 0 } <= 0.05)
  end)

  it("finds a function that doubles", function()
    assert.is_true(simulate { trials = 40, runs = 5, growth = 1 } >= 0.9)
  end)
end)

describe("on a noisy machine, check", function()
  local PROGRAM = { ["main;a"] = 500, ["main;b"] = 380, ["main;c"] = 120 }

  it("sees everything twice as slow, though one run is three times slower again", function()
    assert.is_true(
      simulate { trials = 20, runs = 5, growth = 1, whole = true, outlier = "new" } >= 0.9
    )
    local d = pk.diff(runs(PROGRAM, { 1, 1.05, 0.95, 1, 1 }), runs(PROGRAM, { 2, 6, 2.1, 1.9, 2 }))
    assert.same({ 1, "new", 2 }, { #d.outliers, d.outliers[1].side, d.outliers[1].run })
    assert.near(2000, d.total.new, 30)
    assert.near(d.total.new, d.new.total, 1e-6)
    assert.matches("Set aside as an outlier: new run 2", d:report())
  end)

  it("sets nothing aside if many runs are slow, and does not pass them", function()
    local base, new = runs(PROGRAM, { 1, 1, 1, 1, 1 }), runs(PROGRAM, { 1, 3, 1, 3, 1 })
    assert.same({}, pk.diff(base, new).outliers)
    assert.matches("^inconclusive", (judged(base, new)))
  end)

  it("sees a function five times slower in two runs a side", function()
    assert.is_true(simulate { trials = 20, runs = 2, growth = 4 } >= 0.9)
  end)

  it("blames a function that grew by calling library code", function()
    local before, after = { ["main;audit"] = 1 }, { ["main;audit"] = 1 }
    for i = 1, 10 do
      local library = "library" .. i
      before["main;work;" .. library], after["main;work;" .. library] = 200, 200
      after["main;audit;" .. library] = 16.9
    end
    local speeds = { 0.8, 1.2, 1, 0.9, 1.1 }
    local base, new = runs(before, speeds), runs(after, speeds)
    assert.equal("failed, inclusive audit", (judged(base, new)))
    local rows = pk.diff(base, new):rows()
    assert.same(
      { "audit", "slower", { "main", "audit" } },
      { rows[1].name, rows[1].status, rows[1].path }
    )
    assert.equal("same", rows[2].status)
  end)

  it(
    "is inconclusive about growth within the noise, and the runs that it asks for settle it",
    function()
      local function sides(count)
        local speeds, slower = {}, {}
        for i = 1, count do
          speeds[i] = 0.9 + i % 3 / 10
          slower[i] = speeds[i] * 1.1
        end
        return runs({ f = 1000 }, speeds), runs({ f = 1000 }, slower)
      end
      local base, new = sides(3)
      local verdict, outcome = judged(base, new)
      assert.equal("inconclusive, self f, total", verdict)
      assert.same(
        { true, {} },
        { table.unpack({ pk.check { base = base, new = new, max_increase = 2 } }, 1, 2) }
      )
      local passed, reasons =
        pk.check { base = base, new = new, max_increase = 2, inconclusive = "fail" }
      assert.same({ false, 2 }, { passed, #reasons })
      -- For an effect of one standard deviation at 1% and a power of 80%, the tables ask for 26.
      assert.near(26, outcome.runs_needed, 8)
      assert.equal("failed, self f, total", (judged(sides(outcome.runs_needed))))
    end
  )
end)

describe("blame", function()
  local function verdict(before, after)
    return (judged(run(before), run(after)))
  end

  it("falls on the deepest function that explains a rise, once", function()
    assert.equal(
      "failed, self c, total",
      verdict({ ["main;a;b;c"] = 100 }, { ["main;a;b;c"] = 200 })
    )
    local before, after = { main = 1000 }, { main = 1000 }
    for i = 1, 10 do
      before["main;a;b;a;leaf" .. i], after["main;a;b;a;leaf" .. i] = 10, 20
      before["main;x;y;small" .. i], after["main;x;y;small" .. i] = 10, 22
    end
    assert.matches("^failed, inclusive y, inclusive [ab], total$", verdict(before, after))
  end)

  it("reaches a callee through callers that each grew little", function()
    local before, after = { main = 1000 }, { main = 1000 }
    for i = 1, 5 do
      local stack = ("main;top;way%d;shared;leaf%d"):format(i, i)
      before[stack], after[stack] = 1, 11
    end
    assert.equal("failed, inclusive shared, total", verdict(before, after))
  end)

  it("passes a decoder swapped for a faster one, but not for a slower", function()
    local before = { ["main;load;decode;scan"] = 500, ["main;load;decode"] = 100, main = 400 }
    assert.equal("passed", verdict(before, { ["main;load;lpeg.match"] = 240, main = 400 }))
    assert.equal(
      "failed, self lpeg.match, total",
      verdict(before, { ["main;load;lpeg.match"] = 900, main = 400 })
    )
  end)

  it("passes cost that only moved", function()
    local whole, split = { ["main;f"] = 500 }, { ["main;f"] = 200, ["main;f;part"] = 300 }
    assert.equal("passed", verdict(whole, split))
    assert.equal("passed", verdict(split, whole))
    assert.equal("passed", verdict(whole, { ["main;wrapper;f"] = 500 }))
    assert.equal(
      "passed",
      verdict({ ["main;a;f"] = 500, ["main;b"] = 1 }, { ["main;b;via;f"] = 500, ["main;a"] = 1 })
    )
    assert.equal("passed", verdict({ old = 500, f = 500 }, { x = 250, y = 250, f = 500 }))
  end)

  it("does not let a gain elsewhere pay for a new function", function()
    assert.equal(
      "failed, self extra",
      verdict(
        { ["main;a"] = 500, ["main;b"] = 500 },
        { ["main;a"] = 500, ["main;a;extra"] = 100, ["main;b"] = 300 }
      )
    )
  end)
end)
