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
    Thread = { { "java", "main", 0 }, { "GC Thread#0", { raw = "\0" }, 0 }, { "java", "pool", 0 }, { "", "", 1 } },
    ThreadState = { "STATE_RUNNABLE", "STATE_SLEEPING", "STATE_DEFAULT" },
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

local function chunk(options, ...)
  local records = { ... }
  table.insert(records, constants())
  return jfr.chunk(records, options)
end

local function recording(...)
  return chunk({}, ...)
end

local function setting(owner, name, value)
  return { "ActiveSetting", owner, name, value }
end

local function interval_of(profile, name)
  return profile.metrics[profile:metric_index(name or profile.metric)].interval
end

local MAIN_NAME, SORT_NAME = "app.Shop$Till.main()", "app.Shop$Till.sort(int[][], Map$Entry, long)"

describe("jfr", function()
  -- The figures are those of the JDK's own reader. The program is Shop.java, beside the file.
  it("reads what the JVM wrote, with the program's own events", function()
    local profile = parsing.clean("jfr", parsing.fixture "jfr/shop.jfr.gz")
    assert.same({ "jdk.ExecutionSample", 64 }, { profile.metric, profile.total })
    assert.same({ ["café"] = 63, ["JFR Periodic Tasks"] = 1 }, parsing.costs_by(profile, "thread"))
    assert.same({ ["Shop.sell(String, int[][])"] = 3 }, helper.self_costs(profile:use "shop.Sale"))
    local deliveries = profile:use "shop.Delivery"
    assert.equal("ns", deliveries.unit)
    assert.near(
      20080950 + 27585955 + 44328406,
      helper.self_costs(deliveries)["Shop.𝒹eliver()"],
      3
    )
  end)

  it("names methods as jfr view does, and native functions as they are", function()
    local profile = parsing.clean("jfr", recording(sample(SORT), sample(SORT), sample(IN_LIBC)))
    assert.same({ [SORT_NAME] = 2, memcpy = 1 }, helper.self_costs(profile))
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
      { instants.unit, helper.self_costs(instants) }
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
    assert.same({ [SORT_NAME] = 1, [merge] = 1 }, helper.self_costs(profile))
    assert.same({ [merge] = 1 }, helper.self_costs(profile:between "999ms..1s"))
    assert.equal(250000, profile:use("jdk.JavaMonitorEnter"):between("1000.75ms..").total)
  end)

  it("says what the recording lacks", function()
    local lost = { "CPUTimeSamplesLost", 0, 6 }
    local profile = assert(pk.parse(recording(sample(LAMBDA), sample(9), sample(MAIN), lost, lost)))
    assert.same(
      { ["app.Shop$$Lambda$7.main()"] = 1, ["(no stack)"] = 1, [MAIN_NAME] = 1 },
      helper.self_costs(profile)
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
    local open = jfr.chunk({ sample(MAIN), constants() }, { is_open = true })
    local profile = assert(pk.parse(open .. "\9events that were not flushed"))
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

  it("puts stacks that lost their root under [truncated]", function()
    local marked = assert(pk.parse(recording(sample(LAMBDA), sample(MAIN))))
    assert.same(
      { ["[truncated];app.Shop$$Lambda$7.main()"] = 1, [MAIN_NAME] = 1 },
      helper.folded(marked)
    )
    local pools = constants()
    pools.pools.StackTrace[5] = { 0, 2, { 3, 0 }, { 2, 31 } }
    pools.pools.StackTrace[6] = { 0, 1, { 2, 31 } }
    local first =
      jfr.chunk { setting("", "jstackdepth", "2"), sample(5), sample(6), sample(SORT), pools }
    assert.same({
      ["[truncated];" .. SORT_NAME .. ";memcpy"] = 2, -- later chunks do not repeat the settings
      [SORT_NAME] = 1,
      [MAIN_NAME .. ";" .. SORT_NAME] = 1,
    }, helper.folded(assert(pk.parse(first .. jfr.chunk { sample(5), pools }))))
  end)

  it("takes the interval from each producer's settings", function()
    local function interval(...)
      return interval_of(parsing.clean("jfr", recording(...)))
    end
    local function async(name, value)
      return setting("ExecutionSample", name, value)
    end
    local wall = { "WallClockSample", 0, 1, MAIN, 2, 7 }
    assert.equal(
      20e6,
      interval(sample(MAIN), async("period", "20 ms"), setting("Sale", "period", "1 s"))
    )
    assert.equal(5e6, interval(sample(MAIN), async("event", "cpu"), async("interval", "5000000")))
    assert.equal(10e6, interval(sample(MAIN), async("event", "itimer"), async("interval", "0")))
    assert.equal(50e6, interval(wall, async("event", "wall"), async("interval", "0")))
    assert.equal(
      3e6,
      interval(wall, async("event", "cpu"), async("interval", "1"), async("wall", "3000000"))
    )
    assert.equal(
      4e6,
      interval({ "MethodSample", 0, 1, MAIN, 1 }, setting("MethodSample", "interval", "4000000"))
    )
    assert.is_nil(interval(sample(MAIN), async("event", "cache-misses"), async("interval", "1000")))
    assert.is_nil(interval(sample(MAIN)))
  end)

  it("weighs samples by time, within a file and across files", function()
    local slow = recording(setting("ExecutionSample", "period", "20 ms"), sample(MAIN))
    local fast = recording(setting("ExecutionSample", "period", "10 ms"), sample(SORT))
    local joined = assert(pk.parse(slow .. fast))
    assert.same(
      { { [MAIN_NAME] = 1, [SORT_NAME] = 0.5 }, 20e6 },
      { helper.self_costs(joined), interval_of(joined) }
    )
    local merged = pk.merge { pk.parse(slow), (pk.parse(fast)) }
    assert.same(
      { "ns", { [MAIN_NAME] = 20e6, [SORT_NAME] = 10e6 } },
      { merged.unit, helper.self_costs(merged) }
    )
  end)

  it("keeps async-profiler's wall-clock samples apart from its CPU samples", function()
    local cpu = { "ExecutionSample", 0, 1, SORT, 3 }
    local both = recording(setting("", "event", "cpu"), setting("", "wall", "0"), sample(MAIN), cpu)
    local profile = parsing.clean("jfr", both)
    assert.same({ { [SORT_NAME] = 1 }, 10e6 }, { helper.self_costs(profile), interval_of(profile) })
    profile = profile:use "profiler.WallClockSample"
    assert.same({ { [MAIN_NAME] = 1 }, 50e6 }, { helper.self_costs(profile), interval_of(profile) })
  end)

  describe("a thread's first allocation sample", function()
    local BEFORE, SECOND = "(before the recording)", 1000000000
    local function allocation(time, thread, stack, weight)
      return { "ObjectAllocationSample", time, thread, stack, weight }
    end
    local function costs(text)
      return helper.self_costs(parsing.clean("jfr", text))
    end

    it("is from before the recording if the thread is", function()
      local first = chunk(
        { duration = SECOND },
        allocation(20, 1, MAIN, 10),
        allocation(10, 1, SORT, 9000), -- out of order
        { "ThreadStart", 30, 3, 1 },
        allocation(40, 3, SORT, 20)
      )
      assert.same({ [BEFORE] = 9000, [MAIN_NAME] = 10, [SORT_NAME] = 20 }, costs(first))
      assert.equal(15, parsing.clean("jfr", first).metrics[1].period)
      local second =
        chunk({ start = SECOND }, allocation(0, 1, MAIN, 100), allocation(0, 2, MAIN, 7))
      assert.same({ [BEFORE] = 9007, [MAIN_NAME] = 110, [SORT_NAME] = 20 }, costs(first .. second))
      assert.same({ [BEFORE] = 18000, [MAIN_NAME] = 20, [SORT_NAME] = 40 }, costs(first .. first))
    end)

    it("stays on its stack if the recording began with the JVM", function()
      local text = recording(
        { "ThreadStart", 0, 1, 0 },
        allocation(1, 1, MAIN, 900),
        allocation(2, 3, SORT, 5)
      )
      assert.same({ [MAIN_NAME] = 900, [SORT_NAME] = 5 }, costs(text))
    end)

    it("is judged by its size if nothing says when the thread began", function()
      for thread, listed in pairs { [3] = "false", [4] = "true" } do -- 4 is virtual
        for weight, name in pairs { [9000] = BEFORE, [100] = SORT_NAME } do
          local text = chunk(
            { duration = SECOND },
            setting("ThreadStart", "enabled", listed),
            allocation(100000, thread, SORT, weight),
            allocation(900000, thread, MAIN, 1000)
          )
          assert.same({ [name] = weight, [MAIN_NAME] = 1000 }, costs(text))
        end
      end
    end)
  end)

  it("adds up allocation inside and outside TLABs", function()
    local inside = { "ObjectAllocationInNewTLAB", 0, SORT, 4, 24, 512 }
    local profile =
      parsing.clean("jfr", recording(inside, { "ObjectAllocationOutsideTLAB", 0, 1, MAIN, 4096 }))
    assert.same(
      { "allocated", { [SORT_NAME] = 512, [MAIN_NAME] = 4096 } },
      { profile.metric, helper.self_costs(profile) }
    )
    assert.equal(512, profile:use("jdk.ObjectAllocationInNewTLAB").total)
  end)

  it("multiplies Datadog's samples by their weights", function()
    local weight = { raw = (">f"):pack(2.5) }
    local text = recording(
      { "ObjectSample", 0, 1, MAIN, 64, weight },
      { "MethodSample", 0, 1, MAIN, 16 }
    )
    local profile = parsing.clean("jfr", text)
    assert.same({ 16, 160 }, { profile.total, profile:use("datadog.ObjectSample").total })
  end)

  it("counts only the last list of live objects", function()
    local function listed(time, size)
      return { "OldObjectSample", time, 1, MAIN, size }, {
        "HeapLiveObject",
        size,
        1,
        MAIN,
        size,
        { raw = (">f"):pack(2) },
      }
    end
    local last = { listed(9, 20) }
    local text = recording(listed(5, 100)) .. recording(last[1], last[2], listed(9, 3))
    local profile = parsing.clean("jfr", text)
    assert.same({ 46, 23 }, { profile.total, profile:use("jdk.OldObjectSample").total })
  end)

  it("merges recordings whose old objects have sizes with those whose do not", function()
    local sized = recording(sample(MAIN), { "OldObjectSample", 0, 1, MAIN, 64 })
    local function rename(line)
      return (line:gsub("objectSize", "age"))
    end
    local unsized = chunk(
      { rename = rename, start = 1 << 40 },
      sample(MAIN),
      { "OldObjectSample", 0, 1, MAIN, 9 }
    )
    assert.equal(2, pk.merge({ pk.parse(sized), (pk.parse(unsized)) }).total)
    local joined = parsing.clean("jfr", sized .. unsized)
    assert.same(
      { 64, 1 },
      { joined:use("jdk.OldObjectSample").total, joined:use("jdk.OldObjectSample.count").total }
    )
  end)

  it("charges a traced method its own time, without the traced calls within it", function()
    local text = recording(
      { "MethodTrace", 20, 200, 1, MAIN, 2 },
      { "MethodTrace", 30, 7, 3, IN_LIBC, 0 } -- another thread's, and async-profiler's
    ) .. recording({ "MethodTrace", 10, 230, 1, 0, 1 }, { "MethodTrace", 240, 5, 1, 0, 1 })
    assert.same({
      [MAIN_NAME] = 35000,
      [MAIN_NAME .. ";" .. SORT_NAME] = 200000,
      [MAIN_NAME .. ";memcpy"] = 7000,
    }, helper.folded(parsing.clean("jfr", text)))
  end)

  it("keeps the durations of events whose first chunk had none", function()
    local function sale(duration)
      return recording { "Sale", "tea", { raw = "\0\0\0\0" }, 0, duration, 1, MAIN }
    end
    assert.equal(
      4000,
      parsing.clean("jfr", sale(0) .. sale(4) .. sale(0)):use("app.Sale.duration").total
    )
    assert.equal(4000, parsing.clean("jfr", sale(4) .. sale(0)).total)
  end)

  it("reads the names of types that JDK 9 and 10 use", function()
    local function rename(line)
      return (
        line:gsub("^jdk%.types%.", "com.oracle.jfr.types."):gsub("^jdk%.(%u)", "com.oracle.jdk.%1")
      )
    end
    local profile = parsing.clean("jfr", chunk({ rename = rename }, sample(SORT)))
    assert.same(
      { "jdk.ExecutionSample", { [SORT_NAME] = 1 } },
      { profile.metric, helper.self_costs(profile) }
    )
  end)
end)
