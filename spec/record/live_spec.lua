local helper = require "spec.support.helper"
local pk = require "profkit"
local recording = require "spec.support.recording"

local lines, sums = recording.lines, recording.sums

-- `leak` and `churn` allocate alike, 1 to 49.
local LEAKY = [[
local cache = {}
local function leak(i) cache[1] = { cache[1], i } end
local function churn(i) local kept = {} for _ = 1, 49 do kept[1] = { kept[1], i } end end
for i = 1, 2000 do leak(i) churn(i) end
]]

local function heap()
  repeat -- what earlier specs left may take several cycles to go
    local before = collectgarbage "count"
    collectgarbage()
    collectgarbage()
  until collectgarbage "count" >= before
  return collectgarbage "count" * 1024
end

local function live(profile)
  return sums(profile:use "live_bytes", "self")
end

describe("live memory", function()
  it("is mostly a leak that is a fiftieth of what is allocated", function()
    local profile = pk.record(load(LEAKY .. "return cache"), { mode = "alloc", interval = 512 })
    assert.is_true(sums(profile, "self").leak < 0.05 * profile.total)
    assert.is_true(live(profile).leak > 0.9 * profile:use("live_bytes").total)
  end)

  it("is what Lua itself counts, in the exact mode", function()
    -- It makes no short string, or Lua might resize its table of those.
    local build = load [[
      local kept, text = {}, ("x"):rep(60)
      for i = 1, 3000 do
        local item = { text .. text, function() return i end }
        kept[#kept + 1] = i % 3 == 0 and item or nil
      end
      return kept
    ]]
    local recorder <close> = pk.recorder({ mode = "alloc", exact = true }):start()
    local before = heap()
    local kept = build()
    local grown = heap() - before
    local profile = recorder:stop():focus "=(main chunk) && file~local kept"
    assert.near(grown, profile:use("live_bytes").total, 0.01 * grown)
    -- The list, and a table, a string and a closure for each item.
    assert.equal(1 + 3 * #kept, profile:use("live_objects").total)
  end)

  for _, exact in ipairs { true, false } do
    local options = { mode = "alloc", exact = exact }

    it(("has a resized block at its last size and line (exact: %s)"):format(exact), function()
      local grow = load(
        "local list = {}\nfor i = 1, 1 << 15 do list[i] = i end\nlist[#list + 1] = 0\nreturn list",
        "=grow"
      )
      local before = heap()
      local list = grow()
      local size = heap() - before
      local found = lines(pk.record(grow, options):use "live_bytes", "grow")
      assert.near(size, found[3], 0.05 * size)
      assert.is_true((found[2] or 0) < 100)
      assert.is_table(list)
    end)

    it(("leaves out what only a finalizer was waiting for (exact: %s)"):format(exact), function()
      local finalized = { __gc = function() end }
      local profile = pk.record(function()
        for _ = 1, 100 do
          setmetatable({ ("x"):rep(10000) }, finalized)
        end
      end, options)
      assert.equal(0, live(profile)["string.rep"])
    end)
  end

  it("can be compared between two snapshots, and sees frees during a pause", function()
    local early, late = {}, {}
    local function fill(list)
      list[1] = ("x"):rep(100000)
    end
    local function grow(list)
      list[1] = ("y"):rep(300000)
    end
    local recorder <close> = pk.recorder({ mode = "alloc", exact = true, metric = "live_bytes" })
      :start()
    fill(early)
    local first = recorder:profile()
    grow(late)
    recorder:pause()
    early[1] = nil
    local second = recorder:profile()
    assert.near(100000, sums(first, "total").fill, 500)
    assert.near(0, sums(second, "total").fill, 500)
    local changes = helper.by_name(assert(pk.diff(first, second)):rows(), "change")
    assert.near(200000, changes["string.rep"], 1000)
    assert.equal(0, sums(recorder:reset():profile(), "total").grow)
  end)

  for _, exact in ipairs { true, false } do
    it(("is a level that grows as Lua's own count does (exact: %s)"):format(exact), function()
      local recorder <close> = pk.recorder({ mode = "alloc", exact = exact }):start()
      local kept, grown = {}, {}
      local steps = load [[
        local kept = ...
        local function fill() for _ = 1, 20000 do kept.list = { kept.list, 1, 2, 3 } end end
        local function churn() for _ = 1, 20000 do local _ = { 1, 2, 3, 4 } end end
        local function drop() kept.list = nil end
        return { fill, churn, drop, fill }
      ]](kept)
      for i, step in ipairs(steps) do
        local before = heap()
        local _ <close> = recorder:span("step", { number = i })
        step()
        grown[i] = heap() - before
      end
      local profile = recorder:stop()
      local margin = grown[1] * (exact and 0.01 or 0.05)
      local rows = profile:rows "slowest"
      assert.equal(4, #rows)
      for _, row in ipairs(rows) do
        local range = profile:use("live"):between(row.between)
        assert.near(grown[row.arguments.number], range.total, margin)
        assert.near(grown[row.arguments.number], sums(range, "self").fill, margin)
      end
      assert.same(live(profile), sums(profile:use "live", "self"))
      assert.equal("live", profile:timed().metric)
    end)
  end

  it("keeps its level when there are too many changes to keep each", function()
    local recorder <close> = pk.recorder({ mode = "alloc", exact = true }):start()
    local list
    local function grow()
      list = { list }
    end
    local before = heap()
    grow()
    local size = heap() - before
    for _ = 2, 70000 do
      recorder:span("apart"):close()
      grow()
    end
    local level = recorder:stop():use("live"):focus "=grow"
    assert.equal(70000 * size, level.total)
    assert.is_true(level:columns("events").count < 65536)
  end)

  local function run(program, script, arguments, environment)
    local dir <close> = helper.directory()
    local _, said = recording.run(dir, program, script, arguments, environment)
    return assert(pk.load(dir:file "out.profkit")):use "live_bytes", said
  end

  for ending, code in pairs {
    ["its end"] = "",
    ["a return"] = "do return 1, 2 end",
    ["a tail call"] = "return (function() return #cache end)()",
    ["an error"] = "error 'oops'",
    ["os.exit"] = "os.exit(0)",
  } do
    it("has what a script's own variables held at " .. ending, function()
      -- The last call leaves a large dead value on the stack, above the chunk's variables.
      local dead = "local function last() local a = ('x'):rep(1e6) end last() "
      local profile = run(
        "profkit record --mode alloc --interval 512 -o out.profkit",
        LEAKY .. dead .. code,
        "a b"
      )
      assert.is_true(live(profile).leak > 0.9 * profile.total)
    end)
  end

  it("has that under profkit.auto too, or says why not", function()
    local variables = "PROFKIT_MODE=alloc PROFKIT_INTERVAL=512 PROFKIT_OUTPUT=out.profkit"
    local profile, said = run("lua -l profkit.auto", LEAKY, "", variables)
    assert.is_true(live(profile).leak > 0.9 * profile.total)
    assert.equal("", said)
    said = select(2, run("lua", "require 'profkit.auto' " .. LEAKY, "", variables))
    assert.matches("include garbage.*use profkit record", said)
  end)
end)
