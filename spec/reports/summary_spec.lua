local helper = require "spec.support.helper"
local pk = require "profkit"

local function traced()
  local builder = pk.builder { metrics = { { name = "time", unit = "ms" } } }
  local parse = builder:fn { name = "Parser:next", file = "src/parser.lua", line = 7 }
  builder:stack({ "main" }, 10, { calls = 1 })
  builder:stack({ "main", parse }, 50, { calls = 2000 })
  builder:stack({ "main", "check" }, 15, { calls = 3 })
  builder:stack({ "main", "check", parse }, 25, { calls = 4 })
  return assert(builder:finish())
end

describe("the summary report", function()
  it("says once, as top does, how to see past the kernel's waits if they lead", function()
    local function notes(metric, wait, report)
      local builder = pk.builder { metrics = { { name = metric, unit = "ms" } } }
      builder:stack(
        { "main", builder:fn { name = "io_schedule", module = "[kernel.kallsyms]" } },
        wait
      )
      builder:stack({ "main" }, 10)
      return select(2, builder:finish():report(report):gsub("%-%-hide module=kernel", ""))
    end
    for _, report in ipairs { "top", "summary" } do
      assert.same(
        { 1, 0, 0 },
        { notes("wall", 90, report), notes("wall", 5, report), notes("cpu", 90, report) }
      )
    end
  end)

  it("lists the top functions, then each by caller", function()
    assert.equal(
      [[
profile (built, stacks)  time: 100 ms

   self      %    total  calls  function     where
75.0 ms  75.0%  75.0 ms  2,004  Parser:next  parser.lua:7
15.0 ms  15.0%  40.0 ms      3  check

2 of 3 functions shown.

By caller

   self      %    total  calls  function     where
75.0 ms  75.0%  75.0 ms  2,004  Parser:next  parser.lua:7
50.0 ms  50.0%  50.0 ms  2,000  ├ main
25.0 ms  25.0%  25.0 ms      4  └ check
15.0 ms  15.0%  40.0 ms      3  check
15.0 ms  15.0%  40.0 ms      3  └ main
]],
      (traced():report("summary", { limit = 2 }))
    )
  end)

  it("has the same figures as rows", function()
    local row = traced():rows("summary")[3]
    assert.same({ "check", "Parser:next", 25, 4 }, { row.name, row.of, row.total, row.calls })
  end)

  it("shows twenty functions, and adds up the callers that it leaves out", function()
    local costs = {}
    for i = 1, 30 do
      costs[("caller%d;leaf"):format(i)] = i
    end
    local report = helper.stacks(costs):report "summary"
    assert.matches("20 of 31 functions shown", report)
    assert.matches("\n +210 +45.2%% +└ %(20 more callers%)\n", report)
  end)

  it("fits 80 columns, and shortens both a class and its method", function()
    local builder = pk.builder { metrics = { { name = "instructions" } } }
    local long = builder:fn {
      name = "AbstractAccountFactoryBeanRegistry:depositWithOverdraftProtectionAndAudit",
      file = "a/" .. ("long"):rep(30) .. ".lua",
      line = 12345,
    }
    builder:stack({ ("界"):rep(60) .. "\27[2J", long }, 123456, { calls = 1000000 })
    local profile = assert(builder:finish())
    local report = profile:report "summary"
    helper.assert_fits(report, 80)
    helper.assert_fits(profile:report("summary", { width = 200 }), 80)
    assert.matches("Abs%a+…:dep%a+…", report)
    assert.matches("%.lua:12345", report)
    assert.is_nil(report:find "\27")
  end)

  it("works on graphs, flat profiles and empty ones", function()
    for _, name in ipairs { "calc.callgrind", "shop.pstats", "calc.perf.gz" } do
      local report = assert(pk.load("examples/profiles/" .. name)):report "summary"
      assert.matches("By caller", report)
      helper.assert_fits(report, 80)
    end
    local builder = pk.builder()
    builder:cost("alone", 5)
    local flat = assert(builder:finish()):report "summary"
    assert.matches("alone", flat)
    assert.is_nil(flat:find "By caller")
    assert.matches("No functions", (assert(pk.builder():finish()):report "summary"))
  end)
end)
