local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local now = require("profkit.core").nanoseconds

describe("recorder:span", function()
  for _, mode in ipairs(recording.MODES) do
    it("times requests that take turns in coroutines, in the mode " .. mode, function()
      local recorder <close> = pk.recorder({ mode = mode }):start()
      local inside, outside, requests = {}, {}, {}
      local function handle(id)
        recorder:label { user = id % 2 }
        local before = now()
        do
          local route = id % 3 == 0 and "/cart" or "/"
          local _ <close> = recorder:span("request", { route = route, id = id })
          local start = now()
          coroutine.yield()
          recording.work(1)
          inside[id] = now() - start
        end
        outside[id] = now() - before
      end
      for id = 1, 9 do
        requests[id] = coroutine.wrap(handle)
        requests[id](id)
      end
      for id = 9, 1, -1 do
        requests[id]()
      end
      local profile = recorder:stop()
      assert.same({}, profile.warnings)
      local by_route = profile:rows("latency", { by = "route" })
      assert.same({ ["/cart"] = 3, ["/"] = 6 }, helper.by_name(by_route, "count"))
      for place, row in ipairs(profile:rows("slowest", { limit = 0 })) do
        assert.same({ "request", place }, { row.name, row.arguments.id })
        assert.is_true(inside[place] <= row.duration and row.duration <= outside[place])
      end
      assert.equal(5, profile:where_label("user=1"):rows("latency")[1].count)
      assert.equal(9, profile:focus("=handle"):rows("latency")[1].count)
    end)
  end

  it("gives the range of the samples that were taken during it", function()
    local recorder <close> = pk.recorder({ mode = "sample", clock = "wall", rate = 1000 }):start()
    local function during()
      recording.work(40)
    end
    local function around()
      recording.work(20)
    end
    around()
    local span = recorder:span "request"
    during()
    span:close()
    around()
    span:close()
    local profile = recorder:stop()
    local rows = profile:rows "slowest"
    local zoomed = recording.sums(profile:between(rows[1].between), "total")
    assert.same({ 1, 0 }, { #rows, zoomed.around })
    assert.is_true(zoomed.during > 0)
    assert.equal(recording.sums(profile, "total").during, zoomed.during)
  end)

  it("ends at an error, and counts only those of the present recording", function()
    local recorder <close> = pk.recorder()
    recorder:span("before the start"):close()
    local early = recorder:start():span "before the reset"
    recorder:span("forgotten"):close()
    recorder:reset()
    early:close()
    recorder:pause():span("paused"):close()
    recorder:resume()
    pcall(function()
      local _ <close> = recorder:span "failed"
      error "oops"
    end)
    local _ <close> = recorder:span "unfinished"
    assert.same({}, recorder:profile().warnings)
    local profile = recorder:stop()
    assert.same({ failed = 1 }, helper.by_name(profile:rows "latency", "count"))
    assert.matches("ended inside 1 span", profile.warnings[1])
  end)

  it("keeps the longest within pk.limits.spans, and counts the rest", function()
    local restore = helper.limit("spans", 10000)
    finally(restore)
    local recorder <close> = pk.recorder({ mode = "sample" }):start()
    restore() -- so that only the recorder drops any
    local whole = recorder:span "whole"
    for i = 1, 3000 do
      recorder:span("part " .. i, { id = i }):close()
    end
    whole:close()
    local profile = recorder:stop()
    local spans = profile:columns "spans"
    assert.is_true(spans.count < 10000 / 32)
    assert.equal(3001, spans.count + spans.dropped)
    assert.equal("whole", profile:rows("slowest")[1].name)
  end)

  it("takes any text, and refuses what is not plain", function()
    local recorder <close> = pk.recorder():start()
    local arguments = { text = 'a"\0\n', ok = false, share = 0.5 }
    recorder:span("a\0;b", arguments):close()
    for _, wrong in ipairs { {}, { "a", "b" }, { "a", { 1 } }, { "a", { b = {} } } } do
      local _, problem = pcall(recorder.span, recorder, table.unpack(wrong))
      assert.matches("a %a+[ ,]", problem)
    end
    local rows = recorder:stop():rows "slowest"
    assert.same({ 1, "a\0;b", arguments }, { #rows, rows[1].name, rows[1].arguments })
  end)

  it("is saved in a .profkit file, with what was run and when", function()
    local dir <close> = helper.directory()
    local script = [[
      local recorder <close> = require("profkit").recorder({ output = "run.profkit" }):start()
      local _ <close> = recorder:span("request", { route = "/cart" })
    ]]
    local before = os.time()
    recording.run(dir, "lua", script, "a 'b c'")
    local profile = assert(pk.load(dir:file "run.profkit"))
    assert.equal("/cart", profile:rows("latency", { by = "route" })[1].name)
    assert.equal("script.lua a 'b c'", profile.command)
    assert.is_true(before <= profile.recorded and profile.recorded <= os.time())
    recording.run(dir, "profkit record -o whole.profkit", "", "c")
    assert.equal("script.lua c", assert(pk.load(dir:file "whole.profkit")).command)
  end)
end)
