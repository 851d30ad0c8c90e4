local helper = require "spec.support.helper"
local pk = require "profkit"

--- A profile from events, each { method, name or false, time, duration }, on one track.
local function nest(events)
  local input <close> = assert(pk.open(io.tmpfile()))
  local builder <close> = pk.builder { metrics = { { name = "time", unit = "ms" } } }
  local spans <close> = input:scan_spans(builder)
  local track = spans:track()
  for _, event in ipairs(events) do
    local method, name, time, duration = table.unpack(event)
    if method == "leave" then
      spans:leave(track, time)
    else
      spans[method](spans, track, builder:fn { name = name }, time, duration)
    end
  end
  spans:finish()
  return assert(builder:finish())
end

--- { self, calls } by call path.
local function figures(profile)
  local found = {}
  for sample in profile:samples { frames = true } do
    local names = {}
    for i, frame in ipairs(sample.frames) do
      names[i] = frame.name
    end
    found[table.concat(names, ";")] = { sample.cost, sample.calls }
  end
  return found
end

--- The same from spans that know their paths, parents first: each moment goes to the last span
--- that covers it.
local function modelled(spans)
  local expected, owners = {}, {}
  for _, span in ipairs(spans) do
    expected[span.path] = { 0, (expected[span.path] or { 0, 0 })[2] + 1 }
    for moment = span.start, span.stop - 1 do
      owners[moment] = span.path
    end
  end
  for _, path in pairs(owners) do
    expected[path][1] = expected[path][1] + 1
  end
  return expected
end

local function random_name()
  return string.char(96 + math.random(3))
end

--- Shuffles events, but keeps those of one time in their order, which is all that orders them.
local function shuffled(events)
  local queues, times, result = {}, {}, {}
  for i, event in ipairs(events) do
    queues[event[3]] = queues[event[3]] or {}
    table.insert(queues[event[3]], event)
    table.insert(times, math.random(i), event[3])
  end
  for i, time in ipairs(times) do
    result[i] = table.remove(queues[time], 1)
  end
  return result
end

--- Random calls, written as pairs or, with `mixed`, also whole. Only pairs may take no time, or
--- all of their parent's: whole spans would then be ambiguous.
local function random_calls(mixed)
  local spans, events, now = {}, {}, math.random(-20, 20)
  local function call(prefix, depth)
    local name, is_whole = random_name(), mixed and math.random(2) == 1
    local span, event = { path = prefix .. name, start = now }, { "enter", name, now }
    spans[#spans + 1], events[#events + 1] = span, event
    local children, own = math.random(0, depth), mixed and 1 or math.random(0, 1)
    local own_after = math.random(0, children)
    for child = 0, children do
      if child > 0 then
        call(span.path .. ";", depth - 1)
      end
      now = now + (child == own_after and own or math.random(0, 3) // 3)
    end
    span.stop = now
    if is_whole then
      event[1], event[4] = "add", now - span.start
    else
      events[#events + 1] = { "leave", false, now }
    end
  end
  for _ = 1, 3 do
    call("", 4)
    now = now + math.random(0, 1)
  end
  return spans, shuffled(events)
end

describe("scan_spans", function()
  it("recovers random calls from their shuffled events", function()
    math.randomseed(2)
    for round = 1, 300 do
      local spans, events = random_calls(round % 2 == 0)
      local profile = nest(events)
      assert.same(modelled(spans), figures(profile))
      assert.same({}, profile.warnings)
    end
  end)

  it("agrees with a brute-force model on spans that overlap at random", function()
    math.randomseed(3)
    for _ = 1, 300 do
      local events, spans = {}, {}
      for i = 1, math.random(25) do
        local name, start, duration = random_name(), math.random(30), math.random(0, 12)
        events[i] = { "add", name, start, duration }
        spans[i] = { path = name, start = start, stop = start + duration }
        spans[i].rank = (start * 100 - duration) * 100 + i
      end
      table.sort(spans, function(a, b)
        return a.rank < b.rank
      end)
      for i, span in ipairs(spans) do
        for j = i - 1, 1, -1 do
          if spans[j].stop > span.start then
            span.path = spans[j].path .. ";" .. span.path
            span.stop = math.min(span.stop, spans[j].stop)
            break
          end
        end
      end
      assert.same(modelled(spans), figures(nest(events)))
    end
  end)

  it("warns of what does not nest", function()
    local profile = nest {
      { "leave", false, 0 },
      { "enter", "main", 1 },
      { "add", "a", 2, 10 },
      { "add", "b", 8, 9 },
      { "add", "c", 10 },
      { "add", "d", 20, 5 },
    }
    assert.same(
      { main = 9, ["main;a"] = 6, ["main;a;b"] = 2, ["main;a;b;c"] = 2, ["main;d"] = 5 },
      helper.folded(profile)
    )
    assert.same({
      "(file): 1 end of a span that never began: left out",
      "(file): 2 spans that never ended: counted up to the last time in the file",
      "(file): 1 span overlapping the end of another: cut short there, by 5.00 ms",
    }, profile.warnings)
  end)

  it("nests 100,000 deep", function()
    local events = {}
    for i = 1, 100000 do
      events[i] = { "add", "f", -i, 2 * i }
    end
    local row = nest(events):functions()[1]
    assert.same({ 200000, 200000, 100000 }, { row.self, row.total, row.calls })
  end)

  it("refuses times that are not whole, or would overflow", function()
    for _, event in ipairs {
      { "add", "f", 0.5, 1 },
      { "add", "f", 0, -1 },
      { "add", "f", 1 << 61, 1 << 62 },
      { "enter", "f", math.mininteger },
    } do
      assert.matches("a time must be", helper.failure(nest, { event }))
    end
  end)
end)
