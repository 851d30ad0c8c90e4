local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local failure, sums, work = helper.failure, recording.sums, recording.work

local function leaf() end

local function busy()
  for _ = 1, 20000 do
    local _ = {}
  end
  for _ = 1, 5e6 do -- on a busy machine, a program that keeps reading the clock misses ticks
  end
  work(20)
end

describe("pk.record", function()
  it("returns the profile and then the results", function()
    local results = table.pack(pk.record(function()
      return 1, nil, 3, nil
    end))
    assert.same({ 5, "lua", 1, 3 }, { results.n, results[1].format, results[2], results[4] })
  end)

  it("passes on the arguments after its options", function()
    assert.same({ 3 }, { select(2, pk.record(select, nil, "#", nil, 2, nil)) })
  end)

  it("stops, writes its output and raises again if the function raises", function()
    local dir <close> = helper.directory()
    local problem, output = {}, dir:file "out.callgrind"
    local function fail()
      error(problem)
    end
    assert.equal(problem, failure(pk.record, fail, { output = output }))
    assert.is_nil(debug.gethook())
    assert.is_table(helper.by_name(assert(pk.load(output)):functions()).fail)
  end)

  it("lets the function yield", function()
    local resume = coroutine.wrap(pk.record)
    assert.equal(
      7,
      resume(function()
        return coroutine.yield(7)
      end)
    )
    local profile, result = resume(8)
    assert.same({ 8, 1 }, { result, sums(profile, "calls")["coroutine.yield"] })
  end)

  it("refuses wrong options before it runs anything", function()
    for message, options in pairs {
      ["mode must be one of trace, sample, alloc"] = { mode = "fast" },
      ["has no option 'mdoe'"] = { mdoe = "trace" },
      ["rate does not apply to the mode trace"] = { rate = 100 },
      ["rate must be at most"] = { mode = "sample", rate = 1e9 },
      ["no metric 'live_bytes'; the mode alloc has"] = { metric = "live_bytes" },
      ["duration must be more than 0"] = { duration = 0 },
      ["cannot tell the report from this name"] = { output = "out.xyz" },
      ["there is no directory"] = { output = "no/such/out.txt" },
      ["no report 'best'"] = { output = "out.txt", report = "best" },
    } do
      assert.matches(message, failure(pk.record, error, options), 1, true)
    end
    assert.matches("takes a function", failure(pk.record, "main.lua"))
  end)
end)

describe("a recorder", function()
  it("gives snapshots as it runs, and can be reset and started again", function()
    local recorder <close> = pk.recorder():start()
    local function count()
      return sums(recorder:profile(), "calls").leaf
    end
    leaf()
    local first = recorder:profile()
    leaf()
    assert.same({ 2, 1 }, { count(), sums(first, "calls").leaf })
    recorder:reset()
    leaf()
    assert.equal(recorder:stop(), recorder:stop())
    leaf()
    assert.equal(1, count())
    assert.equal(0, #recorder:reset():stop():functions())
    recorder:start()
    assert.equal(0, count())
    assert.equal("recorder (trace, running)", tostring(recorder))
  end)

  it("says what is wrong when misused", function()
    local recorder <close> = pk.recorder()
    assert.matches("not been started", failure(recorder.stop, recorder))
    assert.matches("not been started", failure(recorder.profile, recorder))
    assert.matches("as a method", failure(recorder.start))
    assert.matches("already running", failure(recorder.start, recorder:start()))
  end)

  it("keeps what it has recorded, wherever in a method its duration ends #slow", function()
    for i = 1, 40 do
      local recorder = pk.recorder({ mode = "alloc", exact = true, duration = i / 20000 }):start()
      while tostring(recorder):find "running" do
        assert.equal("lua", recorder:profile().format)
      end
      assert.equal(recorder:profile(), recorder:stop())
    end
  end)

  it("keeps the profile if the output cannot be written", function()
    local recorder = pk.recorder({ output = "/dev/full", report = "top" }):start()
    leaf()
    local profile, message = recorder:stop()
    assert.is_nil(profile)
    assert.matches("cannot write", message)
    assert.equal(1, sums(recorder:profile(), "calls").leaf)
  end)

  it("warns if another hook takes the place of its own", function()
    local profile = pk.record(function()
      debug.sethook(leaf, "l")
    end)
    local hook = debug.gethook()
    debug.sethook()
    assert.equal(leaf, hook)
    assert.matches("another debug hook", profile.warnings[1])
  end)

  for _, mode in ipairs(recording.MODES) do
    describe("in the mode " .. mode, function()
      it("refuses to share with a hook or another recorder", function()
        debug.sethook(leaf, "", 1000)
        local message = failure(pk.record, leaf, { mode = mode })
        debug.sethook()
        assert.matches("a debug hook is already set", message)
        local _, second = pk.record(function()
          return failure(pk.record, leaf, { mode = mode })
        end)
        assert.matches("another recorder is running", second)
      end)

      it("restores everything when its <close> variable goes", function()
        local dir <close> = helper.directory()
        local exit, old = os.exit, coroutine.create(busy)
        local new
        do
          local _ <close> = pk.recorder({ mode = mode, output = dir:file "out.folded" }):start()
          new = coroutine.create(busy)
          busy()
        end
        assert.same({}, { (debug.gethook()), (debug.gethook(old)), (debug.gethook(new)) })
        assert.equal(exit, os.exit)
        assert.matches("busy", helper.read(dir:file "out.folded"))
        assert.is_nil(helper.read(dir:file "out.folded"):find "Recorder")
      end)

      it("may leave long strings behind, which in Lua 5.5 remember their allocator", function()
        local script = [[
          local pk, options = require "profkit", { mode = ... }
          local function make() return ("x"):rep(5000):upper() end
          local _, early = pk.record(make, options)
          local _, during = pk.record(make, options)
          KEPT = select(2, pk.record(make, options))
          collectgarbage() collectgarbage()
          local litter = {}
          for size = 1000, 100000, 1000 do litter[#litter + 1] = ("\255"):rep(size) end
          early = nil
          collectgarbage()
          pk.record(function() during = nil collectgarbage() end, { mode = "alloc" })
          print(#KEPT)
        ]]
        local dir <close> = helper.directory()
        assert.same({ "5000\n", "", 0 }, { recording.run(dir, "lua", script, mode) })
      end)

      it("forgets on reset", function()
        local recorder <close> = pk.recorder({ mode = mode }):start()
        local limit = os.clock() + 5
        repeat -- on a busy machine a timer's tick may be long in coming
          busy()
        until sums(recorder:profile(), "total").busy > 0 or os.clock() > limit
        assert.is_true(sums(recorder:profile(), "total").busy > 0)
        assert.equal(0, sums(recorder:reset():profile(), "total").busy)
      end)

      it("ends by itself after its duration, even in a coroutine", function()
        local recorder <close> = pk.recorder({ mode = mode, duration = 0.05 }):start()
        coroutine.wrap(function()
          local limit = os.time() + 60
          while tostring(recorder):find "running" and os.time() < limit do
          end
        end)()
        busy()
        assert.equal(0, sums(recorder:stop(), "total").busy)
      end)
    end)
  end
end)
