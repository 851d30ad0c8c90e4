local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local function host(script, dir)
  local own <close> = not dir and helper.directory() or nil
  local output, said, status =
    recording.run(dir or own, "host", "local pk = require 'profkit' " .. script)
  assert.same({ "", 0 }, { said, status })
  return output
end

describe("recording in a host", function()
  it("traces separate states on separate threads at once, and their profiles merge", function()
    local dir <close> = helper.directory()
    host(
      [=[host.parallel(4, [[
        local number = ...
        local function step() end
        require("profkit").record(function()
          host.meet()
          for _ = 1, number * 20000 do step() coroutine.wrap(type)(1) end
          host.meet()
        end, { output = number .. ".callgrind" })
        assert(host.has_allocator())
      ]])]=],
      dir
    )
    local profiles = {}
    for i = 1, 4 do
      profiles[i] = assert(pk.load(dir:file(i .. ".callgrind")))
      assert.equal(i * 20000, profiles[i]:functions():where("=step")[1].calls)
    end
    assert.equal(200000, assert(pk.merge(profiles)):functions():where("=step")[1].calls)
  end)

  it("samples the thread that runs Lua, not the one that a signal would pick", function()
    local output = host [=[host.parallel(1, [[
      local function spin()
        local finish = os.clock() + 0.3
        repeat for _ = 1, 1e7 do end until os.clock() > finish
      end
      local profile = require("profkit").record(spin, { mode = "sample" })
      print(profile:functions():where("=spin")[1].total > 50e6)
    ]])]=]
    assert.equal("true\n", output)
  end)

  it("charges no function for the host's time between resumes", function()
    for _, options in ipairs { "{ clock = 'cpu' }", "{ mode = 'sample' }" } do
      local output = host(([[
        local recorder = pk.recorder(%s):start()
        local function spin() -- until it is seen: on a busy machine a timer's tick may be long in coming
          repeat
            local finish = os.clock() + 0.03
            repeat for _ = 1, 2e6 do end until os.clock() > finish
            local row = recorder:profile():functions():where("=spin")[1]
          until row and row.total > 0 or finish > 20
        end
        return coroutine.create(function()
          for _ = 1, 5 do coroutine.yield() end
          spin()
        end), function()
          local totals = {}
          for _, row in ipairs(recorder:stop():functions()) do totals[row.name] = row.total end
          print(totals.spin > 0, totals["coroutine.create() callback"] - totals.spin < 60e6)
        end
      ]]):format(options))
      assert.equal("true\ttrue\n", output)
    end
  end)

  it("has the host's 150 ms between resumes as (host)", function()
    for _, options in ipairs { "{ clock = 'cpu' }", "{ mode = 'sample', clock = 'wall' }" } do
      local output = host(([[
        local recorder = pk.recorder(%s):start()
        return coroutine.create(function()
          for _ = 1, 5 do coroutine.yield() end
        end), function()
          print(recorder:stop():focus("=(host)").total > 120e6)
        end
      ]]):format(options))
      assert.equal("true\n", output)
    end
  end)

  it("bounds the history of a long run, and loses no sample", function()
    local output = host [[
      local entries, ticks, longest = host.fill_history(600000, 10)
      print(entries <= 262144, ticks, longest < 200e6)
      print(host.fill_history(300000, 300000))
    ]]
    assert.equal("true\t600000\ttrue\n300000\t300000\t0\n", output)
  end)

  it("lives with an allocator that is put in front of its own", function()
    local output = host [[
      local function leaf() end
      local profile = pk.record(function()
        host.cover_allocator()
        for _ = 1, 100 do coroutine.wrap(leaf)() end
      end)
      collectgarbage()
      for _ = 1, 100 do coroutine.wrap(load "")() end
      print(profile:functions():where("=leaf")[1].calls, #pk.record(leaf):functions())
    ]]
    assert.equal("100\t1\n", output)
  end)

  for _, options in ipairs { "", "mode = 'alloc', exact = true", "mode = 'alloc', interval = 16" } do
    it(("survives the failure of each allocation in turn #slow { %s }"):format(options), function()
      local output = host(([[
        local function descend(n) return n > 0 and 1 + descend(n - 1) or #{ {} } end
        local function main()
          for _ = 1, 12 do coroutine.wrap(descend)(12) end
          load "return {}"()
        end
        local function attempt(n, in_lua)
          local recorder = pk.recorder { %s }:start()
          host.fail(n, in_lua)
          local finished = pcall(main)
          local failed = host.fail(0, in_lua)
          local profile = recorder:stop()
          assert(host.has_allocator() and not debug.gethook())
          assert(in_lua or finished and failed == (profile.warnings[1] ~= nil))
          return failed
        end
        local n = 1
        while attempt(n, false) do n = n + 1 end
        for i = 2, 60 do attempt(i, true) end
        print(n > 10)
      ]]):format(options))
      assert.equal("true\n", output)
    end)
  end

  it("either starts or leaves nothing behind when memory is short", function()
    local output = host [[
      local refusals, n = 0, 0
      repeat
        n = n + 1
        local recorder = pk.recorder { mode = "sample" }
        host.fail(n)
        local started, problem = pcall(recorder.start, recorder)
        local failed = host.fail(0)
        refusals = refusals + (not started and assert(problem:find "memory") and 1 or 0)
        assert(not started or recorder:stop())
        assert(host.has_allocator())
      until not failed
      print(refusals > 0)
    ]]
    assert.equal("true\n", output)
  end)
end)
