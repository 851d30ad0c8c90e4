--- Runs each of examples/ as its comment says. Figures for the bundled profiles are those of
--- perf report, callgrind_annotate and Python's pstats.

local helper = require "spec.support.helper"
local json = require "dkjson"
local pk = require "profkit"

local function succeed(command)
  local output, said, status = helper.shell(command)
  assert.equal(0, status, said)
  assert.equal("", said)
  return output
end

local function lua(...)
  return succeed(table.concat({ helper.quote(helper.build .. "/lua"), ... }, " "))
end

local function top(...)
  local result = json.decode(succeed(helper.command("--as", "json", "--limit", "0", ...)))
  return helper.by_name(result.rows), result
end

describe("the example", function()
  for _, plugin in ipairs { "examples/timings_parser.lua", "examples/timings_scanner.lua" } do
    it(plugin .. " reads the log, and rejects a bad line", function()
      local rows, result = top("--plugin", plugin, "examples/timings.log")
      assert.same({ "timings", "us", 12000 }, { result.format, result.unit, result.total })
      assert.same({ 1800 + 5200 + 2200, "db/pool.py" }, { rows.query.self, rows.query.file })
      assert.same({ 150, 12000 - 5200 - 1100 }, { rows.checkout.self, rows.checkout.total })

      local dir <close> = helper.directory()
      local bad = dir:file("bad.log", "# request timings\na@a.py 1\n\nb@b.py soon\n")
      local _, said, status = helper.profkit("--plugin", plugin, bad)
      assert.equal(2, status)
      assert.matches("bad.log:4: expected a path and a time", said, 1, true)
    end)
  end

  it("self_profiling.lua gives each function the time until the next sample", function()
    local plugin, file =
      "examples/self_profiling/self_profiling.lua", "examples/self_profiling/page.json"
    local trace, expected = json.decode(helper.read(file)), {}
    for i = 1, #trace.samples - 1 do
      local stack = trace.stacks[(trace.samples[i].stackId or -1) + 1]
      local name = stack and trace.frames[stack.frameId + 1].name or "(no stack)"
      name = name == "" and "(anonymous)" or name
      expected[name] = (expected[name] or 0)
        + trace.samples[i + 1].timestamp
        - trace.samples[i].timestamp
    end
    local rows, result = top("--plugin", plugin, file, "--hide", "=(anonymous)")
    assert.same(
      { "self_profiling", "http://localhost/app.js", 1 },
      { result.format, rows.hash.file, rows.hash.line }
    )
    assert.near(expected.hash * 1e6, rows.hash.self, 100)
    assert.near(expected["(no stack)"] * 1e6, rows["(no stack)"].self, 100)

    local dir <close> = helper.directory()
    for text, message in pairs {
      ['{"stacks":[{"frameId":0}]}'] = "resources",
      ['{"resources":[],"frames":[{"name":"f"}],"stacks":[{"frameId":0,"parentId":0}],"samples":[{"stackId":0,"timestamp":1}]}'] = "its own ancestor",
    } do
      local _, said, status = helper.profkit("--plugin", plugin, dir:file("bad.json", text))
      assert.equal(2, status)
      assert.matches(message, said)
    end
  end)

  it("hide_below.lua charges cheap functions to their callers", function()
    local rows, result = top(
      "--plugin",
      "examples/hide_below.lua",
      "examples/profiles/calc.perf.gz",
      "--hide-below=10"
    )
    assert.equal(997995984, result.total)
    assert.is_nil(rows.malloc) -- 6.8%
    assert.same({ 136272544, 136272544 }, { rows._int_free.self, rows._int_free.total })
  end)

  it("pull_request.lua writes Markdown", function()
    local file = "examples/profiles/calc.callgrind"
    local text =
      succeed(helper.command("examples/pull_request.lua", file, "--as=markdown", "--rows=2"))
    assert.matches("### Hottest functions", text, 1, true)
    assert.matches("| 3,221,804 | 16.5% | 5,729,665 | 29.4% | lex_next |\n\n", text, 1, true)
    assert.matches("█[^\n]* /srv/app/calc/parse%.c |", text)
  end)

  it("teams.lua gives each team its cost", function()
    -- All but a few microseconds of zoll.py are under one function, whose cumtime is 8.869 ms.
    assert.matches("\n *~8%.87 ms +4%.5%%[^\n]*@shop/customs\n", lua "examples/teams.lua")
  end)

  it("path_query.lua splits the cost by route", function()
    local through, around = 0, 0
    local text = succeed "gzip -dc examples/profiles/calc.perf.gz"
    for period, frames in text:gmatch "(%d+) cpu%-clock: *(\n.-\n)\n" do
      local between = frames:match " hash%+(.*) worker%+"
      if between and between:find " sym_get%+" then
        through = through + period
      elseif between then
        around = around + period
      end
    end
    assert.is_true(through > 0 and around > 0)
    local shares = ("\t%.1f%%%%\n.*\t%.1f%%%%\n"):format(through / 9979959.84, around / 9979959.84)
    assert.matches(shares, lua "examples/path_query.lua")
  end)

  it("counters.lua propagates through the cycle, and exports the result", function()
    local dir <close> = helper.directory()
    lua("examples/counters.lua", helper.quote(dir:file "vm.callgrind"))
    local p = assert(pk.load(dir:file "vm.callgrind"))
    local rows, cycles = helper.by_name(p:functions()), p:cycles()
    assert.same({ 10 + 20, 1000 }, { rows["Main>>run"].self, rows["Main>>run"].total })
    local scanning = 200 + 30 + 40 * 3 / 4
    assert.same(
      { scanning, true },
      { rows["Scanner>>next"].total, rows["Scanner>>next"].estimated }
    )
    assert.same(
      { 1, 2, 300 + 400 + scanning * 3 / 4 },
      { #cycles, cycles[1].size, cycles[1].total }
    )
  end)

  it("github-actions.yml fails the slower program, and says why", function()
    local dir <close> = helper.directory()
    local step = helper.read("examples/github-actions.yml"):match "name: Compare\n +run: ([^\n]*)"
    local bench = "local function work() end for _ = 1, %d do work() end"
    dir:file("base/bench", bench:format(100))
    dir:file("new/bench", bench:format(200))
    local script = 'PATH="$(realpath %s):$PATH"; cd %s/new && %s --metric calls'
    local output, said, status =
      helper.shell(script:format(helper.quote(helper.build), dir.path, step))
    assert.equal(1, status, said)
    assert.matches("failed: work is called more often", output)
  end)
end)
