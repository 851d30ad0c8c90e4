local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"
local simulate = require "spec.support.simulation"
local statistics = require "profkit.compare.statistics"

local by_name = helper.by_name
local TIMED = { name = "time", unit = "ms" }

--- A run from costs by folded stack, each multiplied by `speed`. Without a metric they are exact.
local function run(stacks, metric, speed)
  local b, lines = pk.builder { metrics = { metric or { name = "Ir" } } }, {}
  for line in pairs(stacks) do
    table.insert(lines, line)
  end
  table.sort(lines)
  for _, line in ipairs(lines) do
    local frames = {}
    for frame in line:gmatch "[^;]+" do
      table.insert(frames, frame)
    end
    b:stack(frames, stacks[line] * (speed and speed() or 1))
  end
  return (assert(b:finish()))
end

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

--- The verdict at 2%, and who is blamed for what.
local function judged(base, new, options)
  options = options or {}
  options.base, options.new, options.max_increase = base, new, options.max_increase or 2
  local outcome = select(4, pk.check(options))
  local words = { outcome.verdict }
  for _, reason in ipairs(outcome.reasons) do
    table.insert(words, reason.kind .. (reason.name and " " .. reason.name or ""))
  end
  return table.concat(words, ", "), outcome
end

before_each(function()
  math.randomseed(7)
end)

describe("the statistics", function()
  it("have the critical values of the printed tables, or a little more", function()
    for _, case in ipairs { { 63.657, 1 }, { 4.604, 4 }, { 3.169, 10 }, { 2.576, math.huge } } do
      local ratio = statistics.critical(0.01, case[2]) / case[1]
      assert.is_true(ratio >= 1 and ratio < 1.1)
    end
  end)

  it("have the medians of chi-squared", function()
    for freedom, median in pairs { [2] = 1.386, [4] = 3.357, [10] = 9.342 } do
      assert.near(median / freedom, statistics.median_variance(freedom), 0.01)
    end
  end)

  it("give the total Student's interval for the logarithms", function()
    -- The logarithms are 0, 0.1, 0.2 and 1, 1.1, 1.2: s is 0.1, with 4 degrees of freedom.
    local sides = { {}, {} }
    for i = 0, 5 do
      table.insert(sides[i // 3 + 1], run({ f = 1000 * math.exp(i // 3 + i % 3 / 10) }, TIMED))
    end
    local total = pk.diff(sides[1], sides[2]).total
    local margin = 4.604 * 0.1 * math.sqrt(2 / 3)
    assert.near(1 - margin, math.log(1 + total.low / total.base), 0.01)
    assert.near(1 + margin, math.log(1 + total.high / total.base), 0.01)
  end)

  it("give one run a side Poisson's interval", function()
    -- The root of a count has the variance 1/4, so two roots differ at 1% by 2.576 * sqrt(1/2).
    local SAMPLED = { name = "n", kind = "sampled", period = 1 }
    local total = pk.diff(run({ f = 400 }, SAMPLED), run({ f = 900 }, SAMPLED)).total
    assert.near(30 - 2.576 * math.sqrt(0.5), math.sqrt(400 + total.low), 0.04)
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

describe("names that differ between builds", function()
  local function changed(before, after)
    local list = {}
    for _, row in ipairs(pk.diff(run(before), run(after)):rows()) do
      list[#list + 1] = row.status ~= "same"
          and ("%s %s %+d"):format(row.name, row.status, row.change)
        or nil
    end
    return list
  end

  it("match when a comment has moved py-spy's lines", function()
    local before =
      { ["<module> (w.py:9);hot (w.py:3)"] = 700, ["<module> (w.py:9);hot (w.py:4)"] = 300 }
    local after =
      { ["<module> (w.py:10);hot (w.py:4)"] = 700, ["<module> (w.py:10);hot (w.py:5)"] = 300 }
    assert.equal("passed", (judged(run(before), run(after))))
    assert.same({}, changed(before, after))
    after["<module> (w.py:10);hot (w.py:5);hot (w.py:4)"] = 50
    assert.same({ "hot (w.py) slower +50" }, changed(before, after))
    assert.equal(1050, by_name(pk.diff(run(before), run(after)):rows(), "new_total")["hot (w.py)"])
  end)

  it("match without addresses, counters and tiers, and are shown as they are", function()
    for old, new in pairs {
      ["App$$Lambda$14/0x0000000800c03000.run"] = "App$$Lambda$17/0x00007f3a1c001a00.run",
      ["App$$Lambda.0x00007f01.apply_[j]"] = "App$$Lambda.0x00007fa2.apply_[i]",
      ["App.lambda$main$0"] = "App.lambda$main$1",
      ["main.run.func1"] = "main.run.func2",
      ["JS:~f /a/app.js:1:2"] = "JS:*f /b/app.js:3:2",
      ["@0x55821bb0f2c0"] = "@0x55fd1512f2c0",
      ["thread (4040): worker"] = "thread (77): worker",
    } do
      assert.same({ new .. " slower +90" }, changed({ [old] = 10 }, { [new] = 100 }))
    end
  end)

  it("pair anonymous functions by their callers", function()
    assert.same(
      { "<lambda> (a.py:9) slower +5" },
      changed(
        { ["sort;<lambda> (a.py:1)"] = 10, ["map;<lambda> (a.py:9)"] = 500 },
        { ["sort;<lambda> (a.py:9)"] = 15, ["map;<lambda> (a.py:1)"] = 500 }
      )
    )
  end)

  it("pair anonymous functions of one caller by cost, if their order does not fit", function()
    assert.same(
      {},
      changed(
        { ["f;<lambda> (a.py:1)"] = 10, ["f;<lambda> (a.py:5)"] = 500 },
        { ["f;<lambda> (a.py:2)"] = 500, ["f;<lambda> (a.py:8)"] = 10 }
      )
    )
  end)
end)

describe("the commands", function()
  local function counted(dir, name, queries, more)
    local text =
      "events: Ir\nfn=main\n1 100\ncfn=query\ncalls=%d 1\n1 50\ncfn=len\ncalls=90000 1\n1 10\n%sfn=query\n1 50\nfn=len\n1 10\n"
    return dir:file(name, text:format(queries, more or ""))
  end

  it("show call counts, and gate them", function()
    local dir <close> = helper.directory()
    local old = counted(dir, "old", 400, "cfn=flush\ncalls=3 1\n1 0\nfn=flush\n1 0\n")
    local new = counted(dir, "new", 800)
    local table = helper.profkit("diff", old, new)
    assert.matches("\ngone [^\n]* 3 → 0  flush\nsame [^\n]* 400 → 800  query\n", table)
    assert.matches("^passed", (helper.profkit("check", old, new, "--max-increase", "5")))
    local said, _, status =
      helper.profkit("check", old, new, "--max-increase", "5", "--metric", "calls")
    assert.same(
      { "failed: query is called more often: 400 → 800, +100.0% (5% is allowed)\n", 1 },
      { said, status }
    )
    local folded = dir:file("folded", "a;b 1\n")
    assert.matches(
      "has no call counts",
      (select(2, helper.profkit("diff", folded, folded, "--metric", "calls")))
    )
  end)

  it("give each verdict its status, in every form", function()
    local dir <close> = helper.directory()
    local old = dir:file("old", "main;f 400\n")
    local function check(count, ...)
      local new = dir:file("new", ("main;f %d\n"):format(count))
      local said, _, status = helper.profkit("check", old, new, "--max-increase", "2", ...)
      return status .. " " .. said
    end
    assert.matches(
      "^0 passed\nsamples: 400 → 404, %+4 .*would catch is about %d+ %(2%d%.%d%%%)",
      check(404)
    )
    assert.matches("^0 inconclusive: f may be slower.*about %d+ runs a side", check(440))
    assert.matches("^1 inconclusive", check(440, "--inconclusive", "fail"))
    assert.matches(
      "^1 ### Performance check: failed\n\n%- f is slower",
      check(800, "--as", "markdown")
    )
    local outcome = cjson.decode(check(800, "--as", "json"):sub(3))
    assert.same(
      { "failed", false, "f", 400 },
      { outcome.verdict, outcome.passed, outcome.reasons[1].name, outcome.total.change }
    )
    assert.equal("2 ", check(400, "--inconclusive", "maybe"))
  end)

  it("do not pass a run that is cut off", function()
    local whole, cut = pk.parse "main;f 400\nmain;g 400\n", pk.parse "main;f 400\nmain;"
    assert.equal("failed, cut off", (judged(whole, cut)))
    assert.is_false((pk.check { new = cut, budgets = { "<=1000" } }))
    assert.equal(
      "inconclusive, cut off",
      (judged(whole, whole:with_warning "x: the file may be cut off"))
    )
  end)

  it("say that idle time counts wherever a share is limited", function()
    local p = run { ["(idle)"] = 500, f = 360, g = 140 }
    local function notes(options)
      options.new = p
      return table.concat(select(4, pk.check(options)).notes)
    end
    assert.matches("(idle) is 50.0% of the total", notes { budgets = { "=f<=50%" } }, 1, true)
    assert.matches("(idle) is 50.0% of the total", notes { base = p, max_increase = 2 }, 1, true)
    assert.equal("", notes { budgets = { "=f<=400" } })
  end)

  it("sort by every heading", function()
    local SAMPLED = { name = "n", kind = "sampled", period = 1 }
    local d = pk.diff(
      run({ ["a;b"] = 10000, ["a;c"] = 10, a = 50 }, SAMPLED),
      run({ ["a;b"] = 9000, ["a;c"] = 300, a = 50 }, SAMPLED)
    )
    -- stylua: ignore
    for heading, first in pairs {
      status = "b", base = "b", new = "b", change = "c", noise = "b", ["of base"] = "c",
      inclusive = "c", ["function"] = "a", calls = "b",
    } do
      assert.equal(first, cjson.decode(d:report { sort = heading, as = "json" }).rows[1].name, heading)
    end
  end)

  it("filter the sides apart, with one file for both", function()
    local dir <close> = helper.directory()
    local file = dir:file("p", "early;f 100\nlate;f 300\nlate;g 7\n")
    local report = cjson.decode(
      (
        helper.profkit(
          "diff",
          file,
          "--base-focus",
          "early",
          "--new-focus",
          "late",
          "--from",
          "f",
          "--as",
          "json"
        )
      )
    )
    assert.same({ 100, 300, 1 }, { report.base, report.new, #report.rows })
    local said = helper.profkit(
      "check",
      file,
      "--base-focus",
      "early",
      "--new-focus",
      "late",
      "--max-increase",
      "2"
    )
    assert.matches("^failed: f is slower", said)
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
end)
