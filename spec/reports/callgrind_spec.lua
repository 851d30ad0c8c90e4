local helper = require "spec.support.helper"
local model = require "spec.support.model"
local pk = require "profkit"

local by_name = helper.by_name

local function saved(p)
  local copy = assert(pk.parse((p:report "callgrind")))
  assert.same({}, copy.warnings)
  return copy
end

local function plain(rows)
  return { table.unpack(rows) }
end

describe("the callgrind report", function()
  it("keeps every figure of a real profile", function()
    local p = assert(pk.load "examples/profiles/calc.callgrind")
    local copy = saved(p)
    assert.same(plain(p:functions()), plain(copy:functions()))
    assert.same(
      plain(p:line_costs():sort "line":sort "file":sort "name":sort "self"),
      plain(copy:line_costs():sort "line":sort "file":sort "name":sort "self")
    )
  end)

  it("keeps exact totals under recursion, and unknown counts unknown", function()
    for seed = 1, 40 do
      local stacks = model.random_stacks(seed)
      local rows, self, total = saved(model.profile(stacks)):functions(), model.figures(stacks)
      assert.same(
        { self, total, {} },
        { by_name(rows, "self"), by_name(rows, "total"), by_name(rows, "calls") }
      )
      assert.equal(0, #rows:where(function(row)
        return row.estimated
      end))
    end
    assert.matches(
      "desc: Call counts: unknown.*\ncalls=1 ",
      helper.stacks({ ["a;b"] = 1 }):report "callgrind"
    )
  end)

  it("keeps estimates marked", function()
    for seed = 1, 40 do
      local p = model.graph_profile(model.random_graph(seed))
      local copy = by_name(saved(p):functions())
      for _, row in ipairs(p:functions()) do
        assert.same(
          { row.self, row.calls, row.estimated },
          { copy[row.name].self, copy[row.name].calls, copy[row.name].estimated }
        )
        assert.near(row.total, copy[row.name].total, 1)
      end
    end
    assert.is_true(saved(model.graph_profile(model.random_graph(1)):focus "f2").self_estimated)
  end)

  it("keeps metrics, shapes and namesakes, and rounds without losing the total", function()
    local b = pk.builder {
      metrics = {
        { name = "wall time", unit = "s", kind = "sampled", period = 0.25 },
        { name = "n" },
        { name = "freed", unit = "bytes" },
      },
    }
    for line = 1, 10 do
      b:cost(b:fn { name = "(1) f\n", file = "a", line = line }, { 0.25, 0.4, -1 })
    end
    local text, warnings = helper.report(assert(b:finish()), "callgrind")
    local copy = assert(pk.parse(text))
    assert.same({
      { name = "wall time", unit = "ns", kind = "sampled", period = 250000000 },
      { name = "n", unit = "count", kind = "exact" },
    }, copy.metrics)
    assert.same(
      { "flat", 2500000000, 4, 10, "(1) f\\x0a" },
      { copy.shape, copy.total, copy:use("n").total, #copy:top(), copy:top()[1].name }
    )
    assert.matches("n is rounded.*freed is left out", table.concat(warnings))
  end)

  it("reads back when empty", function()
    assert.equal(0, saved(helper.stacks({ a = 1 }):focus "z").total)
  end)
end)
