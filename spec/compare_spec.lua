local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"
local statistics = require "profkit.compare.statistics"

local by_name = helper.by_name

--- A run in which each entry is { cost, frames... }; a frame is a name or a function's record.
local function run(entries, metric)
  local b = pk.builder { metrics = { metric or { name = "Ir" } } }
  for _, entry in ipairs(entries) do
    local frames = {}
    for i = 2, #entry do
      frames[i - 1] = type(entry[i]) == "table" and b:fn(entry[i]) or entry[i]
    end
    b:stack(frames, entry[1])
  end
  return assert(b:finish())
end

local function statuses(base, new, options)
  return by_name(assert(pk.diff(base, new, options)):rows(), "status")
end

describe("rounding", function()
  it("is not noise between runs", function()
    local a, b = run { { 0.1 + 0.2, "f" } }, run { { 0.3, "f" } }
    local row = pk.diff({ a, b }, { b, a }):rows()[1]
    assert.same({ 0, 0, 0 }, { row.change, row.low, row.high })
  end)
end)

describe("Student's t", function()
  it("agrees with the printed tables", function()
    for _, case in ipairs {
      { 12.706, 1, 0.05 },
      { 9.925, 2, 0.01 },
      { 2.571, 5, 0.05 },
      { 5.041, 8, 0.001 },
      { 2.042, 30, 0.05 },
    } do
      assert.near(case[3], statistics.tail(case[1], case[2]), case[3] / 500)
    end
  end)
end)

describe("diff", function()
  local base = run {
    { 100, "main", "a" },
    { 50, "main", "b" },
    { 30, "main", "old" },
    { 7, "main" },
    { 10, "main", "x", "a" },
  }
  local new = run {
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
    local before = run({ { 1000, "a" }, { 1000, "b" }, { 10, "rare" } }, SAMPLED)
    assert.same(
      { a = "same", b = "slower", rare = "same" },
      statuses(before, run({ { 1100, "a" }, { 2000, "b" } }, SAMPLED))
    )
  end)

  it("tells a change from the noise between runs", function()
    local function runs(steady, noisy)
      local list = {}
      for i, offset in ipairs { -2, -1, 0, 1, 2 } do
        list[i] = run(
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
        run({ { 2, "f" } }, { name = "t", unit = "s" }),
        run({ { 2000, "f" } }, { name = "t", unit = "ms" })
      )
    )
    assert.matches(
      "cannot compare",
      (select(2, pk.diff(base, run({ { 1, "f" } }, { name = "other" }))))
    )
  end)

  it("matches functions across moved lines and build directories, but not namesakes", function()
    local function build(root, shift, extra)
      local function fn(name, file, line)
        return { name = name, file = root .. file, line = line + shift, module = root .. "app" }
      end
      return run {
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
    local before = run {
      { 100, "main", "outer" },
      { 200, "main", "outer", "inner" },
      { 50, "main", "left", "helper" },
      { 1, "main", "right" },
    }
    local after = run {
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
      pk.diff(run { { -10, "a" } }, run { { 10, "a" } }):report(),
      1,
      true
    )
  end)

  it("does not pass a check when the filters left nothing on either side", function()
    local full = run { { 10, "a" } }
    local empty = full:focus "misspelt"
    local given = { base = empty, new = empty, max_increase = 2 }
    assert.matches("nothing is left", helper.failure(pk.check, given))
    assert.is_true((pk.check { base = full, new = empty, max_increase = "2%" }))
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

describe("matching across builds", function()
  local function changes(base, new)
    local list = {}
    for _, row in ipairs(assert(pk.diff(base, new)):rows()) do
      list[#list + 1] = row.status ~= "same" and ("%s %+d"):format(row.status, row.change) or nil
    end
    return list
  end

  local function build(root, cost)
    return run {
      { cost, { name = "f", file = root .. "/x.c" } },
      { 500, { name = "f", file = root .. "/lib/x.c" } },
      { cost, { name = "g", file = root .. "/src/y.c" } },
    }
  end

  it("finds a file at the top of a build directory that has another name", function()
    assert.same({ "slower +90", "slower +90" }, changes(build("/old", 10), build("/new", 100)))
  end)

  it("finds the files and directories that functions were grouped by", function()
    local old, new = build("/old/app", 10), build("/ci/7/app", 100)
    for _, by in ipairs { "file", "directory" } do
      assert.same({ "slower +90", "slower +90" }, changes(old:group(by), new:group(by)))
    end
  end)

  it("finds a lambda that another has pushed down its file", function()
    local function lambda(cost, line)
      return { cost, { name = "<lambda>", file = "a.py", line = line } }
    end
    local old = run { lambda(10, 1), lambda(500, 5) }
    local new = run { lambda(10, 1), lambda(3, 3), lambda(500, 7) }
    assert.same({ "new +3" }, changes(old, new))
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

describe("two ranges of one profile", function()
  it("have no renames", function()
    local b = pk.builder()
    b:stack({ "main", "load" }, 100, { time = 0 })
    b:stack({ "main", "draw" }, 100, { time = 2e9 })
    local p = assert(b:finish())
    local rows = pk.diff(p:between "..1s", p:between "1s.."):rows()
    assert.same({ load = "gone", draw = "new", main = "same" }, helper.by_name(rows, "status"))
  end)
end)
