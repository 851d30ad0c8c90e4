local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local failure, paths, sums, work = helper.failure, recording.paths, recording.sums, recording.work
local coroutine = coroutine

local function leaf() end

--- Costs something in every mode: on a busy machine a timer's tick may be long in coming.
local function busy(recorder, name)
  local limit = os.clock() + 5
  repeat
    local _ = ("x"):rep(200000)
    work(10)
  until sums(recorder:profile(), "total")[name] > 0 or os.clock() > limit
end

local function labels_of(profile, name)
  local found = {}
  for sample in profile:focus("=" .. name):samples() do
    local labels = sample.labels or {}
    if sample.cost > 0 then
      found[("%s %s"):format(labels.route, labels.user)] = true
    end
  end
  return found
end

describe("labels", function()
  it("count each call under those that its coroutine had, across yields", function()
    local recorder <close> = pk.recorder():start()
    local function serve(route, count)
      recorder:label { route = route }
      for _ = 1, count do
        leaf()
        coroutine.yield()
      end
      recorder:label { route = false }
      leaf()
    end
    local cart, home = coroutine.create(serve), coroutine.create(serve)
    for _ = 1, 10 do
      coroutine.resume(cart, "/cart", 3)
      coroutine.resume(home, "/", 5)
    end
    local profile = recorder:stop()
    assert.equal(3, sums(profile:where_label "route=/cart", "calls").leaf)
    assert.equal(5, sums(profile:where_label "route=/", "calls").leaf)
    assert.same({ 10, 2 }, { sums(profile, "calls").leaf, sums(profile, "calls").serve })
  end)

  for _, mode in ipairs(recording.MODES) do
    it(("add up, are removed, and outlast a reset (%s)"):format(mode), function()
      local recorder <close> = pk.recorder { mode = mode }
      -- stylua: ignore start
      local function first() busy(recorder, "first") end
      local function second() busy(recorder, "second") end
      local function other() busy(recorder, "other") end
      -- stylua: ignore end
      recorder:label({ route = "/" }):start():label({ user = 7 }):reset()
      first()
      coroutine.wrap(other)()
      recorder:label { route = false }
      second()
      local profile = recorder:stop()
      assert.same({ ["/ 7"] = true }, labels_of(profile, "first"))
      assert.same({ ["nil 7"] = true }, labels_of(profile, "second"))
      assert.same({ ["nil nil"] = true }, labels_of(profile, "other"))
    end)
  end

  it("are checked", function()
    local recorder = pk.recorder()
    assert.matches("takes a table", failure(recorder.label, recorder, "route"))
    assert.matches("names for keys", failure(recorder.label, recorder, { "route" }))
    assert.matches("a number or false, not a table", failure(recorder.label, recorder, { a = {} }))
  end)
end)

describe("a pause", function()
  it("leaves out its calls, and the stack may change meanwhile", function()
    local recorder <close> = pk.recorder():start()
    local born
    local function before()
      leaf()
      recorder:pause():pause()
      leaf()
      born = coroutine.wrap(function()
        coroutine.yield()
        leaf()
      end)
      born()
    end
    local function after()
      assert.is_nil(debug.gethook()) -- so it runs at full speed
      recorder:resume():resume()
      leaf()
      born()
    end
    before()
    assert.equal("recorder (trace, paused)", tostring(recorder))
    after()
    local profile = recorder:pause():stop()
    assert.same({}, profile.warnings)
    assert.same(
      { before = 1, after = 1, ["coroutine.wrap() callback"] = 1 },
      helper.by_name(profile:callers "=leaf", "calls")
    )
  end)

  for _, mode in ipairs(recording.MODES) do
    it(("costs nothing (%s)"):format(mode), function()
      local recorder <close> = pk.recorder({ mode = mode }):start():pause()
      -- stylua: ignore start
      local function unseen() work(40) local _ = ("x"):rep(200000) end
      local function seen() busy(recorder, "seen") end
      -- stylua: ignore end
      unseen()
      assert.equal(0, sums(recorder:profile(), "total").unseen)
      unseen()
      recorder:resume()
      seen()
      local totals = sums(recorder:stop(), "total")
      assert.same({ 0, 0, true }, { totals.unseen, totals["(host)"], totals.seen > 0 })
    end)
  end

  it("gives the host nothing when it ends in a coroutine", function()
    local recorder <close> = pk.recorder():start():pause()
    coroutine.wrap(function()
      recorder:resume()
      coroutine.yield()
    end)()
    assert.equal(0, sums(recorder:stop(), "total")["(host)"])
  end)

  it("does not put off the end of a duration, after which it does nothing", function()
    local recorder = pk.recorder { duration = 0.02 }
    assert.matches("not been started", failure(recorder.pause, recorder))
    recorder:start():pause()
    local limit = os.time() + 60
    while tostring(recorder):find "paused" and os.time() < limit do
    end
    assert.equal("recorder (trace, stopped)", tostring(recorder:resume():label { a = 1 }))
  end)
end)

describe("nested coroutines", function()
  it("are under whichever call resumes them", function()
    local function generate()
      while true do
        leaf()
        coroutine.yield()
      end
    end
    local next_value = coroutine.wrap(generate)
    local function one()
      next_value()
    end
    local function two()
      next_value()
      next_value()
    end
    local function main()
      one()
      coroutine.resume(coroutine.create(two))
    end
    local found = paths((pk.record(main, { nest_coroutines = true })))
    assert.equal(1, found["main;one;(wrapped coroutine);generate;leaf"])
    assert.equal(2, found["main;coroutine.resume;two;(wrapped coroutine);generate;leaf"])
  end)

  for _, mode in ipairs(recording.MODES) do
    it(("have their resumers' stacks and labels (%s)"):format(mode), function()
      local recorder <close> = pk.recorder { mode = mode, nest_coroutines = true }
      local function inner()
        recorder:label({ user = 7 }):start()
        busy(recorder, "busy")
      end
      local function middle()
        coroutine.wrap(inner)()
      end
      local function outer()
        recorder:label { route = "/", user = 1 }
        assert(coroutine.resume(coroutine.create(middle)))
      end
      outer()
      local profile = recorder:stop()
      local route = profile:from("=outer"):from("=coroutine.resume"):from("=middle"):focus "=busy"
      assert.is_true(route.total > 0)
      assert.equal(profile:focus("=busy").total, route.total)
      assert.same({ ["/ 7"] = true }, labels_of(profile, "busy"))
    end)
  end
end)

describe("tracing with many sets of labels", function()
  it("keeps no copy of the recorder's own calls for each", function()
    local recorder <close> = pk.recorder():start()
    for i = 1, 1000 do
      recorder:label { id = i }
    end
    local nodes = recorder.session:state().nodes
    assert.equal(1000, #recorder:stop():labels().id)
    local stack_depth = select(2, debug.traceback():gsub("\n", ""))
    assert.is_true(nodes < 1000 * (stack_depth + 10), nodes)
  end)
end)
