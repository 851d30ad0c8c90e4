local helper = require "spec.support.helper"
local jfr = require "spec.support.jfr"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local A, B, C = 1, 2, 3 -- stacks of one function each
local MAIN, POOL, US = 1, 2, 1000

-- stylua: ignore
local CONSTANTS = { ends_flush = true, pools = {
  Symbol = { "", "a", "b", "c", "()L;", "app/Ledger" },
  Class = { 1, 6 },
  Method = { { 1, 2, 5 }, { 1, 3, 5 }, { 1, 4, 5 } },
  Thread = { { "java", "main", 0 }, { "java", "pool", 0 } },
  ThreadState = { "STATE_RUNNABLE", "STATE_SLEEPING" },
  StackTrace = { { 0, 1, { 1, 0 } }, { 0, 1, { 2, 0 } }, { 0, 1, { 3, 0 } } },
} }
local PERIOD = { "ActiveSetting", "ExecutionSample", "period", "10 us" }

local function chunk(records, options)
  return jfr.chunk(table.move(records, 1, #records, 2, { CONSTANTS }), options)
end

local function parse(bytes, options)
  return assert(pk.parse(bytes, options))
end

local function sample(time, stack, type)
  return { type or "ExecutionSample", time, MAIN, stack, 1 }
end

local function park(time, duration, stack, thread)
  return { "ThreadPark", time, duration, thread or MAIN, stack, 2, POOL }
end

local function by_label(profile, key)
  local costs = {}
  for _, row in ipairs(profile:rows("labels", { by = key })) do
    costs[row.name] = row.self ~= 0 and row.self // US or nil
  end
  return costs
end

local function folded(profile)
  local costs = helper.folded(profile)
  for stack, cost in pairs(costs) do
    costs[stack] = cost / US
  end
  return costs
end

describe("wall, in JFR", function()
  it("has samples at their interval, waits, and what neither accounts for", function()
    local bytes = chunk { PERIOD, sample(0, A), park(10, 60, B), sample(100, A) }
    local p = parse(bytes)
    assert.same({ "jdk.ExecutionSample", 2, 100 * US }, { p.metric, p.total, p.duration })
    assert.equal(p.duration, parse(bytes, { needs = {} }).duration)
    assert.equal(0, (p:use("jdk.ThreadPark"):waiting()))
    p = p:use "wall"
    assert.same({ a = 20, b = 60, ["[not recorded]"] = 20 }, folded(p))
    assert.same(folded(p), folded(parse(bytes, { needs = {} }):use "wall"))
    assert.same({ running = 20, waiting = 60, ["(no activity)"] = 20 }, by_label(p, "activity"))
    assert.same(
      { b = 60 },
      folded(p:where_label("class=app.Ledger"):where_label "previous_owner=pool")
    )
    assert.same({ b = 30 }, folded(p:between "20us..50us"))
  end)

  it("is not made of samples alone", function()
    assert.equal(1, #parse(chunk { PERIOD, sample(0, A) }).metrics)
  end)

  it("leaves out native samples within a wait, which may end in a later chunk", function()
    local period = { "ActiveSetting", "NativeMethodSample", "period", "20 us" }
    local enabled = { "ActiveSetting", "ThreadPark", "enabled", "true" }
    local first =
      { period, enabled, sample(0, A, "NativeMethodSample"), sample(30, C, "NativeMethodSample") }
    local p = parse(chunk(first) .. chunk { park(20, 50, B) })
    assert.same({ a = 20, b = 50 }, folded(p:use "wall"))
  end)

  it("is a profiler's wall-clock samples alone, where there are any", function()
    local p = parse(chunk {
      { "ActiveSetting", "ExecutionSample", "event", "cpu" },
      { "ActiveSetting", "ExecutionSample", "wall", "5000" },
      { "WallClockSample", 0, MAIN, A, 1, 1 },
      { "WallClockSample", 5, MAIN, B, 2, 3 },
      park(5, 15, B),
    })
    assert.same({ running = 5, waiting = 15 }, by_label(p:use "wall", "activity"))
  end)

  it("counts each moment once, for the event that began last", function()
    math.randomseed(27)
    for _, case in ipairs { { "ThreadPark", "wall" }, { "Request", "app.Request" } } do
      local events, expected = {}, { a = 0, b = 0, c = 0 }
      for i = 1, 60 do -- no two start together
        events[i] = park(i * 37 % 61 * 9, math.random(80), math.random(3), math.random(2))
        if case[1] == "Request" then
          events[i] = { "Request", table.unpack(events[i], 2, 5) }
          events[i][6] = { "", 0, 0, { raw = ("\0"):rep(8) }, 0, 0 }
        end
      end
      for moment = 0, 700 do
        local latest = {}
        for _, event in ipairs(events) do
          local _, time, duration, thread = table.unpack(event)
          if
            time <= moment
            and moment < time + duration
            and time >= (latest[thread] or event)[2]
          then
            latest[thread] = event
          end
        end
        for _, event in pairs(latest) do
          local name = ("abc"):sub(event[5], event[5])
          expected[name] = expected[name] + 1
        end
      end
      assert.same(expected, folded(parse(chunk(events)):use(case[2]):ignore "not recorded"))
    end
  end)
end)

describe("spans, in JFR", function()
  local function request(time, duration, stack)
    local fields = { "/cart", 0xffffffff, 1, { raw = (">d"):pack(2.5) }, (1 << 60) + 1, 7 }
    return { "Request", time, duration, MAIN, stack, fields }
  end

  it("are a program's own events, with their fields", function()
    local p = parse(chunk { request(0, 90, A), request(10, 30, 0) })
    local rows = p:rows "slowest"
    assert.same(
      { "app.Request", 90 * US, "main" },
      { rows[1].name, rows[1].duration, rows[1].thread }
    )
    assert.same({
      route = "/cart",
      status = -1,
      cached = true,
      load = 2.5,
      id = "1152921504606846977",
      queued = 7 * US,
    }, rows[2].arguments)
    assert.equal(1, #p:focus("=a"):rows "slowest")
  end)

  it("keep their own arguments, whether those repeat or not", function()
    local events, count = {}, 30000 -- more than the scanner remembers
    local function name_at(i)
      return "pause " .. (i % 3 == 0 and i % 2 or i)
    end
    for i = 1, count do
      events[i] = { "GCPhasePause", i, i, POOL, name_at(i) }
    end
    table.insert(events, sample(0, A))
    local spans = parse(chunk(events)):columns "spans"
    assert.equal(count, spans.count)
    for i = 1, count do
      assert(spans.arguments[i].name == name_at(spans.duration[i] // US))
    end
  end)

  it("are waits and the collector's pauses, and never events about the host", function()
    local bytes = chunk {
      park(5, 10, A),
      { "GCPhasePause", 0, 40, POOL, "GC Pause" },
      { "SystemProcess", 0, 99, "other --password=hunter2" },
    }
    local rows = parse(bytes):rows "slowest"
    assert.same({ "jdk.GCPhasePause", { name = "GC Pause" } }, { rows[1].name, rows[1].arguments })
    assert.same({ parkedClass = "app.Ledger", previousOwner = "pool" }, rows[2].arguments)
    assert.same({ 2, 40 * US }, { #rows, parse(bytes, { needs = {} }).duration })
  end)

  it("last as long as the JDK's reader says", function()
    local p = parse(parsing.fixture "jfr/shop.jfr.gz")
    local row = p:rows("latency", { of = "=shop.Delivery" })[1]
    assert.equal(3, row.count)
    assert.near(27585955, row.p50, 1)
    assert.near(44328406, row.max, 1)
  end)
end)

describe("native memory, in JFR", function()
  it("is the level live, whatever the order of the file", function()
    math.randomseed(27)
    local chunks, blocks, levels = {}, {}, {}
    for part = 1, 4 do
      local events = {}
      for time = part * 100 - 100, part * 100 - 1 do
        local address, stack, size = math.random(40), math.random(3), math.random(999)
        local is_free = blocks[address] or time == 5 -- that is of a block from before the recording
        blocks[address] = not is_free and { ("abc"):sub(stack, stack), size } or nil
        local event = is_free and { "Free", time, POOL, 0, address }
          or { "Malloc", time, MAIN, stack, address, size }
        table.insert(events, math.random(#events + 1), event)
      end
      chunks[part], levels[part] = chunk(events), {}
      for _, block in pairs(blocks) do
        levels[part][block[1]] = (levels[part][block[1]] or 0) + block[2]
      end
    end
    local p = parse(table.concat(chunks))
    assert.equal("profiler.Malloc", p.metric)
    p = p:use "live"
    assert.same(levels[4], helper.folded(p))
    for part, level in ipairs(levels) do
      assert.same(level, helper.folded(p:between(("..%dus"):format(part * 100))))
    end
  end)
end)
