local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local perf = require "spec.support.perf_data"
local pk = require "profkit"

local CLOCK, SWITCHES = perf.event(1, 0, { switches = true }), perf.event(2, 3)
local ADDRESSES = { work = -0x9000, nap = -0x8000, lock = -0x7000 }
local RAW = 1 << 10

--- Each function is one of the kernel's that has a record of its own, so no binary is needed.
local function parse(events, records, options)
  local all = { table.concat(events) }
  for name, address in pairs(ADDRESSES) do
    local body = ("<i8I4I2I2c8 i8i8i8i8"):pack(address, 16, 1, 0, name, 0, 0, 0, 1)
    table.insert(all, perf.record(17, 0, body))
  end
  table.insert(all, table.concat(records))
  return assert(pk.parse(perf.pipe(all), options))
end

local function sample(id, time, tid, name, tail)
  return perf.sample { ADDRESSES[name], id = id, time = time, tid = tid, cost = 1, tail = tail }
end

local function leave(time, tid, name, how)
  return sample(2, time, tid, name) .. perf.switch(time, tid, how or "out")
end

local function by_label(profile, key)
  local costs = {}
  for _, row in ipairs(profile:rows("labels", { by = key })) do
    costs[row.name] = row.self
  end
  return costs
end

local function warnings(profile)
  return table.concat(profile.warnings, "\n")
end

local LIFE = {
  perf.name(100, 1, 1, "app", true),
  sample(1, 110, 1, "work"),
  leave(115, 1, "nap"),
  perf.switch(145, 1, "in"),
  sample(1, 150, 1, "work"),
  leave(152, 1, "work", "preempted"),
  perf.switch(159, 1, "in"),
  leave(160, 1, "lock"),
  perf.switch(170, 1, "in"),
  perf.exit(171, 1, 1),
}

describe("wall, in perf.data", function()
  it("gives each wait the stack of its switch, and keeps its time", function()
    local p = parse({ CLOCK, SWITCHES }, LIFE)
    assert.same({ "cpu-clock", {}, 71 }, { p.metric, p.warnings, p.duration })
    p = p:use "wall"
    assert.same({ work = 31, nap = 30, lock = 10 }, helper.folded(p))
    assert.same({ running = 24, ready = 7, waiting = 40 }, by_label(p, "activity"))
    assert.same({ work = 5, nap = 20 }, helper.folded(p:between "10ns..35ns"))
    assert.equal(71, parse({ CLOCK, SWITCHES }, LIFE, { needs = {} }).duration)
  end)

  it("is shown before a count of switches, which says how to get it", function()
    local records = { leave(10, 1, "nap"), perf.switch(40, 1, "in"), perf.exit(45, 1, 1) }
    local p = parse({ perf.event(1, 9, { switches = true }), SWITCHES }, records)
    assert.equal("wall", p.metric)
    assert.same({ nap = 30, ["[running, no stack]"] = 5 }, helper.folded(p))
    assert.matches("%-%-switch%-events", warnings(parse({ SWITCHES }, { sample(2, 1, 1, "nap") })))
  end)

  it("shows waits that have no stack, also from before the recording", function()
    local p = parse({ CLOCK }, {
      sample(1, 10, 1, "work"),
      perf.switch(20, 1, "out", true),
      perf.switch(20, 0, "in", true),
      perf.switch(50, 0, "out", true),
      perf.switch(50, 2, "in", true),
      sample(1, 60, 2, "work"),
    }):use "wall"
    assert.same({ work = 20, ["[waiting, no stack]"] = 80 }, helper.folded(p))
    assert.same({ ["1"] = 50, ["2"] = 50 }, by_label(p, "tid"))
    assert.same({}, p.warnings)
  end)

  it("says who woke a thread, which is ready from then on", function()
    local waking = perf.event(3, 7, { type = 2, name = "sched:sched_waking", sample_type = RAW })
    local format = "name: sched_waking\nID: 7\nformat:\n\tfield:pid_t pid;\toffset:12;\tsize:4;\n"
    local function wake(time, flags)
      return sample(3, time, 2, "work", ("<s4"):pack(("<I2Bc9i4i4"):pack(7, flags, "", 1, 0)))
    end
    local p = parse({ CLOCK, SWITCHES, waking, perf.tracing_data(format) }, {
      perf.name(0, 1, 2, "holder"),
      leave(10, 1, "lock"),
      wake(40, 0),
      perf.switch(44, 1, "in"),
      leave(44, 1, "nap"),
      wake(50, 8),
      perf.switch(51, 1, "in"),
    }):use "wall"
    assert.same({ waiting = 36, ready = 5 }, by_label(p, "activity"))
    assert.same({ holder = 34, ["[interrupt]"] = 7 }, by_label(p, "waker"))
    assert.same({ lock = 34 }, helper.folded(p:where_label "waker_tid=2"))
  end)

  it("reports switches that are unpaired, lost or without a stack", function()
    local p = parse({ CLOCK, SWITCHES }, {
      perf.lost(2),
      leave(1, 1, "nap"),
      perf.switch(31, 1, "out"),
      perf.switch(36, 1, "in"),
      perf.switch(43, 1, "in"),
    })
    assert.same({ ["[lost switches]"] = 37, ["[waiting, no stack]"] = 5 }, helper.folded(p))
    assert.matches("2 switches had no partner", warnings(p))
    assert.matches("switches may be among what was lost", warnings(p))
    assert.matches("50%.?0*%% of the switches have no stack", warnings(p))
  end)

  it("ends a thread that calls exec", function()
    local p = parse({ CLOCK }, {
      perf.switch(10, 2, "in"),
      perf.exit(20, 1, 1),
      perf.name(25, 1, 1, "next", true),
      sample(1, 60, 1, "work"),
    }):use "wall"
    assert.same({ ["1"] = 45, ["2"] = 15 }, by_label(p, "tid"))
  end)

  it("adds up to each thread's life in any range, whatever is lost", function()
    math.randomseed(27)
    local records, lives = {}, {}
    for tid = 2, 9 do
      local time = tid == 2 and 1000 or math.random(1000, 2000)
      local from = time - 1000
      table.insert(records, perf.fork(time, 1, tid, 1))
      for step = 1, 90 do
        time = time + math.random(40)
        local choices = { perf.switch(time, tid, "in"), sample(1, time, tid, "work") }
        choices[0] = leave(time, tid, "nap", math.random(2) == 1 and "out" or "preempted")
        table.insert(records, math.random(10) > 1 and choices[step % 3] or "")
      end
      table.insert(records, perf.exit(time + 1, 1, tid))
      lives[tostring(tid)] = { from = from, to = time + 1 - 1000 }
    end
    local p = parse({ CLOCK, SWITCHES }, records):use "wall"
    for _, range in ipairs { { 0, 9000 }, { 1001, 1300 }, { 333, 1500 } } do
      local expected = {}
      for tid, life in pairs(lives) do
        expected[tid] = math.min(life.to, range[2]) - math.max(life.from, range[1])
      end
      assert.same(expected, by_label(p:between(("%dns..%dns"):format(range[1], range[2])), "tid"))
    end
  end)
end)

describe("what perf recorded", function()
  it("is the command that it ran, or else its own", function()
    local function command(...)
      return parse({ CLOCK, perf.command_line { "/bin/perf", "record", ... } }, LIFE).command
    end
    assert.equal("./app -a 1", command("-o", "app", "-g", "./app", "-a", "1"))
    assert.equal("perf record -ag app", command("-ag", "app"))
    assert.equal("perf record -p 1 sleep 1", command("-p", "1", "sleep", "1"))
  end)

  it("is in the header of its text too, with the date", function()
    local p = assert(pk.parse(table.concat({
      "# ========",
      "# captured on    : Sat Feb  3 08:09:30 2024",
      "# cmdline : /usr/bin/perf record -g ./app 7 ",
      "app 12 1.000000: 5 cpu-clock:",
      "\t4011d6 main+0x1f (/srv/app)\n\n",
    }, "\n")))
    assert.same({ "./app 7", "2024-02-03 08:09:30" }, { p.command, os.date("%F %T", p.recorded) })
  end)

  it("has its duration even where time is not kept", function()
    for _, name in ipairs { "frame-pointers", "expected/frame-pointers" } do
      local bytes = parsing.fixture("perf_data/" .. name)
      local duration = assert(pk.parse(bytes)).duration
      assert.is_true(duration > 0)
      assert.equal(duration, assert(pk.parse(bytes, { needs = {} })).duration)
    end
  end)
end)
