local pk = require "profkit"

local METRICS =
  { { name = "peak", unit = "bytes" }, { name = "live", unit = "bytes", level = true } }

describe("a level", function()
  it("is drawn as the running sum of its changes, and a range has their sum", function()
    math.randomseed(27)
    local builder, changes = pk.builder { metrics = METRICS }, {}
    builder:stack({ "main" }, { 5 })
    for time = 0, 999 do
      changes[time] = { name = "f" .. math.random(3), bytes = math.random(-40, 60) }
      builder:stack({ "main", changes[time].name }, { 0, changes[time].bytes }, { time = time })
    end
    local function grown(name, from, to)
      local sum = 0
      for time = from, to - 1 do
        sum = sum + (changes[time].name == name and changes[time].bytes or 0)
      end
      return sum
    end
    local profile = builder:finish()
    local rows = profile:rows("timeline", { by = "function", buckets = 7 })
    assert.equal(21, #rows)
    for _, row in ipairs(rows) do
      assert.equal(grown(row.name, 0, row.to), row.cost)
    end
    assert.equal(grown("f2", 100, 450), profile:between("100ns..450ns"):focus("=f2").total)
  end)

  it(
    "has phases where it grows, holds and falls, and shows a function that ends with nothing",
    function()
      local builder = pk.builder { metrics = METRICS }
      for time = 0, 299 do
        builder:stack(
          { "load" },
          { 0, time < 100 and 10 or time >= 200 and -10 or 0 },
          { time = time * 1000 }
        )
      end
      local profile = builder:finish():use "live"
      local phases = profile:rows "phases"
      assert.same(
        { 3, "load", nil, "load" },
        { #phases, phases[1].name, phases[2].name, phases[3].name }
      )
      assert.near(1000, phases[1].cost, 20)
      assert.near(200000, phases[3].from, 3000)
      assert.matches("load +100.0%%", profile:report "timeline")
    end
  )
end)

describe("waiting", function()
  local function run(name, busy, idle)
    local builder = pk.builder { metrics = { { name = name, unit = "ms", kind = "sampled" } } }
    builder:stack({ "f" }, busy, { labels = { activity = "running" }, time = 0 })
    builder:stack({ "g" }, 100, { labels = { activity = "running" }, time = 2e9 })
    builder:stack({ "sleep" }, idle, { labels = { activity = "waiting" }, time = 1 })
    return builder:finish()
  end

  it("is in the heading, beside the duration", function()
    assert.matches(
      "wall: 1.00 s, over 2.00 s, 60.0% waiting",
      run("wall", 300, 600):report(),
      1,
      true
    )
    assert.matches("not on a CPU.*--clock wall", run("cpu", 300, 0):report())
    assert.is_nil(run("cpu", 1800, 0):report():find "idle")
  end)

  it("is left out of the shares that check limits, unless the metric is wall", function()
    assert.is_false((pk.check { new = run("time", 300, 600), budgets = { "=f<=50%" } }))
    assert.is_true((pk.check { new = run("wall", 300, 600), budgets = { "=f<=50%" } }))
  end)
end)
