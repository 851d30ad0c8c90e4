local helper = require "spec.support.helper"
local jfr = require "spec.support.jfr"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local MAIN, SORT, IN_LIBC, LAMBDA = 1, 2, 3, 4 -- stacks

local function constants(sort_name)
  -- stylua: ignore
  return { ends_flush = true, pools = {
    Symbol = {
      "app/Shop$Till", "main", "()V", sort_name or "sort", "([[ILjava/util/Map$Entry;J)Z", "libc.so.6",
      "memcpy", "()L;", "app/Shop$$Lambda$7+0x0000000800c01000.4217", "[Ljava/lang/String;",
    },
    Class = { 1, 6, 9, 10 },
    Method = { { 1, 2, 3 }, { 1, 4, 5 }, { 2, 7, 8 }, { 3, 2, 3 } },
    Thread = { { "java", "main" }, { "GC Thread#0", { raw = "\0" } } },
    ThreadState = { "STATE_RUNNABLE", "STATE_SLEEPING" },
    StackTrace = {
      [MAIN] = { 0, 1, { 1, 10 } },
      [SORT] = { 0, 2, { 2, 31 }, { 1, 12 } },
      [IN_LIBC] = { 0, 2, { 3, 0 }, { 1, 0xffffffff } },
      [LAMBDA] = { 1, 1, { 4, -1 } },
    },
  } }
end

local function sample(stack, time, thread)
  return { "ExecutionSample", time or 0, thread or 1, stack, 1 }
end

local function recording(...)
  local records = { ... }
  table.insert(records, constants())
  return jfr.chunk(records)
end

local function selves(profile)
  local costs = {}
  for _, row in ipairs(profile:functions()) do
    costs[row.name] = row.self ~= 0 and row.self or nil
  end
  return costs
end

local MAIN_NAME, SORT_NAME = "app.Shop$Till.main()", "app.Shop$Till.sort(int[][], Map$Entry, long)"

describe("jfr", function()
  -- The figures are those of the JDK's own reader. The program is Shop.java, beside the file.
  it("reads what the JVM wrote, with the program's own events", function()
    local profile = parsing.clean("jfr", parsing.fixture "jfr/shop.jfr.gz")
    assert.same({ "jdk.ExecutionSample", 64 }, { profile.metric, profile.total })
    assert.same({ ["café"] = 63, ["JFR Periodic Tasks"] = 1 }, parsing.costs_by(profile, "thread"))
    assert.same({ ["Shop.sell(String, int[][])"] = 3 }, selves(profile:use "shop.Sale"))
    local deliveries = profile:use "shop.Delivery"
    assert.equal("ns", deliveries.unit)
    assert.near(20080950 + 27585955 + 44328406, selves(deliveries)["Shop.𝒹eliver()"], 3)
  end)

  it("names methods as jfr view does, and native functions as they are", function()
    local profile = parsing.clean("jfr", recording(sample(SORT), sample(SORT), sample(IN_LIBC)))
    assert.same({ [SORT_NAME] = 2, memcpy = 1 }, selves(profile))
    local rows = profile:functions()
    assert.equal(3, helper.by_name(rows, "total")[MAIN_NAME])
    assert.equal("app/Shop.java", helper.by_name(rows, "file")[SORT_NAME])
    assert.equal("libc.so.6", helper.by_name(rows, "module").memcpy)
  end)

  it("keeps the line of every frame", function()
    local profile = parsing.clean("jfr", recording(sample(SORT), sample(MAIN), sample(IN_LIBC)))
    local totals = {}
    for _, row in ipairs(profile:line_costs("=" .. MAIN_NAME)) do
      totals[row.line] = row.total
    end
    assert.same({ [10] = 1, [12] = 1 }, totals)
    assert.equal(1, parsing.costs_by(profile)["app/Shop.java:31"])
  end)

  it("gives each type of event its own cost and labels", function()
    local profile = parsing.clean(
      "jfr",
      recording(
        { "JavaMonitorEnter", 0, 250, 1, MAIN, 1 },
        { "ObjectAllocationInNewTLAB", 0, SORT, 4, 24, 1 << 40 },
        { "WallClockSample", 0, 1, MAIN, 2, 7 },
        { "WallClockSample", 0, 2, SORT, 1, 1 }
      )
    )
    assert.equal("profiler.WallClockSample", profile.metric)
    assert.same({ STATE_SLEEPING = 7, STATE_RUNNABLE = 1 }, parsing.costs_by(profile, "state"))
    assert.same({ main = 7, ["GC Thread#0"] = 1 }, parsing.costs_by(profile, "thread"))
    local waits, blocks =
      profile:use "jdk.JavaMonitorEnter", profile:use "jdk.ObjectAllocationInNewTLAB"
    assert.same({ "ns", 250000 }, { waits.unit, waits.total })
    assert.same({ "bytes", 1 << 40 }, { blocks.unit, blocks.total })
    assert.equal(1 << 40, blocks.metrics[blocks:metric_index(blocks.metric)].period)
    assert.equal(1 << 40, blocks:where_label({ class = "java.lang.String[]" }).total)
  end)

  it("counts events that last no time, and leaves out those that never have a stack", function()
    local function sale(duration, stack)
      return { "Sale", "tea", { raw = "\0\0\128\255" }, 0, duration, 1, stack }
    end
    local instants = parsing.clean("jfr", recording(sale(0, MAIN), sale(0, 0)))
    assert.same(
      { "count", { [MAIN_NAME] = 1, ["(no stack)"] = 1 } },
      { instants.unit, selves(instants) }
    )
    local timed = parsing.clean("jfr", recording(sale(0, MAIN), sale(4, MAIN)))
    assert.same({ "ns", 4000 }, { timed.unit, timed.total })
    assert.matches("no event with a stack", parsing.refusal("jfr", recording(sale(4, 0))))
  end)

  it("reads strings in every encoding", function()
    for _, name in ipairs {
      "tri\xc3\xa9",
      { raw = "\5\4tri\xe9" },
      { raw = "\4\4", 116, 114, 105, 0xe9 },
      { raw = "\2\9" },
    } do
      local pool = { pools = { String = { [9] = "trié" } } }
      local profile = parsing.clean("jfr", jfr.chunk { sample(SORT), constants(name), pool })
      assert.matches("^app.Shop$Till.trié%(", profile:top(1)[1].name)
    end
  end)

  it("keeps the ids and the clock of each chunk apart", function()
    local first = jfr.chunk({ sample(SORT, 1000), constants() }, { start = 5000000000 })
    local second = jfr.chunk(
      { constants "merge", sample(SORT, 500), { "JavaMonitorEnter", 1000, 1000, 1, MAIN, 1 } },
      { start = 6000000000, first_id = 13 }
    )
    local profile = parsing.clean("jfr", first .. second)
    local merge = SORT_NAME:gsub("sort", "merge")
    assert.same({ [SORT_NAME] = 1, [merge] = 1 }, selves(profile))
    assert.same({ [merge] = 1 }, selves(profile:between "999ms..1s"))
    assert.equal(250000, profile:use("jdk.JavaMonitorEnter"):between("1000.75ms..").total)
  end)

  it("says what the recording lacks", function()
    local lost = { "CPUTimeSamplesLost", 0, 6 }
    local profile = assert(pk.parse(recording(sample(LAMBDA), sample(9), sample(MAIN), lost, lost)))
    assert.same(
      { ["app.Shop$$Lambda$7.main()"] = 1, ["(no stack)"] = 1, [MAIN_NAME] = 1 },
      selves(profile)
    )
    assert.matches(
      "outermost frames are missing in 1 of 3 jdk.Exec.*stackdepth",
      profile.warnings[1]
    )
    assert.matches("lacks the stacks of 1 of 3", profile.warnings[2])
    assert.matches("lost 12 samples", profile.warnings[3])
  end)

  it("reads a file that is cut off up to its last flush", function()
    local whole = jfr.chunk { sample(MAIN), constants(), sample(SORT), constants() }
    local flushed = #jfr.chunk { sample(MAIN), constants() }
    for size = 1, 2 * #whole - 1, 7 do
      local profile, message = pk.parse(whole:rep(2):sub(1, size), { parser = "jfr" })
      local total = size // #whole * 2 + (size % #whole >= flushed and 1 or 0)
      assert.equal(total, profile and profile.total or 0)
      if size ~= #whole then
        assert.matches("cut off", profile and profile.warnings[1] or message)
      end
    end
  end)

  it("reads the chunk of a JVM that died", function()
    local chunk = jfr.chunk({ sample(MAIN), constants() }, { is_open = true })
    local profile = assert(pk.parse(chunk .. "\9events that were not flushed"))
    assert.equal(1, profile.total)
    assert.matches("cut off", profile.warnings[1])
  end)

  it("refuses other versions, and what is not a chunk", function()
    local whole = recording(sample(MAIN))
    assert.matches(
      "version 0.9 .* OpenJDK",
      parsing.refusal("jfr", "FLR\0\0\0\0\9" .. whole:sub(9))
    )
    assert.matches(
      "byte " .. #whole .. ": expected a chunk",
      parsing.refusal("jfr", whole .. "done\n")
    )
  end)

  it("gives a profile or a message, whichever byte is changed", function()
    local whole = parsing.fixture "jfr/handmade.jfr"
    math.randomseed(7)
    for _ = 1, 400 do
      local at = math.random(#whole)
      local damaged = whole:sub(1, at - 1) .. string.char(math.random(0, 255)) .. whole:sub(at + 1)
      local profile, message = pk.parse(damaged, { parser = "jfr", name = "x" })
      assert(profile or message:find "^x:" and not message:find "%.lua:", message)
    end
  end)
end)
