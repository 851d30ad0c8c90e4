local cjson = require "cjson"
local comparing = require "spec.support.comparing"
local helper = require "spec.support.helper"
local pk = require "profkit"

local by_name = helper.by_name
local run = comparing.run
local run_of_frames = comparing.run_of_frames

local function statuses(base, new, options)
  return by_name(assert(pk.diff(base, new, options)):rows(), "status")
end

before_each(function()
  math.randomseed(7)
end)

describe("diff", function()
  local base = run_of_frames {
    { 100, "main", "a" },
    { 50, "main", "b" },
    { 30, "main", "old" },
    { 7, "main" },
    { 10, "main", "x", "a" },
  }
  local new = run_of_frames {
    { 100, "main", "a" },
    { 45, "main", "b" },
    { 90, "main", "fresh" },
    { 7, "main" },
    { 30, "main", "x", "a" },
  }

  it("takes exact counters as exact, and puts the largest real change first", function()
    local d = assert(pk.diff(base, new))
    local order = {}
    for i, row in ipairs(d:rows()) do
      order[i] = row.name .. " " .. row.status
    end
    assert.same({ "fresh new", "old gone", "a slower", "b faster", "main same", "x same" }, order)
    local a = d:rows()[3]
    assert.same(
      { 110, 130, 20, 20, 20, { "main", "x", "a" } },
      { a.base, a.new, a.change, a.low, a.high, a.path }
    )
    assert.same(
      { 197, 272, 75 },
      { d:rows()[5].base_total, d:rows()[5].new_total, d:rows()[5].change_total }
    )
    assert.matches("noise between runs is unknown", d:report())
  end)

  it("allows for sampling error with one run a side", function()
    local SAMPLED = { name = "cpu", unit = "ms", kind = "sampled", period = 10 }
    local before = run_of_frames({ { 1000, "a" }, { 1000, "b" }, { 10, "rare" } }, SAMPLED)
    assert.same(
      { a = "same", b = "slower", rare = "same" },
      statuses(before, run_of_frames({ { 1100, "a" }, { 2000, "b" } }, SAMPLED))
    )
  end)

  it("tells a change from the noise between runs", function()
    local function runs(steady, noisy)
      local list = {}
      for i, offset in ipairs { -2, -1, 0, 1, 2 } do
        list[i] = run_of_frames(
          { { steady + offset, "steady" }, { noisy + 30 * offset, "noisy" } },
          { name = "t", unit = "ms" }
        )
      end
      return list
    end
    local d = assert(pk.diff(runs(100, 200), runs(110, 240)))
    assert.same({ steady = "slower", noisy = "same" }, by_name(d:rows(), "status"))
    assert.same(
      { "steady", 100, 10, 300 },
      { d:rows()[1].name, d:rows()[1].base, d:rows()[1].change, d.total.base }
    )
    assert.is_true(d:rows()[1].low > 0 and d:rows()[2].low < 0)
  end)

  it("compares shares on request, and converts units", function()
    assert.same(
      { main = "same", a = "same", b = "same", old = "same", x = "same" },
      statuses(base, base:scale(3), { normalize = true })
    )
    assert.same(
      { f = "same" },
      statuses(
        run_of_frames({ { 2, "f" } }, { name = "t", unit = "s" }),
        run_of_frames({ { 2000, "f" } }, { name = "t", unit = "ms" })
      )
    )
    assert.matches(
      "cannot compare",
      (select(2, pk.diff(base, run_of_frames({ { 1, "f" } }, { name = "other" }))))
    )
  end)

  it("matches functions across moved lines and build directories, but not namesakes", function()
    local function build(root, shift, extra)
      local function fn(name, file, line)
        return { name = name, file = root .. file, line = line + shift, module = root .. "app" }
      end
      return run_of_frames {
        { 1, fn("hash", "fs/util.c", 5) },
        { 20 + extra, fn("hash", "net/util.c", 5) },
        { 300, fn("<lambda>", "m.py", 10) },
        { 4000, fn("<lambda>", "m.py", 20) },
      }
    end
    local rows = assert(pk.diff(build("/ci/1/", 0, 0), build("/home/ci/2/", 10, 2))):rows()
    assert.same(
      { 4, "/home/ci/2/net/util.c", 2, "same" },
      { #rows, rows[1].file, rows[1].change, rows[2].status }
    )
  end)

  it("sees a rename, even of a caller and its callee together", function()
    local before = run_of_frames {
      { 100, "main", "outer" },
      { 200, "main", "outer", "inner" },
      { 50, "main", "left", "helper" },
      { 1, "main", "right" },
    }
    local after = run_of_frames {
      { 101, "main", "outer2" },
      { 198, "main", "outer2", "inner2" },
      { 50, "main", "right", "other" },
      { 1, "main", "left" },
    }
    local rows = by_name(assert(pk.diff(before, after)):rows())
    assert.same({ "renamed", "outer", "renamed", "inner", -2 }, {
      rows.outer2.status,
      rows.outer2.was,
      rows.inner2.status,
      rows.inner2.was,
      rows.inner2.change,
    })
    assert.same({ "gone", "new" }, { rows.helper.status, rows.other.status })
    assert.is_nil(rows.outer)
  end)

  it("runs from the command line, with filters on both sides", function()
    local dir <close> = helper.directory()
    local old = dir:file("old", "events: Ir\nfl=a/x.c\nfn=f\n1 10\nfl=a/y.c\nfn=g\n1 10\n")
    local changed = dir:file("new", "events: Ir\nfl=a/x.c\nfn=f\n1 15\nfl=a/y.c\nfn=g\n1 12\n")
    local report = cjson.decode(
      (
        helper.profkit(
          "diff",
          "--base",
          old,
          "--new",
          changed,
          "--base",
          old,
          "--group",
          "directory",
          "--as",
          "json"
        )
      )
    )
    assert.same(
      { 2, "a", 7, "slower" },
      { report.runs.base, report.rows[1].name, report.rows[1].change, report.rows[1].status }
    )
    assert.matches(
      "| slower | 10 | 15 | %+5 | %+25.0%% | f |",
      helper.profkit("diff", old, changed, "--as", "markdown")
    )
    assert.matches(
      "^status,base,new,change,low,high,",
      helper.profkit("diff", old, changed, "--as", "csv")
    )
    assert.matches(
      "is written as",
      (select(2, helper.profkit("diff", old, changed, "-o", "x.folded")))
    )
  end)
end)

describe("a comparison", function()
  it("shows a rise from a negative base as a rise", function()
    assert.matches(
      "+20 (+200.0%)",
      pk.diff(run_of_frames { { -10, "a" } }, run_of_frames { { 10, "a" } }):report(),
      1,
      true
    )
  end)

  it("does not pass a check when the filters left nothing on either side", function()
    local full = run_of_frames { { 10, "a" } }
    local empty = full:focus "misspelt"
    local given = { base = empty, new = empty, max_increase = 2 }
    assert.matches("nothing is left", helper.failure(pk.check, given))
    assert.is_true((pk.check { base = full, new = full, max_increase = "2%" }))
  end)

  it("passes the options of pictures on from the command line", function()
    local dir <close> = helper.directory()
    local old, new = dir:file("old", "main;a 1\n"), dir:file("new", "main;a 2\n")
    for _, name in ipairs { "d.svg", "d.html" } do
      assert.same(
        { "", "", 0 },
        { helper.profkit("diff", old, new, "-o", dir:file(name), "--title", "Mine") }
      )
      assert.matches("<title>Mine", helper.read(dir:file(name)))
    end
    local _, said, status = helper.profkit("diff", old, new, "--inverted")
    assert.equal(2, status)
    assert.matches("inverted is for a picture", said)
  end)
end)

describe("a function that calls from more lines than there are functions", function()
  it("has one path through all of them", function()
    local b = pk.builder()
    for line = 1, 50 do
      b:stack({ b:at(b:fn { name = "main" }, line), "leaf" }, 2)
    end
    local p = assert(b:finish())
    local row = pk.diff(p, p:scale(3)):rows()[1]
    assert.same({ { "main", "leaf" }, 200 }, { row.path, row.path_change })
  end)
end)

describe("a comparison's base", function()
  local function run_with(closure)
    local b = pk.builder()
    b:stack({ "main", b:fn(closure) }, 10)
    return assert(b:finish())
  end

  it("keeps its own parents and inlined marks when its lines have moved", function()
    local base = run_with { name = "cb", line = 7, inlined = true, parent = { name = "old_outer" } }
    local new = run_with { name = "cb", line = 9, parent = { name = "new_outer" } }
    local mean = assert(pk.diff(base, new)).base
    assert.same({ 9, true }, { mean:top(1)[1].line, mean:is_inlined(mean:top(1)[1]) })
    assert.equal("old_outer", mean:fold_closures():top(1)[1].name)
  end)
end)

describe("cost that moves from one caller to another", function()
  local base = assert(pk.parse "main;read;sum 90\nmain;write;sum 10")
  local new = assert(pk.parse "main;read;sum 10\nmain;write;sum 90")

  it("is shown first by diff, and passes a check", function()
    local row = pk.diff(base:scale(100), new:scale(100)):rows()[1]
    assert.same({ "write", "slower", 8000 }, { row.name, row.status, row.change_total })
    assert.is_true((pk.check { base = base, new = new, max_increase = 1 }))
  end)
end)

describe("a table with a limit", function()
  it("has the first of all the rows, with their whole paths", function()
    local before, after, stack = {}, {}, "main"
    for i = 1, 150 do
      stack = stack .. ";f" .. i
      before[stack], after[stack] = 10, 10 + math.random(-3, 3) + (i == 150 and 9 or 0)
    end
    local d = pk.diff(run(before), run(after))
    local shown = cjson.decode(d:report { limit = 9, as = "json" }).rows
    for i = 1, 9 do
      assert.same({ d:rows()[i].name, d:rows()[i].path }, { shown[i].name, shown[i].path })
    end
    assert.equal(151, #d:rows():where("=f150")[1].path)
  end)

  it("orders equal changes by name, wherever the limit cuts them", function()
    local before = { d = 5000, b = 5000, z = 5000, c = 5000, y = 5000, a = 5000, x = 5000 }
    local after = { d = 8000, b = 2000, z = 9000, c = 8000, y = 5000, a = 7000, x = 5000 }
    local d, expected = pk.diff(run(before), run(after)), "zbcdaxy"
    for limit = 1, #expected + 1 do
      local names = ""
      for _, row in ipairs(cjson.decode(d:report { limit = limit, as = "json" }).rows) do
        names = names .. row.name
      end
      assert.equal(expected:sub(1, limit), names)
    end
  end)

  it("shows the last six frames of a path", function()
    local function via(stack)
      return pk.diff(run { [stack] = 1000 }, run { [stack] = 9000 }):rows()[1].via
    end
    assert.equal("a → b → c → d → e → f", via "a;b;c;d;e;f")
    assert.equal("… → b → c → d → e → f → g", via "a;b;c;d;e;f;g")
  end)
end)
