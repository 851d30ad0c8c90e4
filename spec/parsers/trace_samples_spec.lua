local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"
local saved = require "spec.support.saved"

local CHUNKS = parsing.fixture "trace/profile-chunks.json"
local HERMES = parsing.fixture "trace/hermes.json"

local edited = parsing.edited

local function costly_stacks(profile)
  local stacks = helper.folded(profile)
  for stack, cost in pairs(stacks) do
    stacks[stack] = cost ~= 0 and cost or nil
  end
  return stacks
end

describe("V8's samples in a trace", function()
  it("are joined by id, in order of time, beside the spans", function()
    local profile = parsing.clean("trace", CHUNKS)
    assert.same(
      { "cpu", "us", 100000 },
      { profile.metric, profile.unit, profile:use("time").total }
    )
    assert.same({
      ["(anonymous)"] = 20 + 10,
      ["(anonymous);total"] = 30,
      ["(anonymous);total;sort"] = 30,
      ["(idle)"] = 7,
      ["(no stack)"] = 1,
    }, costly_stacks(profile))
  end)

  it("are shown without the column of calls that the spans have", function()
    local profile = parsing.clean("trace", CHUNKS)
    assert.not_matches("calls", tostring(profile:top(3)))
    assert.matches("calls", tostring(profile:use("time"):top(3)))
  end)

  it("keep their thread, their own lines, and their time on the spans' clock", function()
    local profile = parsing.clean("trace", CHUNKS)
    assert.same({ main = 90, ["3"] = 8 }, parsing.costs_by(profile, "thread"))
    local at = "http://localhost:8080/cart.js:"
    local lines = { [at .. 2] = 20, [at .. 3] = 10, [at .. 11] = 30, none = 38 }
    assert.same(lines, parsing.costs_by(profile))
    assert.same({ ["(anonymous);total"] = 30 }, costly_stacks(profile:between "30us..60us"))
  end)

  it("count once where two profiles cover one thread", function()
    local doubled = edited(CHUNKS, '"tid":3,"ts":1020', '"tid":2,"ts":1020')
    assert.equal(90, parsing.clean("trace", doubled).total)
    local longer = assert(pk.parse(edited(doubled, "[0,7,1]", "[0,179,1]")))
    assert.equal(90, longer.total)
    assert.matches("100 us by which it outlasts", longer.warnings[1])
  end)

  it("add up where one profile follows another, even with its id", function()
    local later = edited(CHUNKS, '"tid":3,"ts":1020,"id":"0x2"', '"tid":2,"ts":1200,"id":"0x1"')
    later = edited(later, '"ts":1060,"id":"0x2"', '"ts":1260,"id":"0x1"')
    assert.same({ main = 98 }, parsing.costs_by(parsing.clean("trace", later), "thread"))
  end)

  it("are left out with a warning if their start is lost, or their times", function()
    for _, edit in ipairs { { '"ts":1020,"id":"0x2"', '"id":"0x3"' }, { "[0,7,1]", "[0]" } } do
      local profile = assert(pk.parse(edited(CHUNKS, table.unpack(edit))))
      assert.equal(90, profile.total)
      assert.matches("left out: %d sample event", profile.warnings[1])
    end
  end)

  it("keep their cost, with a warning, if their nodes are lost", function()
    local profile = assert(pk.parse(edited(CHUNKS, '{"id":3,', '{"id":7,')))
    local stacks = costly_stacks(profile)
    assert.same({ 30, 30, 2 }, { stacks["(unknown)"], stacks["(unknown);sort"], #profile.warnings })
  end)

  it("are read from old Chrome's one event", function()
    local profile = parsing.fixture "cpuprofile/negative-delta.cpuprofile"
    local event =
      '[{"ph":"I","name":"CpuProfile","pid":1,"ts":9,"args":{"data":{"cpuProfile":%s}}}]'
    local trace = parsing.clean("trace", event:format(profile))
    assert.same(costly_stacks(assert(pk.parse(profile))), costly_stacks(trace))
  end)
end)

describe("Hermes's samples in a trace", function()
  it("last until the next of their thread", function()
    local profile = parsing.clean("trace", HERMES)
    assert.same({
      ["(no stack)"] = 10,
      ["(anonymous)"] = 5,
      ["(anonymous);solve"] = 60,
      ["(anonymous);solve;[Native] sort"] = 5,
    }, costly_stacks(profile))
    assert.same({ js = 75, ["6"] = 5 }, parsing.costs_by(profile, "thread"))
    assert.equal(45, profile:between("30us..").total)
  end)

  it("may name their stacks by any text", function()
    local named = edited(edited(HERMES, '"sf":5', '"sf":"leaf"'), '"5":{', '"leaf":{')
    assert.same(costly_stacks(pk.parse(HERMES)), costly_stacks(parsing.clean("trace", named)))
  end)

  it("have one function for all its positions, and the line of every frame", function()
    local profile, totals = parsing.clean("trace", HERMES), {}
    local solve = profile:top(1)[1]
    assert.same(
      { "solve", "http://localhost:8081/a.js", 5 },
      { solve.name, solve.file, solve.line }
    )
    for _, row in ipairs(profile:line_costs()) do
      totals[row.line] = row.total
    end
    assert.same({ [2] = 70, [6] = 20, [7] = 45 }, totals)
  end)
end)

describe("a trace with samples", function()
  it("survives saving, cutting and damage", function()
    for _, text in ipairs { CHUNKS, HERMES } do
      saved.check_variants(text, "trace")
      saved.check_cuts(text, "trace")
      saved.check_damage(text, "trace")
    end
  end)
end)
