local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local paths, sums, work = recording.paths, recording.sums, recording.work

-- Globals come through Lua functions in busted, which would be traced too.
local math, pcall, error = math, pcall, error

local function leaf() end

local function calls_in(main)
  local profile = pk.record(main)
  assert.same({}, profile.warnings)
  return sums(profile, "calls"), profile
end

describe("tracing", function()
  it("counts every path, C functions too, and none of its own", function()
    local function branch()
      leaf()
      math.abs(1)
    end
    local function main()
      branch()
      branch()
      leaf()
    end
    local profile = pk.record(main)
    assert.same({
      main = 1,
      ["main;branch"] = 2,
      ["main;branch;leaf"] = 2,
      ["main;branch;math.abs"] = 2,
      ["main;leaf"] = 1,
    }, paths(profile))
    assert.equal(4, #profile:functions())
    assert.same({ "lua", "stacks" }, { profile.format, profile.shape })
    assert.same({ { name = "time", unit = "ns", kind = "timed" } }, profile.metrics)
  end)

  it("is exact after 5,000 failed pcalls", function()
    local function fail()
      error "no"
    end
    local function outer()
      fail()
    end
    local function main()
      for _ = 1, 5000 do
        pcall(outer)
        leaf()
      end
    end
    assert.same({
      main = 1,
      ["main;leaf"] = 5000,
      ["main;pcall"] = 5000,
      ["main;pcall;outer"] = 5000,
      ["main;pcall;outer;fail"] = 5000,
      ["main;pcall;outer;fail;error"] = 5000,
    }, paths((pk.record(main))))
  end)

  it("puts a __close that runs during an error under the pcall", function()
    local closing = setmetatable({}, { __close = leaf })
    local function fail()
      local _ <close> = closing
      error "no"
    end
    local function main()
      pcall(fail)
    end
    assert.equal(1, paths((pk.record(main)))["main;pcall;leaf"])
  end)

  it("follows recursion 100,000 deep, and recovers from a stack overflow #slow", function()
    local function descend(depth)
      return depth > 1 and 1 + descend(depth - 1) or 1
    end
    local calls, profile = calls_in(function()
      descend(100000)
    end)
    assert.equal(100000, calls.descend)
    assert.equal(100001, profile:sizes().nodes)
    collectgarbage "stop" -- on a full stack Lua skips finalizers, which would show as leaks
    calls, profile = calls_in(function()
      assert(not pcall(descend, math.huge))
      leaf()
    end)
    collectgarbage "restart"
    assert.equal(1, calls.leaf)
    assert.equal("calls_in() callback", profile:callers("=leaf")[1].name)
  end)

  it("counts a million mutual tail calls in three nodes", function()
    local odd
    local function even(n)
      if n > 0 then
        return odd(n - 1)
      end
    end
    function odd(n)
      return even(n - 1)
    end
    local function main()
      even(1000000)
    end
    local profile = pk.record(main)
    assert.same({ main = 1, ["main;even"] = 500001, ["main;odd"] = 500000 }, paths(profile))
    assert.equal(3, profile:sizes().nodes)
  end)

  it("agrees with a model on random calls, tail calls, errors and coroutines #slow", function()
    local source = [[
      local step = ...
      local function a(...) local next, x, y = step("a", ...) if next then return next(x, y) end end
      local function b(...) local next, x, y = step("b", ...) if next then return next(x, y) end end
      return a, b
    ]]
    for seed = 1, 20 do
      math.randomseed(seed)
      local expected, functions, pool, budget = {}, {}, {}, 3000
      local function step(name, above, depth)
        local path = above .. name
        expected[path] = (expected[path] or 0) + 1
        while depth < 8 and budget > 0 and (depth == 0 or math.random(4) > 1) do
          local action, callee = math.random(7), functions[math.random(2)]
          budget = budget - 1
          if action == 1 and depth > 0 then
            return callee, above, depth + 1
          elseif action == 2 and depth > 0 then
            error "unwinds"
          elseif action == 3 and coroutine.isyieldable() then
            coroutine.yield()
          elseif action == 4 then
            local at = math.random(4)
            if not pool[at] or coroutine.status(pool[at]) == "dead" then
              pool[at] = coroutine.create(callee)
            end
            coroutine.resume(pool[at], "", 1)
          elseif action == 5 and depth > 0 then
            callee(path .. ";step;", depth + 1)
          else
            pcall(callee, path .. ";step;pcall;", depth + 1)
          end
        end
      end
      functions = { load(source)(step) }
      local found = paths((pk.record(function()
        return functions[1]("", 0)
      end)))
      for path in pairs(found) do
        found[path] = path:find "%f[%w][ab]$" and found[path] or nil
      end
      assert.same(expected, found)
    end
  end)

  it("gives each coroutine its own stack, and time suspended to nobody", function()
    local function sleeper()
      coroutine.yield()
      leaf()
    end
    local function main()
      local resume = coroutine.wrap(sleeper)
      resume()
      work(60)
      resume()
    end
    local profile = pk.record(main, { clock = "cpu" })
    local totals = sums(profile, "total")
    assert.equal("cpu", profile.metric)
    assert.equal(1, paths(profile)["sleeper;leaf"])
    assert.is_true(totals.sleeper < totals["recording.work"] / 4)
    assert.is_true(totals["recording.work"] > 40e6)
  end)

  it("finds coroutines made before the start, wherever they are kept", function()
    local function body()
      while true do
        leaf()
        coroutine.yield()
      end
    end
    local function started()
      local resume = coroutine.wrap(body)
      resume()
      return resume
    end
    local function behind(inner)
      return coroutine.wrap(function()
        inner()
      end)
    end
    local as_key, in_metatable = { [started()] = true }, setmetatable({}, { __call = started() })
    local unstarted, on_stack =
      behind(coroutine.wrap(body)), coroutine.wrap(function(...)
        coroutine.yield()
        for _, inner in ipairs { ... } do
          inner()
        end
      end)
    on_stack(started())
    local calls = calls_in(function()
      next(as_key)()
      in_metatable()
      unstarted()
      on_stack()
    end)
    assert.same({ 4, 1 }, { calls.leaf, calls.body })
  end)

  it("counts coroutines that never finish, fail or are closed, whose addresses return", function()
    local function task(fails)
      leaf()
      assert(not fails)
      coroutine.yield()
    end
    local _, profile = calls_in(function()
      for i = 1, 6000 do
        local thread = coroutine.create(task)
        coroutine.resume(thread, i % 3 == 0)
        if i % 5 == 0 then
          coroutine.close(thread)
        end
        if i % 1000 == 0 then
          collectgarbage()
        end
      end
    end)
    local found = paths(profile)
    assert.same(
      { 6000, 6000, 4000 },
      { found.task, found["task;leaf"], found["task;coroutine.yield"] }
    )
  end)

  it("takes all closures of a prototype for one function, and keeps none alive", function()
    local alive = setmetatable({}, { __mode = "k" })
    local function make(i)
      local function first()
        return i
      end
      local function second()
        return -i
      end
      return i % 3 == 0 and first or second
    end
    local calls, profile = calls_in(function()
      for i = 1, 30000 do
        local closure = make(i)
        alive[closure] = closure()
      end
      collectgarbage()
      assert(next(alive) == nil)
    end)
    assert.same({ 10000, 20000 }, { calls.first, calls.second })
    assert.equal(1, #profile:functions():where "=first")
  end)

  it("is not misled when chunks are collected and their addresses reused #slow", function()
    local calls, profile = calls_in(function()
      for i = 1, 600 do
        load(("local function f%d() end f%d()"):format(i % 3, i % 3))()
        collectgarbage(i % 10 == 0 and "collect" or "count")
      end
    end)
    assert.same({ 200, 200, 200 }, { calls.f0, calls.f1, calls.f2 })
    assert.equal(3, #profile:functions():where "name~^f%d$")
  end)

  it("charges a finalizer to the collector", function()
    local function finalize()
      work(30)
    end
    local function main()
      setmetatable({}, { __gc = finalize })
      collectgarbage()
    end
    local own = sums(pk.record(main, { clock = "cpu" }), "self")
    assert.is_nil(rawget(own, "finalize"))
    assert.is_true(own["(garbage collector)"] > 20e6)
  end)

  it("takes its own cost out #slow", function()
    -- Reading the CPU clock costs many times more than an empty call.
    local shares = {}
    for i = 1, 5 do
      local profile, spent = pk.record(function()
        local started = os.clock()
        for _ = 1, 20000 do
          leaf()
        end
        return os.clock() - started
      end, { clock = "cpu" })
      shares[i] = profile.total / 1e9 / spent
    end
    table.sort(shares)
    assert.is_true(shares[3] < 0.3, table.concat(shares, " ")) -- the median; 1 with nothing taken out
  end)

  it("starts and stops at different depths", function()
    local recorder = pk.recorder()
    local function dive(depth, action)
      if depth == 0 then
        action(recorder)
      else
        dive(depth - 1, action)
      end
      leaf()
    end
    dive(400, recorder.start)
    dive(3, recorder.stop)
    local calls = sums(recorder:profile(), "calls")
    assert.same({ 401, 4 }, { calls.leaf, calls.dive })
    assert.is_table(helper.by_name(recorder:profile():functions():where "trunc")["(truncated)"])
  end)

  it("starts in one coroutine and stops in another", function()
    local recorder = pk.recorder()
    coroutine.wrap(recorder.start)(recorder)
    leaf()
    local profile = coroutine.wrap(function()
      leaf()
      return recorder:stop()
    end)()
    assert.equal(2, sums(profile, "calls").leaf)
  end)

  it("ends early, with a warning, at the limit on memory", function()
    local limit = pk.limits.memory
    finally(function()
      pk.limits.memory = limit
    end)
    local function descend(depth)
      return depth > 0 and 1 + descend(depth - 1) or 0
    end
    pk.limits.memory = 200000
    local recorder = pk.recorder():start()
    pk.limits.memory = limit
    descend(50000)
    local profile = recorder:stop()
    assert.equal(1, #profile.warnings)
    assert.matches("ended early", profile.warnings[1])
    assert.is_true(sums(profile, "calls").descend < 50000)
  end)
end)
