local pk = require "profkit"
local recording = require "spec.support.recording"

local sums, work = recording.sums, recording.work

local function sampled(main, options)
  options = options or {}
  options.mode = "sample"
  local profile = pk.record(main, options)
  assert.same({}, profile.warnings)
  return profile
end

--- Runs a function again and again, until there are so many samples.
local function gather(count, action, rate)
  local recorder <close> = pk.recorder({ mode = "sample", rate = rate }):start()
  for _ = 1, 100 do
    local finish = os.clock() + 0.1
    repeat
      action()
    until os.clock() > finish
    if recorder:profile():use("samples").total >= count then
      break
    end
  end
  return recorder:stop()
end

describe("sampling", function()
  it("weighs ticks by their period, even if they come too fast to deliver", function()
    local started = os.clock()
    local profile = gather(1000, function()
      work(100)
    end, 5000)
    local spent = (os.clock() - started) * 1e9
    assert.same({
      { name = "cpu", unit = "ns", kind = "sampled", period = 200000 },
      { name = "samples", unit = "count", kind = "sampled", period = 1 },
    }, profile.metrics)
    assert.equal(profile.total, profile:use("samples").total * 200000)
    assert.is_true(profile.total > 0.3 * spent and profile.total < 1.1 * spent)
    assert.is_nil(profile:top()[1].calls)
  end)

  it("gives a long C call all its time, at the line that made it", function()
    local search = load("local text = ...\ntext:find 'a*b'\nreturn 1", "=search")
    local profile = gather(30, function()
      search(("a"):rep(3000))
    end)
    assert.is_true(sums(profile, "self")["string.find"] > 0.8 * profile.total)
    assert.is_true(recording.lines(profile, "search")[2] > 0.8 * profile.total)
  end)

  it("keeps when each sample fell, and spreads a long call over its time", function()
    local function pause(seconds)
      io.popen("unset LD_PRELOAD; sleep " .. seconds):close()
    end
    -- stylua: ignore start
    local function early() pause(0.2) end
    local function late() pause(0.2) end
    -- stylua: ignore end
    local profile = sampled(function()
      early()
      late()
    end, { clock = "wall", rate = 1000 })
    local totals = sums(profile, "total")
    assert.near(profile.total, profile.duration, 0.2 * profile.total)
    local first = profile:between(("..%dns"):format(totals.early // 2))
    assert.near(totals.early / 2, first.total, 0.2 * totals.early)
    assert.equal(0, sums(first, "total").late)
    assert.equal(0, sums(profile:between "90%..", "total").early)
  end)

  it("spreads a loop without calls over its lines", function()
    local loop = load(
      "local a = 1\nfor i = 1, 1e6 do\n" .. ("a = (a * 3 + i) % 7 + i - 1\n"):rep(3) .. "end",
      "=loop"
    )
    local lines = recording.lines(gather(120, loop), "loop")
    assert.is_true(lines[3] > 0 and lines[4] > 0 and lines[5] > 0)
  end)

  it("sees into coroutines, even old ones behind a resume that was saved", function()
    local resume = coroutine.resume
    local function inner()
      while true do
        work(10)
        coroutine.yield()
      end
    end
    local old = coroutine.wrap(inner)
    local profile = gather(30, function()
      resume(coroutine.create(function()
        old()
      end))
    end)
    assert.is_true(sums(profile, "total").inner > 0.8 * profile.total)
    assert.equal(0, #profile:callers "=inner")
  end)

  it("keeps up among 30,000 coroutines", function()
    local kept = {}
    for i = 1, 30000 do
      kept[i] = coroutine.wrap(coroutine.yield)
    end
    local profile = sampled(function()
      coroutine.wrap(work)(200)
    end, { clock = "wall", rate = 10000 })
    -- Visiting them all takes longer than a tick, so doing that on every tick would never end.
    assert.is_true(sums(profile, "total")["recording.work"] > 150e6)
    kept[1]() -- keeps them alive until here
  end)

  it("reads only the top of a deep stack, and says so", function()
    local function descend(depth)
      if depth == 0 then
        work(60)
      else
        descend(depth - 1)
      end
    end
    local found = 0
    for frames in
      sampled(function()
          descend(20000)
        end, { clock = "wall" })
        :focus("=recording.work")
        :stacks()
    do
      assert.same({ "(truncated)", 257 }, { frames[1].name, #frames })
      found = found + 1
    end
    assert.is_true(found > 0)
  end)

  it("counts waiting only by the wall clock", function()
    local function wait()
      io.popen("unset LD_PRELOAD; sleep 0.3"):close()
    end
    assert.is_true(sampled(wait).total < 150e6)
    assert.is_true(sampled(wait, { clock = "wall" }).total > 200e6)
  end)
end)
