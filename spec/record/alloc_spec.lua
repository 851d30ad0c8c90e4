local pk = require "profkit"
local recording = require "spec.support.recording"

local lines, sums = recording.lines, recording.sums

--- The bytes that Lua itself says a function allocates.
local function weight(action)
  action() -- which makes room on the stack
  collectgarbage "stop"
  local before = collectgarbage "count"
  action()
  local bytes = (collectgarbage "count" - before) * 1024
  collectgarbage "restart"
  return math.tointeger(bytes)
end

local MIXED = [[
local text, count = ...
for i = 1, count do
  local empty = {}
  local closure = function() end
  local long = text .. text
  local sum = i + 1
end
]]
local TEXT = ("x"):rep(100)

-- stylua: ignore
local SIZES = {
  [3] = weight(function() return {} end),
  [4] = weight(function() return function() end end),
  [5] = weight(function() return TEXT .. TEXT end),
}

local function mixed(count, options)
  local chunk = load(MIXED, "=mixed")
  return (pk.record(function()
    chunk(TEXT, count)
  end, options))
end

local function assert_near(expected, found, share)
  assert.near(expected, found, expected * share)
end

describe("recording allocations", function()
  it("is exact on request, in bytes and objects, line by line", function()
    local profile = mixed(1000, { mode = "alloc", exact = true })
    assert.same({
      { name = "bytes", unit = "bytes", kind = "exact" },
      { name = "objects", unit = "count", kind = "exact" },
      { name = "live_bytes", unit = "bytes", kind = "exact" },
      { name = "live_objects", unit = "count", kind = "exact" },
      { name = "live", unit = "bytes", kind = "exact", level = true },
    }, profile.metrics)
    local found = lines(profile, "mixed")
    for line, size in pairs(SIZES) do
      assert.equal(1000 * size, found[line])
    end
    assert.same({ [3] = 1000, [4] = 1000, [5] = 1000 }, lines(profile:use "objects", "mixed"))
  end)

  it("keeps the line of every call", function()
    local twice = load("local make = ...\nmake(100)\nmake(300)", "=twice")
    local function make(count)
      for _ = 1, count do
        local _ = {}
      end
    end
    local profile = pk.record(twice, { mode = "alloc", exact = true }, make):use "objects"
    local totals = {}
    for _, row in ipairs(profile:line_costs "file=twice") do
      totals[row.line] = row.total
    end
    assert.same({ 100, 300 }, { totals[2], totals[3] })
  end)

  it("samples by default, with the same totals and nearly the same lines", function()
    local profile = mixed(100000, { mode = "alloc", interval = 1024 })
    assert.same(
      { name = "bytes", unit = "bytes", kind = "sampled", period = 1024 },
      profile.metrics[1]
    )
    for line, size in pairs(SIZES) do
      assert_near(100000 * size, lines(profile, "mixed")[line], 0.15)
    end
    assert_near(300000, profile:use("objects").total, 0.01)
  end)

  it("has the total within 3% however short the run", function()
    for _, count in ipairs { 100, 3000, 100000 } do
      assert_near(
        count * (SIZES[3] + SIZES[4] + SIZES[5]),
        mixed(count, { mode = "alloc" }).total,
        0.03
      )
    end
  end)

  for _, exact in ipairs { false, true } do
    describe(exact and "exactly" or "by sampling", function()
      local options = { mode = "alloc", exact = exact }

      it("puts the growth of a table on the line that grew it", function()
        local grow = load("local list = {}\nfor i = 1, 1 << 17 do\nlist[i] = i\nend", "=grow")
        local profile = pk.record(grow, options)
        -- Lua 5.5 makes each array anew, and their sizes 1, 2, 4 and so on add up to twice the last.
        assert_near(
          weight(grow) * (_VERSION == "Lua 5.4" and 1 or 2),
          lines(profile, "grow")[3],
          0.03
        )
      end)

      it("charges a C function, and a coroutine made earlier", function()
        local function body()
          coroutine.yield()
          local _ = ("x"):rep(1000000)
        end
        local resume = coroutine.wrap(body)
        resume()
        local profile = pk.record(resume, options)
        assert.is_true(sums(profile, "self")["string.rep"] > 970000)
        assert.equal("body", profile:callers("=string.rep")[1].name)
      end)

      it("survives samples that fall as stacks grow and shrink #slow", function()
        local function descend(depth)
          return depth > 0 and 1 + descend(depth - 1) or 0
        end
        local profile = pk.record(function()
          for depth = 100, 3000, 100 do
            coroutine.wrap(descend)(depth)
            descend(depth)
            collectgarbage()
          end
        end, { mode = "alloc", exact = exact, interval = 2048 })
        assert.is_true(sums(profile, "self").descend > 0.9 * profile.total)
      end)

      it("charges nothing to a program that allocates nothing", function()
        local idle = load("for _ = 1, 1000 do end", "=idle")
        assert.is_true(pk.record(idle, options).total < 1000)
      end)
    end)
  end
end)
