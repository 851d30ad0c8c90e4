local cjson = require "cjson"
local comparing = require "spec.support.comparing"
local helper = require "spec.support.helper"
local pk = require "profkit"
local simulated = require "spec.support.simulated_versions"

local run = comparing.run

local function versions(count, make)
  local list = {}
  for place = 1, count do
    list[place] = make(place)
  end
  return list
end

local function found(list, options)
  local lines = {}
  for i, row in ipairs(assert(pk.trend(list, options))) do
    lines[i] = ("%s %s %s %s %+.0f"):format(row.kind, row.version, row.name, row.status, row.change)
  end
  return lines
end

--- Three timed runs: 1% faster than the costs, as they are, and 1% slower.
local function timed(stacks)
  return versions(3, function(i)
    return run(stacks, comparing.TIMED, function()
      return 0.98 + i / 100
    end)
  end)
end

describe("pk.trend", function()
  it("finds a rise and its undoing, and blames the deepest function once", function()
    local list = versions(12, function(v)
      return timed { ["main;a;f"] = (v == 5 or v == 6) and 300 or 100, ["main;g"] = 900 }
    end)
    assert.same({
      "step 5 f slower +200",
      "step 7 f faster -200",
      "step 5 (total) slower +200",
      "step 7 (total) faster -200",
    }, found(list))
    assert.same({}, found(list, { min_change = 25 }))
  end)

  it("tells a drift from a step, with noise and without, also in one function", function()
    local function stacks(v)
      return { ["main;f"] = 100 + 2 * v, ["main;g"] = v < 8 and 900 or 1200 }
    end
    local exact = found(versions(20, function(v)
      return run(stacks(v))
    end))
    assert.same({ "step 8 g slower +300", "drift 20 f slower +38" }, { exact[1], exact[2] })
    local noisy = found(versions(20, function(v)
      return timed(stacks(v))
    end))
    assert.same({ "step 8 g slower +300", "drift 20 f slower +38" }, { noisy[1], noisy[2] })
    local both = found(versions(20, function(v)
      return timed { f = 500 + 5 * v + (v > 10 and 200 or 0), g = 500 }
    end))
    table.sort(both)
    assert.matches("^drift 10 f slower %+45", both[2])
    assert.matches("^drift 20 f slower %+45", both[4])
    assert.matches("^step 11 f slower", both[6])
  end)

  it("blames a caller for many small callees, and nobody for a rename or inlining", function()
    assert.same(
      { "step 3 loop slower +100", "step 3 (total) slower +100" },
      found(versions(4, function(v)
        local stacks = { ["main;rest"] = 5000 }
        for i = 1, 20 do
          stacks["main;loop;f" .. i] = v < 3 and 10 or 15
        end
        return run(stacks)
      end))
    )
    assert.same(
      {},
      found {
        run { ["main;old"] = 500, ["main;a"] = 100, ["main;a;b"] = 200 },
        run { ["main;new"] = 500, ["main;a"] = 100, ["main;a;b"] = 200 },
        run { ["main;new"] = 500, ["main;a"] = 300 },
      }
    )
  end)

  it("follows namesakes whose lines move, and a function that was too small to keep", function()
    local rows = assert(pk.trend(versions(5, function(v)
      return comparing.run_of_frames {
        { 10000, "main", { name = "f", file = "a.c", line = 10 + v } },
        { v < 4 and 3 or 903, "main", { name = "f", file = "a.c", line = 50 + v } },
      }
    end)))
    assert.same(
      { 2, 55, "slower", "main" },
      { #rows, rows[1].line, rows[1].status, rows[1].caller }
    )
    assert.same({ 3, 3, 3, 903, 903 }, rows[1].costs)
  end)

  it("converts units, sets an outlier aside, and can compare shares", function()
    local list = versions(3, function()
      return timed { f = 100, g = 900 }
    end)
    list[2][1] = run({ f = 500, g = 4500 }, comparing.TIMED)
    list[3][2] = run({ f = 1e5, g = 9e5 }, { name = "time", unit = "us" })
    assert.same({}, found(list))
    assert.matches("outlier: run 1 of 2", pk.trend(list).notes[1])
    assert.same({}, found({ run { f = 1, g = 9 }, run { f = 2, g = 18 } }, { normalize = true }))
  end)

  it("is no blunter where one version has a second run", function()
    local list = versions(8, function(v)
      return run({ f = v < 5 and 300 or 900 }, { name = "samples", kind = "sampled", period = 1 })
    end)
    list[2] = { list[2], list[2] }
    assert.equal("step 5 f slower +600", found(list)[1])
  end)

  it("refuses too few versions, and runs that measured nothing or are cut off", function()
    local p = run { f = 1 }
    assert.matches("two or more versions", select(2, pk.trend { p }))
    assert.matches("version 2 measured nothing", select(2, pk.trend { p, run { f = 0 } }))
    assert.matches("nothing is left of version 2", select(2, pk.trend { p, p:ignore "f" }))
    local b = pk.builder { metrics = { { name = "Ir" } } }
    b:stack({ "f" }, 1)
    b:cut "it is cut off"
    assert.matches("cut off; a run that stops short", select(2, pk.trend { p, (b:finish()) }))
  end)

  it("puts a doubling at its version in simulated runs, with few false alarms", function()
    local rates = simulated.rates { trials = 20, runs = 3, growth = 1 }
    assert.is_true(rates.found >= 0.9 and rates.false_alarm <= 0.05, cjson.encode(rates))
  end)
end)

describe("a directory of runs", function()
  local NAME = "<img src=x>|f"

  --- Directories v1 to v4 of three runs each. One function triples in v3.
  local function history(dir)
    return versions(4, function(v)
      assert(os.execute("mkdir " .. helper.quote(dir.path .. "/v" .. v)))
      dir:file(("v%d/.hidden"):format(v), "not a profile")
      for i, name in ipairs { "run-1", "run-2", "run-10" } do
        local costs = ("main;%s %d\nmain;g %d\n"):format(NAME, (v < 3 and 200 or 600) + i, 800 + i)
        dir:file(("v%d/%s"):format(v, name), costs)
      end
      return dir.path .. "/v" .. v
    end)
  end

  it("is a version of a trend, in every form", function()
    local dir <close> = helper.directory()
    local v = history(dir)
    local function trend(...)
      return (helper.profkit("trend", v[1], v[2], v[3], v[4], ...))
    end
    assert.matches(
      "\nv3 +slower +202 +602 +%+400 +%+39.8%% +▁▁██ +<img src=x>|f +main\n",
      trend()
    )
    local row = cjson.decode(trend("--as", "json")).rows[1]
    assert.same({ v[3], 3, NAME, 400 }, { row.version, row.place, row.name, row.change })
    assert.matches("^version,status,base,new,change,share,name,", trend("--as", "csv"))
    assert.matches("No changes", trend("--ignore", "img"))
    for _, name in ipairs { "trend.md", "trend.html" } do
      trend("-o", dir.path .. "/" .. name)
      local written = helper.read(dir.path .. "/" .. name)
      assert.matches("v3", written)
      assert.is_nil(written:find "[^\\]<img" or written:find(dir.path, 1, true))
    end
    assert.equal(2, select(3, helper.profkit("trend", v[1], v[2], "-o", dir.path .. "/x.svg")))
  end)

  it("is a side of diff and check, and is merged", function()
    local dir <close> = helper.directory()
    local v = history(dir)
    assert.matches("base: 3 runs, run%-1 and 2 more", (helper.profkit("diff", v[1], v[3])))
    assert.equal(0, select(3, helper.profkit("check", v[1], v[2], "--max-increase", "2")))
    assert.equal(1, select(3, helper.profkit("check", v[1], v[3], "--max-increase", "2")))
    assert.equal(3012, cjson.decode((helper.profkit("top", v[1], "--as", "json"))).total)
    assert.equal(3012, assert(pk.merge { v[1] }).total)
    assert.matches("this one has none", select(2, pk.merge { dir.path }))
  end)

  it("gives each run, filtered and in order, to a report that asks", function()
    local dir <close> = helper.directory()
    local v = history(dir)
    local script = dir:file(
      "totals.lua",
      [[return { each_run = true, run = function(runs, _, out)
        for run in runs do out:write(run.source, "=", run.total, " ") end
      end }]]
    )
    local expected = "run-1=801 run-2=802 run-10=803 "
    assert.equal(expected, (helper.profkit(script, v[1], "--focus", "=g")))
    local runs, report = pk.runs(v[1]):focus "=g", dofile(script)
    assert.equal(expected, runs:report(report))
    assert.equal("run-1=1002 ", pk.load(v[1] .. "/run-1"):report(report))
    assert.equal(2406, runs:rows("top")[1].self)
    assert.matches("both an input", select(2, runs:write(v[1] .. "/run-1", { report = report })))
  end)
end)

describe("diff", function()
  local function statuses(base, new)
    return helper.by_name(assert(pk.diff(base, new)):rows(), "status")
  end

  it("marks a Lua function whose change lies in the C functions that it calls", function()
    local function lua_run(cost)
      local rep, pcall = { name = "string.rep", module = "[C]" }, { name = "pcall", module = "[C]" }
      return comparing.run_of_frames {
        { cost, "main", pcall, "render", rep },
        { 100, "main", "other", rep },
      }
    end
    for status, costs in pairs { slower = { 100, 400 }, faster = { 400, 100 } } do
      assert.same(
        { main = "same", pcall = "same", other = "same", render = status, ["string.rep"] = status },
        statuses(lua_run(costs[1]), lua_run(costs[2]))
      )
    end
  end)

  it("marks the caller of many functions that each fell a little", function()
    local function spread(cost)
      local stacks = { ["main;rest"] = 5000 }
      for i = 1, 20 do
        stacks["main;loop;f" .. i] = cost
      end
      return run(stacks)
    end
    local by_name = statuses(spread(15), spread(10))
    assert.same({ "faster", "same" }, { by_name.loop, by_name.main })
  end)
end)
