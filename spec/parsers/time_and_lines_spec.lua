--- When, on which thread and from which line, in the formats that say so.

local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local function line_totals(profile, selector)
  local totals = {}
  for _, row in ipairs(profile:line_costs(selector)) do
    local total = row.total or row.self
    totals[row.line] = total ~= 0 and parsing.rounded(total) or nil
  end
  return totals
end

describe("perf's samples", function()
  local RECORDING = parsing.fixture "perf/two-clocks-source.perf"

  it("fall in the ranges that `perf script --time` gives", function()
    local part = parsing.clean("perf", RECORDING):between "50ms..150ms"
    assert.same({ 3e7, 3e7 }, { part.total, part:use("task-clock:u").total })
  end)

  it("have the line of every frame, inlined ones too", function()
    local profile = parsing.clean("perf", RECORDING)
    assert.same({ [17] = 5e7, [18] = 3e7 }, line_totals(profile, "=work"))
    assert.equal(
      helper.by_name(profile:functions(), "self").mix,
      line_totals(profile, "=checksum")[6] - (parsing.costs_by(profile)["sums.c:6"] or 0)
    )
  end)

  it("keep their times wherever the file is cut", function()
    for size = 600, #RECORDING, 97 do
      local profile = assert(pk.parse(RECORDING:sub(1, size)))
      assert.equal(profile.total, profile:between("0..").total)
    end
  end)

  it("have a time on one line, and none if they are off the CPU", function()
    local profile = parsing.clean(
      "perf",
      table.concat {
        "a 1 5.000000001: 10 cpu-clock:      55601f1e319d f+0x1 (/a)\n",
        "a 1 5.000000004: 20 cpu-clock:      55601f1e319d g+0x1 (/a)\n",
        "a 1 18446744069.414584320: 500 offcpu-time:      55601f1e319d h+0x1 (/a)\n",
      }
    )
    assert.same({ 3, 20 }, { profile.duration, profile:between("1ns..").total })
    assert.matches("no time", profile:use("offcpu-time"):between("0..").warnings[1])
  end)
end)

describe("callgrind's calls", function()
  local RECORDING = parsing.fixture "callgrind/two-threads.callgrind"

  it("have the lines that callgrind_annotate shows, also once exported", function()
    local profile = parsing.clean("callgrind", RECORDING)
    for _, each in ipairs { profile, (assert(pk.parse(profile:report "callgrind"))) } do
      local totals = line_totals(each, "=work")
      assert.same(
        { 192 + 576256, 256 + 576256, 6 + 162384 },
        { totals[17], totals[18], totals[20] }
      )
    end
  end)

  it("belong to the thread of their part", function()
    local profile = parsing.clean("callgrind", RECORDING)
    assert.same({ process = { "8787" }, thread = { "1", "2" } }, profile:labels())
    assert.same({ ["1"] = 946076, ["2"] = 369500 }, parsing.costs_by(profile, "thread"))
    local work = helper.by_name(profile:where_label("thread=2"):functions(), "total").work
    assert.equal(369500, work)
  end)

  it("change thread in the middle of a function", function()
    local text = "events: Ir\nthread: 1\nfn=f\n3 1\nthread: 2\n3 4\n"
    assert.same({ ["1"] = 1, ["2"] = 4 }, parsing.costs_by(assert(pk.parse(text)), "thread"))
  end)
end)

describe("a cpuprofile's samples", function()
  local function parse(ticks, samples, deltas, ending)
    local text = '{"nodes":[{"id":1,"callFrame":{"functionName":"a"},"positionTicks":[%s]},'
      .. '{"id":2,"callFrame":{"functionName":"b"}}],'
      .. '"startTime":1000,"endTime":%d,"samples":[%s],"timeDeltas":[%s]}'
    return assert(pk.parse(text:format(ticks, ending, samples, deltas)))
  end

  it("have their times, in order", function()
    local profile = parse("", "1,2,1,2", "100,30,-20,50", 1200)
    assert.same({ a = 30 }, helper.folded(profile:between "..30us"))
    assert.same({ b = 70 }, helper.folded(profile:between "30us.."))
  end)

  it("give each line its exact share, spread over the whole time", function()
    local ticks = '{"line":1,"ticks":100},{"line":2,"ticks":300},{"line":3,"ticks":200}'
    local profile = parse(ticks, ("1,"):rep(999) .. 1, ("7,"):rep(999) .. 7, 8007)
    assert.same({ 700, 2100, 1400 }, line_totals(profile))
    for _, range in ipairs { "..25%", "40%..65%", "75%.." } do
      for line, cost in ipairs { 700, 2100, 1400 } do
        assert.near(cost / 4, line_totals(profile:between(range))[line], 28)
      end
    end
  end)
end)

describe("speedscope's profiles", function()
  local function parse(profiles, exporter)
    local text = '{"exporter":"%s","profiles":[%s],"shared":{"frames":'
      .. '[{"name":"a","line":3},{"name":"b","line":7},{"name":"a","line":4}]}}'
    return assert(pk.parse(text:format(exporter or "", profiles)))
  end

  local function sampled(name, unit)
    local text = '{"name":%q,"samples":[[0],[0,1],[2,1]],"weights":[1,2,4],"unit":"%s"}'
    return text:format(name, unit or "seconds")
  end

  it("lay samples end to end, if they weigh time", function()
    assert.same({ a = 1, ["a;b"] = 1 }, helper.folded(parse(sampled "x"):between "..2s"))
    assert.equal(7e9, parse(sampled "x").duration)
    assert.is_nil(parse(sampled("x", "bytes")).duration)
  end)

  it("keep the gaps between events, and the time that frames are left open", function()
    local events = ("O0@10 O1@12 C1@14 C0@16 O1@20"):gsub(" ", ",")
    events = events:gsub("(%u)(%d)@(%d+)", '{"type":"%1","frame":%2,"at":%3}')
    local profile = parse(('{"events":[%s],"unit":"milliseconds","endValue":30}'):format(events))
    assert.same({ a = 2, ["a;b"] = 1, b = 3 }, helper.folded(profile:between "3ms..13ms"))
  end)

  it("have no time once profkit has summed them", function()
    assert.is_nil(pk.parse(parse(sampled "x"):report "speedscope").duration)
  end)

  it("have the line of every frame from py-spy", function()
    assert.same({ [3] = 3, [4] = 4 }, line_totals(parse(sampled "x", "py-spy@0.4"), "=a"))
  end)

  it("have the threads that their names give, also once exported", function()
    for name, labels in pairs {
      ['Process 7 Thread 0x7F "a "b""'] = { process = "7", tid = "0x7F", thread = 'a "b"' },
      ['Thread 8 ""'] = { tid = "8", thread = "8" },
      ["Thread (9)"] = { tid = "9", thread = "9" },
      ["app.py"] = {},
    } do
      labels.profile = name
      local profile = parse(sampled(name))
      assert.same(labels, profile:samples()().labels)
      assert.same(labels, pk.parse(profile:report "speedscope"):samples()().labels)
    end
    assert.same({ "io", "ui" }, parse(sampled "ui" .. "," .. sampled "io"):labels().thread)
  end)

  it("give back the threads of another format", function()
    local profile = assert(pk.load "spec/fixtures/perf/thread-names-and-periods.perf")
    local exported = assert(pk.parse(profile:report "speedscope"))
    assert.same(parsing.costs_by(profile, "thread"), parsing.costs_by(exported, "thread"))
  end)
end)
