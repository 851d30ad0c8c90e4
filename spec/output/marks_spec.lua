local helper = require "spec.support.helper"
local pk = require "profkit"

describe("an inlined function", function()
  local builder = pk.builder { metrics = { { name = "cost" } } }
  local inner = builder:fn { name = "inner(int)", file = "/src/a.c", line = 3, inlined = true }
  builder:stack({ "main", inner }, 1, { line = 4 })
  local p = assert(builder:finish())

  it("is marked in tables, also after filters, merging and saving", function()
    for _, same in ipairs {
      p,
      p:simplify():strip_prefix "/src",
      assert(pk.merge { p, p }),
      assert(pk.parse(p:report "profkit")),
    } do
      for _, report in ipairs { "top", "calltree", "lines" } do
        assert.matches("inner%S* %(inlined%)", same:report(report))
        assert.not_matches("main %(inlined%)", same:report(report))
      end
    end
    assert.not_matches("inlined", p:group("file"):report())
  end)

  it("is known from perf's text", function()
    assert.matches(
      " %(inlined%)",
      assert(pk.load "spec/fixtures/perf/inlined.perf"):report "calltree"
    )
  end)
end)

describe("threads of one name", function()
  it("get a row each in timeline", function()
    local builder = pk.builder { metrics = { { name = "cost" } } }
    for tid = 1, 2 do
      builder:stack({ "f" }, tid, { time = tid * 1000, labels = { thread = "worker", tid = tid } })
    end
    local chart = assert(builder:finish()):report "timeline"
    assert.matches("worker · 2 +66%.7%%.*worker · 1 +33%.3%%", chart)
  end)
end)

describe("warnings", function()
  it("of a parser are not given about 0.0%", function()
    local builder = pk.builder {}
    builder:warn("tiny", 0.0004)
    builder:warn("small", 0.0006)
    assert.same({ "small" }, assert(builder:finish()).warnings)
  end)

  it("are given once by info", function()
    local printed, said = helper.profkit("info", "examples/profiles/shop.pstats", "--focus", "nil!")
    assert.equal(1, select(2, (printed .. said):gsub("matches no function", "")))
  end)
end)
