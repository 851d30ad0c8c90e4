local helper = require "spec.support.helper"
local pk = require "profkit"
local saved = require "spec.support.saved"

local ASYNC = helper.read "spec/fixtures/trace/async.json"

local function trace(events, options)
  return assert(pk.parse(pk.json.encode(events), options))
end

--- Each span as "path start+duration", in microseconds, with its arguments.
local function spans_of(profile)
  local spans, nodes, found = profile:columns "spans", profile:columns "nodes", {}
  for i = 1, spans.count do
    local key = ("%s %d+%d"):format(
      table.concat(helper.stack_of(nodes, spans.node[i]), ";"),
      spans.time[i] // 1000,
      spans.duration[i] // 1000
    )
    found[key] = spans.arguments[i] or {}
  end
  return found
end

describe("the spans of a trace", function()
  it("have their arguments, from both ends, and async ones add no cost", function()
    local profile = assert(pk.parse(ASYNC))
    assert.same({
      ["request 0+90"] = { url = "/cart", status = 200 },
      ["request;query 20+30"] = {},
      ["request;query;row 30+0"] = { id = 9007199254740993 },
      ["request 5+10"] = {},
      ["handle 10+20"] = { file = "a.ts", ok = true },
      ["handle;parse 12+3"] = { size = 1.5 },
      ["load 40+40"] = {},
      ["load;load:wait 45+15"] = { step = "wait" },
      ["load;load:read 60+20"] = { step = "read" },
      ["save 41+9"] = {},
      ["save;save:open 41+4"] = { step = "open" },
    }, spans_of(profile))
    assert.same({ handle = 17000, ["handle;parse"] = 3000 }, helper.folded(profile))
    local sums = assert(pk.parse(ASYNC, { needs = {} }))
    assert.equal(2, #sums:functions())
    assert.matches("async events add no cost", sums.warnings[1])
    assert.matches("2 async events whose other end", profile.warnings[1])
    saved.check_cuts(ASYNC, "trace")
    saved.check_damage(ASYNC, "trace")
  end)

  it("leave times the same whatever the load needs", function()
    for _, needs in ipairs { { "time" }, { "spans" } } do
      local profile = assert(pk.parse(ASYNC, { needs = needs }))
      assert.same({ 90000, 2000 }, { profile.duration, profile:between("0..12us").total })
    end
    assert.equal(90000, pk.parse(ASYNC, { needs = {} }).duration)
  end)

  it("are matched by category, scope and id, in any order", function()
    math.randomseed(27)
    local events, expected = {}, {}
    for i = 0, 63 do
      local from, length = i == 0 and 0 or math.random(50), math.random(50)
      for phase, ts in pairs { b = from, e = from + length } do
        local event = { ph = phase, name = "job", ts = ts, pid = i & 1, tid = math.random(3) }
        event.cat, event.scope = "c" .. (i & 2), i & 4 > 0 and "s" or nil
        if i < 32 then
          event.id2 = { ["local"] = i >> 3 }
        elseif math.random(2) == 1 then
          event.pid, event.id = math.random(9), i & ~6
        else
          event.pid, event.id2 = math.random(9), { global = tostring(i & ~6) }
        end
        event.args = { [phase] = i }
        table.insert(events, math.random(#events + 1), event)
      end
      expected[i] = { from * 1000, length * 1000, i }
    end
    local found = {}
    for _, row in ipairs(trace(events):rows("slowest", { limit = 0 })) do
      found[row.arguments.b] = { row.from, row.duration, row.arguments.e }
    end
    assert.same(expected, found)
  end)

  it("are the longest, with their own arguments, past the limit", function()
    finally(helper.limit("spans", 20000))
    for _, phases in ipairs { { "X" }, { "B", "E" }, { "b", "e" } } do
      local events = {}
      for i = 1, 3000 do
        local length = i * 7919 % 3001
        for side, phase in ipairs(phases) do
          local ts = i * 4000 + (side - 1) * length
          local args = { [phase] = length, padding = ("x"):rep(40) }
          table.insert(
            events,
            { ph = phase, name = "f", id = i, ts = ts, dur = length, args = args }
          )
        end
      end
      local profile = trace(events)
      local spans, rows = profile:columns "spans", profile:rows("slowest", { limit = 30 })
      assert.equal(3000, spans.count + spans.dropped)
      assert.is_true(spans.count < 500)
      assert.is_true(spans.count >= 3001 - spans.least / 1000 - 1)
      for i = 1, 30 do
        local row, length = rows[i], 3001 - i
        assert.same(
          { length * 1000, length, length },
          { row.duration, row.arguments[phases[1]], row.arguments[phases[#phases]] }
        )
      end
    end
  end)
end)

describe("speedscope's evented profiles", function()
  it("give a span for each time that a frame is open", function()
    local events = {}
    for kind, frame, at in ("O0@5 O1@6 C1@8 O1@8 C1@11"):gmatch "(%u)(%d)@(%d+)" do
      table.insert(events, { type = kind, frame = tonumber(frame), at = tonumber(at) })
    end
    local profile = assert(pk.parse(pk.json.encode {
      shared = { frames = { { name = "main" }, { name = "f" } } },
      profiles = { { type = "evented", unit = "microseconds", endValue = 20, events = events } },
    }))
    assert.same({ ["main 0+15"] = {}, ["main;f 1+2"] = {}, ["main;f 3+3"] = {} }, spans_of(profile))
  end)
end)

describe("V8's samples", function()
  local nodes = {
    { id = 1, callFrame = { functionName = "(root)" }, children = { 2, 3 } },
    { id = 2, callFrame = { functionName = "(idle)" } },
    { id = 3, callFrame = { functionName = "work" } },
  }
  local samples = { nodes = nodes, samples = { 2, 3, 2 }, timeDeltas = { 0, 10, 20 } }
  samples.startTime, samples.endTime = 0, 70

  it("are waiting in (idle) and running elsewhere, also once exported", function()
    local event = { ph = "I", name = "CpuProfile", ts = 0, pid = 1 }
    event.args = { data = { cpuProfile = samples } }
    for _, profile in ipairs { trace(samples), trace { event } } do
      for _, export in ipairs { false, "speedscope", "pprof", "profkit" } do
        local read = export and assert(pk.parse(profile:report(export))) or profile
        assert.equal(5 / 7, read:waiting() / read.total)
        assert.equal(2 / 7, read:where_label("activity=running").total / read.total)
      end
    end
  end)
end)
