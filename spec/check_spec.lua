local helper = require "spec.support.helper"
local pk = require "profkit"

describe("check", function()
  local function timed(scale)
    local b = pk.builder { metrics = { { name = "time", unit = "ms" } } }
    b:stack({ "main" }, 500 * scale, { calls = 1 })
    b:stack({ "main", "parse" }, 300 * scale, { calls = 2 })
    b:stack({ "main", "parse", "parse_item" }, 200 * scale, { calls = 40 })
    return assert(b:finish())
  end

  it("holds budgets to the mean run, counting nested cost once", function()
    local runs = { timed(1), timed(3) }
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
      local passed, reasons = pk.check { new = runs, budgets = { budget } }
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
end)

describe("in a seeded simulation of noisy runs, check", function()
  local simulate = require "spec.support.simulation"

  it("seldom raises a false alarm #slow", function()
    assert.is_true(simulate { trials = 100, runs = 5, growth = 0 } <= 0.05)
  end)

  it("finds a function that doubles", function()
    assert.is_true(simulate { trials = 40, runs = 5, growth = 1 } >= 0.9)
  end)
end)

describe("a check", function()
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
