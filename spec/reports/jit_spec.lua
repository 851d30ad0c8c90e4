local helper = require "spec.support.helper"
local pk = require "profkit"

local SCRIPT = [[
local function closures(n)
  local sum = 0
  for i = 1, n do
    local f = function() return i end
    sum = sum + f()
  end
  return sum
end
local function fast(n)
  local sum = 0
  for i = 1, n do sum = (sum + i) % 1009 end
  return sum
end
local function off(n)
  local sum = 0
  for i = 1, n do sum = (sum + i) % 1009 end
  return sum
end
jit.off(off)
closures(4e6)
fast(2e7)
off(1e7)
]]

describe("the report jit", function()
  it("has a row for each loop with a reason, and none for an abort that was overcome", function()
    local p = assert(pk.load "spec/fixtures/agent/marks.profile")
    local reason = "NYI: bytecode FNEW at app.lua:12"
    for _, same in ipairs { p, p:where_label "route=/cart", assert(pk.parse(p:report "profkit")) } do
      assert.same({
        {
          name = "cart",
          file = "app.lua",
          line = 11,
          interpreted = 4e6,
          compiled = 4e6,
          reason = reason,
        },
        { name = "cart", file = "app.lua", line = 10, interpreted = 0, compiled = 4e6 },
      }, { table.unpack(same:rows "jit") })
    end
    assert.matches("25.0% interpreted, 50.0% compiled, 25.0% in C", p:report "jit", 1, true)
  end)

  it("says how to get a profile that it can use", function()
    local p = assert(pk.load "spec/fixtures/agent/small.profile")
    assert.matches("record %-%-lua luajit", helper.failure(p.rows, p, "jit"))
  end)

  it("gives the aborts of luajit -jv, on the loops that ran in the interpreter", function()
    local dir <close> = helper.directory()
    local script, expected, counted = dir:file("s.lua", SCRIPT), {}, {}
    local _, log = helper.shell("luajit -jv " .. helper.quote(script))
    for line, reason in log:gmatch "%[TRACE %-%-%- [^\n]-s%.lua:(%d+) %-%- ([^\n]*)%]" do
      expected[line .. " " .. reason] = true
    end
    helper.profkit("record", "--lua", "luajit", "-o", dir:file "out.profkit", script)
    local p = assert(pk.load(dir:file "out.profkit"))
    local aborts = p:use("aborts"):columns "samples"
    for i = 1, aborts.count do
      local labels = aborts.labels[i]
      if aborts.cost[i] ~= 0 and labels.jit_line == "3" then
        counted["3 " .. labels.jit_reason:gsub(" %(%u+%)", "")] = true
      end
    end
    -- Which side traces are tried varies from run to run, but not what stops the loop.
    assert.is_true(expected[assert(next(counted))])

    local places = {}
    for _, row in ipairs(p:rows "jit") do
      places[row.name] = places[row.name] or row
    end
    assert.equal(3, places.closures.line)
    assert.matches("^NYI: bytecode.*FNEW.* at s.lua:4$", places.closures.reason)
    assert.matches("jit.off", places.off.reason)
    assert.equal(0, places.off.compiled)
    assert.is_true(places.fast.compiled > 4 * places.fast.interpreted)
  end)
end)
