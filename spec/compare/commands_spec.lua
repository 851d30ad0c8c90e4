local cjson = require "cjson"
local comparing = require "spec.support.comparing"
local helper = require "spec.support.helper"
local pk = require "profkit"

local judged = comparing.judged
local run = comparing.run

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
      "^0 passed\nsamples: 400 → 404, %+4 .*would catch is about %d+ %(4%d%.%d%%%)",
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
    local builder = pk.builder { metrics = whole.metrics }
    builder:stack({ "main", "f" }, 400)
    builder:stack({ "main", "g" }, 400)
    builder:cut("it ends oddly", "maybe")
    assert.equal("inconclusive, cut off", (judged(whole, (builder:finish()))))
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
