--- Time, labels and the lines of calls, against a model that keeps every sample whole.

local helper = require "spec.support.helper"
local pk = require "profkit"

local METRICS = { { name = "cost" }, { name = "other" } }

--- Samples { frames = { { name, line }... }, time, duration, cost, thread }. One that lasts costs as
--- much as it lasts, so that clipping it needs no rounding.
local function random_samples()
  local samples = {}
  for i = 1, math.random(60) do
    local frames, duration = {}, math.random(3) == 1 and math.random(200) or nil
    for depth = 1, math.random(6) do
      frames[depth] =
        { name = "f" .. math.random(5), line = math.random(4) > 1 and math.random(3) or nil }
    end
    samples[i] = {
      frames = frames,
      time = i == 1 and 0 or math.random(1000),
      duration = duration,
      cost = duration or math.random(9),
      thread = ({ "pool-1", "pool-2", "main" })[math.random(3)],
    }
  end
  return samples
end

local function build(samples)
  local b = pk.builder { metrics = METRICS }
  for _, sample in ipairs(samples) do
    local frames = {}
    for i, frame in ipairs(sample.frames) do
      frames[i] = b:at(frame.name, frame.line)
    end
    b:stack(frames, { sample.cost, 1 }, {
      time = 1700000000123456789 + sample.time,
      duration = sample.duration,
      labels = { thread = sample.thread },
    })
  end
  return assert(b:finish())
end

local function changed(sample, changes)
  return setmetatable(changes, { __index = sample })
end

local function clipped(sample, from, to)
  if not sample.duration then
    return sample.time >= from and sample.time < to and sample or nil
  end
  local start, stop = math.max(sample.time, from), math.min(sample.time + sample.duration, to)
  return start < stop
      and changed(sample, { time = start, duration = stop - start, cost = stop - start })
    or nil
end

local function place_of(frames, name)
  for i, frame in ipairs(frames) do
    if frame.name == name then
      return i
    end
  end
end

--- Each gives a filter's name and argument, and what it does to one sample.
local FILTERS = {
  function()
    local from = math.random(0, 700)
    local to = from + math.random(600)
    return "between",
      ("%dns..%dns"):format(from, to),
      function(sample)
        return clipped(sample, from, to)
      end
  end,
  function()
    local forms =
      { "thread~^pool", "thread=pool-1 || thread=pool-2", { thread = { "pool-1", "pool-2" } } }
    return "where_label",
      forms[math.random(3)],
      function(sample)
        return sample.thread ~= "main" and sample or nil
      end
  end,
  function(name)
    return "focus",
      "=" .. name,
      function(sample)
        return place_of(sample.frames, name) and sample
      end
  end,
  function(name)
    return "from",
      "=" .. name,
      function(sample)
        local at = place_of(sample.frames, name)
        return at and changed(sample, { frames = { table.unpack(sample.frames, at) } })
      end
  end,
  function(name)
    return "prune",
      "=" .. name,
      function(sample)
        local at = place_of(sample.frames, name) or #sample.frames
        return changed(sample, { frames = { table.unpack(sample.frames, 1, at) } })
      end
  end,
  function(name)
    return "hide",
      "=" .. name,
      function(sample)
        local frames = {}
        for _, frame in ipairs(sample.frames) do
          frames[#frames + 1] = frame.name ~= name and frame or nil
        end
        return changed(sample, { frames = frames[1] and frames or { { name = "(hidden)" } } })
      end
  end,
  function()
    return "fold_recursion",
      nil,
      function(sample)
        local frames = {}
        for _, frame in ipairs(sample.frames) do
          frames = { table.unpack(frames, 1, (place_of(frames, frame.name) or #frames + 1) - 1) }
          table.insert(frames, frame)
        end
        return changed(sample, { frames = frames })
      end
  end,
  function()
    return "split",
      "thread",
      function(sample)
        return changed(
          sample,
          { frames = { { name = sample.thread }, table.unpack(sample.frames) } }
        )
      end
  end,
}

local function add(sums, key, cost)
  sums[key] = cost ~= 0 and (sums[key] or 0) + cost or sums[key]
end

local function assert_stacks(p, samples)
  local stacks = {}
  for _, sample in ipairs(samples) do
    local names = {}
    for i, frame in ipairs(sample.frames) do
      names[i] = frame.name
    end
    add(stacks, table.concat(names, ";"), sample.cost)
  end
  assert.same(stacks, helper.folded(p))
end

local function assert_lines(p, samples)
  local want, got = {}, {}
  for _, sample in ipairs(samples) do
    local seen = {}
    for i, frame in ipairs(sample.frames) do
      if frame.line then
        local at, callee = frame.name .. ":" .. frame.line, sample.frames[i + 1]
        seen["total " .. at], seen[callee and at .. ">" .. callee.name or "self " .. at] =
          true, true
      end
    end
    for key in pairs(seen) do
      add(want, key, sample.cost)
    end
  end
  for _, row in ipairs(p:line_costs()) do
    add(got, ("self %s:%d"):format(row.name, row.line), row.self)
    add(got, ("total %s:%d"):format(row.name, row.line), row.total or row.self)
  end
  local calls = p:columns("lines", { calls = true })
  for i = 1, calls.count do
    add(
      got,
      ("%s:%d>%s"):format(calls.fn[i].name, calls.line[i], calls.callee[i].name),
      calls.total[i]
    )
  end
  assert.same(want, got)
end

local function assert_timeline(p, samples)
  local series = {
    thread = function(sample, name)
      return sample.thread == name
    end,
    ["function"] = function(sample, name)
      return place_of(sample.frames, name)
    end,
  }
  for by, belongs in pairs(p.total > 0 and series or {}) do
    for _, row in ipairs(p:rows("timeline", { buckets = 5, by = by, inclusive = true })) do
      local want = 0
      for _, sample in ipairs(samples) do
        local part = belongs(sample, row.name) and clipped(sample, row.from, row.to)
        want = want + (part and part.cost or 0)
      end
      assert.equal(want, row.cost)
    end
  end
  assert.equal(p.total, p:rows("timeline"):sum "cost")
end

describe("time, labels and lines", function()
  it("agree with the model after any filters in any order", function()
    for seed = 1, 60 do
      math.randomseed(seed)
      local samples = random_samples()
      local p = build(samples)
      local duration = p.duration
      for _ = 1, 4 do
        assert_stacks(p, samples)
        assert_lines(p, samples)
        assert_timeline(p, samples)
        local name, argument, apply = FILTERS[math.random(#FILTERS)]("f" .. math.random(5))
        local kept = {}
        for _, sample in ipairs(samples) do
          kept[#kept + 1] = apply(sample)
        end
        p, samples = p[name](p, argument), kept
        assert.equal(duration, p.duration)
      end
    end
  end)

  it("survive the pprof export, and the lines of calls the callgrind export", function()
    for seed = 1, 15 do
      math.randomseed(seed)
      local samples = random_samples()
      assert_lines(assert(pk.parse(build(samples):report "pprof")), samples)
      for _, sample in ipairs(samples) do
        for depth, frame in ipairs(sample.frames) do
          frame.name = frame.name .. "_" .. depth -- a graph cannot count recursion once
        end
      end
      local graph = assert(pk.parse(build(samples):report "callgrind"))
      assert_lines(graph, samples)
    end
  end)
end)

describe("between", function()
  local function steady(count, cost)
    local b = pk.builder()
    for i = 0, count - 1 do
      b:stack({ "main", "f" .. i % 3 }, cost or 1, { time = i * 1000000 })
    end
    return assert(b:finish())
  end

  it("takes units, percentages and open ends", function()
    local p = steady(2001)
    assert.equal(2e9, p.duration)
    for range, count in pairs {
      ["1.5s..1.75s"] = 250,
      ["..500ms"] = 500,
      ["2s.."] = 1,
      ["30%..55%"] = 500,
      ["50%..100%"] = 1001,
      [".."] = 2001,
      ["0 .. 2000 us"] = 2,
      ["1s..1s"] = 0,
    } do
      assert.equal(count, p:between(range).total, range)
    end
    assert.matches("with units", helper.failure(p.between, p, "1..2"))
    assert.matches("ends before it starts", helper.failure(p.between, p, "2s..1s"))
    assert.matches("lasts only 2.00 s", table.concat(p:between("1min..").warnings))
  end)

  it("clips spans, and counts a call where it starts", function()
    local p = assert(pk.parse [[[{"ph":"X","name":"a","ts":0,"dur":100,"pid":1,"tid":1},
      {"ph":"X","name":"b","ts":20,"dur":50,"pid":1,"tid":1}] ]])
    local part = p:between "10us..30us"
    assert.same({ a = 10000, ["a;b"] = 10000 }, helper.folded(part))
    assert.same({ a = 0, b = 1 }, helper.by_name(part:functions(), "calls"))
  end)

  it("says where time comes from, and what has none", function()
    local plain = helper.stacks { main = 1 }
    assert.is_nil(plain.duration)
    assert.matches("Time is kept from perf", helper.failure(plain.between, plain, "1s.."))
    assert.is_nil(pk.merge({ steady(2), steady(2) }).duration)
    local b = pk.builder()
    b:stack({ "timed" }, 3, { time = 5 })
    b:stack({ "untimed" }, 1)
    assert.matches("1 %(25.0%%%) has no time", b:finish():between("..").warnings[1])
  end)

  it("merges a log that is too large, and marks a range that cuts a merged event", function()
    local usual = pk.limits.time_log
    pk.limits.time_log = 4000
    local p = steady(20000, 7)
    pk.limits.time_log = usual
    assert.is_true(p:columns("events").count < 1000)
    local before, after = p:between "..7s", p:between "7s.."
    assert.same({ 140000, 19999e6 }, { before.total + after.total, p.duration })
    assert.near(49000, before.total, 30)
    assert.same({ true, false }, { before.self_estimated, p:between("..").self_estimated })
  end)

  for order, arrival in pairs {
    ["in order"] = function(i)
      return i
    end,
    backwards = function(i)
      return 19999 - i
    end,
    ["in four runs"] = function(i)
      return i % 5000 * 4 + i // 5000
    end,
    scattered = function(i)
      return i * 7919 % 20000
    end,
  } do
    it("keeps the shape of a log that is too large and comes " .. order, function()
      local usual = pk.limits.time_log
      pk.limits.time_log = 20000
      local b = pk.builder { metrics = { { name = "a" }, { name = "b" } } }
      pk.limits.time_log = usual
      for i = 0, 19999 do
        local ms = arrival(i)
        b:stack({ "f" .. ms % 3 }, { ms < 6000 and 1 or 3, 2 }, { time = ms * 1e6 })
      end
      local p = assert(b:finish())
      assert.is_true(p:columns("events").count < 2000)
      assert.equal(p:columns("events").count + p:use("b"):columns("events").count, p:sizes().events)
      local early = p:between "..6s"
      assert.near(6000, early.total, 200)
      assert.near(12000, early:use("b").total, 20)
      assert.near(2000, early:functions():where("=f1")[1].self, 70)
      assert.same({ 48000, 40000 }, { p:between("..").total, p:between(".."):use("b").total })
    end)
  end
end)

describe("phases", function()
  --- A fifth of the samples are common to all phases; the rest have their phase's own functions.
  local function planted(ends, count)
    local b, phase = pk.builder(), 1
    for i = 0, count - 1 do
      phase = i / count >= ends[phase] and phase + 1 or phase
      local kind = math.random(5) == 1 and "common" or "phase" .. phase
      b:stack(
        { "main", kind, kind .. "_" .. math.random(12), "leaf" .. math.random(6) },
        1,
        { time = i * 1e6 }
      )
    end
    return assert(b:finish())
  end

  it("finds planted boundaries within 2% of the run, and names each phase", function()
    for seed = 1, 8 do
      math.randomseed(seed)
      local ends =
        { 0.1 + math.random() * 0.2, 0.4 + math.random() * 0.2, 0.7 + math.random() * 0.2, 1 }
      local p = planted(ends, seed % 2 == 0 and 600 or 4000)
      local rows, sum = p:rows "phases", 0
      assert.equal(4, #rows)
      for i, row in ipairs(rows) do
        assert.equal("phase" .. i, row.name)
        assert.near(ends[i], row.to / p.duration, 0.02)
        assert.equal(row.cost, p:between(row.between).total)
        sum = sum + row.cost
      end
      assert.equal(p.total, sum)
    end
  end)

  it("finds those where no one function stands out", function()
    math.randomseed(1)
    local b = pk.builder()
    for i = 0, 2999 do
      local kind = math.random(5) == 1 and "common" or i < 1000 and "early" or "late"
      b:stack({ "main", kind .. math.random(40) }, 1, { time = i * 1e6 })
    end
    local rows = b:finish():rows "phases"
    assert.same(
      { 2, "early", "late" },
      { #rows, rows[1].name:match "%a+", rows[2].name:match "%a+" }
    )
    assert.near(1e9, rows[1].to, 0.02 * 3e9)
  end)

  it("finds none in steady noise", function()
    for seed = 1, 12 do
      math.randomseed(seed)
      assert.equal(1, #planted({ 1 }, ({ 50, 400, 3000 })[seed % 3 + 1]):rows "phases")
    end
  end)
end)

describe("the builder", function()
  it("warns of a misspelt field", function()
    local b = pk.builder { metrics = { { name = "cost", unti = "ms" } } }
    b:stack({ b:fn { name = "main", flie = "a.c" } }, 1, { lable = {} })
    local graph = pk.builder()
    graph:call("a", "a", { totl = 1 })
    assert.same({
      "builder:metric has no field 'unti'",
      "builder:fn has no field 'flie'",
      "builder:stack has no field 'lable'",
    }, b:finish().warnings)
    assert.equal("builder:call has no field 'totl'", graph:finish().warnings[1])
  end)
end)
