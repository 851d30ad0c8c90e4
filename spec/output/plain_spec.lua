local helper = require "spec.support.helper"
local pk = require "profkit"
local terminal = require "spec.support.terminal"

local HERE = select(3, pk.system.inspect ".")

--- Gives `fill` a builder with these metrics.
local function built(metrics, fill)
  local list = {}
  for i, name in ipairs(metrics) do
    list[i] = { name = name, unit = "count" }
  end
  local builder = pk.builder { metrics = list }
  fill(builder)
  return assert(builder:finish())
end

local function flat(...)
  local functions = { ... }
  return built({ "cost" }, function(builder)
    for _, fn in ipairs(functions) do
      builder:stack({ builder:fn(fn) }, 5)
    end
  end)
end

describe("a table for people", function()
  it("shortens names to their methods, and keeps overloads apart", function()
    local p = flat(
      { name = "org.h2.value.Value.compareToNotNullable(Value, CastDataProvider, CompareMode)" },
      { name = "org.h2.value.Value.compareTo(Value, Session, CastDataProvider, CompareMode)" },
      { name = "org.h2.value.Value.compareTo(Value, Database, CastDataProvider, CompareMode)" }
    )
    for _, report in ipairs { p:report("top", { width = 70 }), p:report "summary" } do
      assert.matches("Value.compareToNotNullable\n", report, 1, true)
      assert.matches("compareTo‹Session›", report, 1, true)
      assert.matches("compareTo‹Database›", report, 1, true)
    end
  end)

  it("drops a where that only repeats the name", function()
    for place, fn in pairs {
      [false] = { name = "org.h2.Value$1.get()", file = "org/h2/Value.java" },
      ["parse.c"] = { name = "parse", file = "parse.c" },
      ["Value.java:7"] = { name = "Value.get()", file = "Value.java", line = 7 },
    } do
      assert.equal(place, flat(fn):report():match "where\n.*  (%S+)\n" or false)
    end
    assert.not_matches("where", flat({ name = "f", file = "a.c" }):group("file"):report())
  end)

  it("gives paths from the current directory, and data keeps them whole", function()
    local p = flat(
      { name = "f", file = HERE .. "/src/a.c" },
      { name = "g", file = HERE .. "x/b.c" }
    )
    assert.matches("  src/a.c\n", p:report(), 1, true)
    assert.matches(HERE .. "x/b.c", p:report(), 1, true)
    assert.matches(HERE .. "/src/a.c", p:report("top", { as = "csv" }), 1, true)
  end)

  it("fits metrics side by side", function()
    local metrics = { "alloc_objects", "alloc_space", "inuse_objects" }
    local p = built(metrics, function(builder)
      builder:stack({ "encoding/json.(*decodeState).literalStore" }, { 1234567, 2345678, 3456789 })
    end)
    local report = p:report("top", { metrics = metrics, width = 100 })
    helper.assert_fits(report, 100)
    assert.matches("alloc_objects +alloc_space +inuse_objects\n +self.*literalStore", report)
    report = p:report("top", { metrics = metrics, width = 60 })
    helper.assert_fits(report:match "\n\n(.*)", 60)
    assert.matches("No room for: inuse_objects self, inuse_objects total", report)
  end)

  it("leaves out rows that cost nothing, and data keeps them", function()
    local p = built({ "cpu", "waits" }, function(builder)
      builder:stack({ "main", "work" }, { 5, 0 })
      builder:stack({ "idler", "work" }, { 0, 5 })
    end)
    assert.not_matches("idler", p:report "top" .. p:report "summary")
    assert.not_matches("idler", p:report("callers", { of = "work" }))
    assert.matches("idler", p:report("top", { as = "csv" }))
    assert.matches("idler", p:report("top", { metrics = { "cpu", "waits" } }))
  end)

  it("says where the namesakes in a comparison are", function()
    local p = flat(
      { name = "f", file = "a.c" },
      { name = "f", file = "b.c" },
      { name = "g", file = "c.c" }
    )
    local report = tostring(pk.diff(p, p:scale(2)))
    assert.matches("f +a%.c\n", report)
    assert.matches("f +b%.c\n", report)
    assert.not_matches("c%.c", report)
  end)
end)

describe("simplify", function()
  it("drops the parameters of a Java method that has a short package, or none", function()
    assert.equal("Load.report", pk.names.simplify "Load.report(Connection, int)")
    assert.equal("Load$1.run", pk.names.simplify "app.Load$1.run(byte[])")
  end)
end)

describe("metrics", function()
  local p = built({ "alloc", "alloc_space", "inuse_space" }, function(builder)
    builder:stack({ "f" }, { 1, 2, 3 })
  end)

  it("are named in the heading", function()
    assert.matches("\nother metrics (--metric): alloc_space, inuse_space\n", p:report(), 1, true)
    assert.not_matches("other metrics", flat({ name = "f" }):report())
  end)

  it("go by any part of their name that is unique", function()
    assert.same({ 1, 3 }, { p:use("alloc").total, p:use("Inuse").total })
    assert.equal(3, p:functions({ metrics = { "inuse" } })[1].metrics.inuse_space.self)
    assert.matches("could be: alloc_space, inuse_space", helper.failure(p.use, p, "space"))
    local file = "examples/profiles/runs/old-1.pb.gz"
    assert.matches("%)  samples: ", helper.profkit(file, "--metric", "samp"))
  end)
end)

describe("a regular expression that matches nothing", function()
  it("is answered with what to type, which matches", function()
    local p = helper.stacks { ["a;b;x-1"] = 1 }
    for typed, mended in pairs {
      ["name~a|b"] = "name~a || name~b",
      ["a|b"] = "a || b",
      ["name~^(a|b)$ && a"] = "name~^a$ && a || name~^b$ && a",
      ["name~^x-\\d"] = "name~^x%-%d",
      ["name~^x-[0-9]"] = "name~^x%-[0-9]",
    } do
      assert.equal(mended, p:focus(typed).warnings[1]:match "type '(.*)'$")
      assert.equal(1, p:focus(mended).total)
    end
    assert.not_matches("type", p:focus("z-1").warnings[1])
  end)

  it("is answered for a label too", function()
    local p = built({ "cost" }, function(builder)
      builder:stack({ "f" }, 1, { labels = { thread = "pool-1" } })
    end)
    assert.matches(
      "type 'thread~pool%-1'",
      table.concat(p:where_label("thread~pool-1").warnings),
      1,
      true
    )
  end)
end)

describe("warnings", function()
  it("are not repeated, nor given about 0.0%", function()
    local p = flat({ name = "f" }):with_warning("tiny", 0.0004):with_warning("small", 0.0006)
    assert.same({ "small" }, p:with_warning("small").warnings)
  end)
end)

describe("the lines of calls", function()
  local p = built({ "cost" }, function(builder)
    local main = builder:fn { name = "main", file = "m.c", line = 1 }
    local work = builder:fn { name = "work", file = "w.c", line = 2 }
    builder:stack({ builder:at(main, 10), work }, 1, { line = 5 })
    builder:stack({ builder:at(main, 20), work }, 3, { line = 5 })
  end)

  it("are shown by callers, the costliest of them", function()
    assert.matches("called at\n.*m%.c:20 %(%+1%)\n", p:report("callers", { of = "work" }))
  end)

  it("are all that callers loads", function()
    local text, needs = p:report "callgrind", pk.reports.callers.needs
    local loaded = assert(pk.parse(text, { needs = needs }))
    assert.same({ false, true }, { loaded:has_lines() })
    assert.matches("called at\n.*m%.c:20 %(%+1%)\n", loaded:report("callers", { of = "work" }))
  end)

  it("are where quickfix goes, as are those of functions and of costs", function()
    local function quickfix(report, of)
      return p:report(report, { as = "quickfix", of = of })
    end
    assert.matches("^m%.c:20: main: [^\n]*of work\n$", quickfix("callers", "work"))
    assert.matches("^w%.c:5: work: self 4 %(100%.0%%%)", quickfix "lines")
    assert.equal(
      "w.c:2: work: self 4 (100.0%), total 4 (100.0%)\nm.c:1: main: self 0 (0.0%), total 4 (100.0%)\n",
      quickfix "top"
    )
    p = flat { name = "f" }
    assert.matches("a file and a line", helper.failure(quickfix, "top"))
  end)
end)

describe("the pager", function()
  it("holds long output at its start, and leaves short output alone", function()
    local tty <close> = terminal(100, 30)
    tty:type "unset PAGER PROFKIT_PAGER LESS; ./profkit examples/profiles/shop.pstats --limit 0"
    tty:expect("shop%.pstats %(pstats", "\n:\n*$")
    tty:press("q"):expect_shell()
    tty:type "clear; ./profkit examples/profiles/shop.pstats --limit 2 --focus nothing"
    tty:expect_shell "No functions.*warning: 'nothing' matches no"
  end)

  it("is the user's own, and loses nothing if it is missing", function()
    local tty <close> = terminal(100, 30)
    local command = "clear; PROFKIT_PAGER=%s ./profkit examples/profiles/shop.pstats --limit 2"
    tty:type(command:format "'tr a-z A-Z'"):expect_shell "FUNCTIONS SHOWN"
    tty:type(command:format "./missing"):expect_shell "functions shown"
  end)
end)
