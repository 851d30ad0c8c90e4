--- p:trim, where its limit cuts. spec/browser/parity.test.js checks whole profiles.

local helper = require "spec.support.helper"
local pk = require "profkit"

local function costs_by_stack(profile)
  local costs = {}
  for frames, cost in profile:stacks() do
    for i, fn in ipairs(frames) do
      frames[i] = fn.name
    end
    costs[table.concat(frames, ";")] = cost
  end
  return costs
end

describe("p:trim", function()
  it("merges the lightest branches, and keeps their cost", function()
    local stacks = { ["main;big"] = 90, ["main;a;x"] = 4, ["main;b"] = 6 }
    local trimmed, threshold = helper.stacks(stacks):trim { limit = 2 }
    local expected = { ["main;big"] = 90, ["main;(merged small calls)"] = 10 }
    assert.are.same(expected, costs_by_stack(trimmed))
    assert.is_true(threshold > 6 and threshold <= 90)
    trimmed, threshold = helper.stacks(stacks):trim { limit = 5, subset = true }
    assert.are.same({ stacks, 0, false }, { costs_by_stack(trimmed), threshold, trimmed.estimated })
  end)

  it("draws a subset of whole stacks that stands for the light ones", function()
    local stacks = { ["main;big"] = 100 }
    for i = 1, 100 do
      stacks[("main;f%d;leaf"):format(i)] = 1
    end
    local subset = helper.stacks(stacks):trim { limit = 30, subset = true }
    assert.is_near(200, subset.total, 1e-9)
    assert.is_true(subset.self_estimated)
    local count = subset:columns("nodes").count
    assert.is_true(count > 10 and count <= 30)
    for stack in pairs(costs_by_stack(subset)) do
      assert.is_not_nil(stacks[stack])
    end
  end)

  it("bounds the events, and keeps their cost and the duration", function()
    local builder, times = pk.builder(), pk.range(100000)
    local node = builder:node(nil, builder:fn { name = "main" })
    builder:samples { node = node, time = times, cost = 2 }
    local trimmed = assert(builder:finish()):trim { limit = 1000 }
    local events = trimmed:columns "events"
    assert.is_true(events.count < 5000)
    assert.are.same({ 200000, 99999 }, { events.cost:sum(), trimmed.duration })
  end)

  it("estimates a graph's stacks for each metric", function()
    local text = "events: A B\nfn=f\n1 1 2\ncfn=g\ncalls=1 1\n1 3 4\nfn=g\n1 3 4\n"
    local trimmed = assert(pk.parse(text, { parser = "callgrind" })):trim()
    assert.are.same({ f = 1, ["f;g"] = 3 }, costs_by_stack(trimmed))
    assert.are.same({ f = 2, ["f;g"] = 4 }, costs_by_stack(trimmed:use "B"))
  end)
end)

describe("column:bytes", function()
  it("gives the byte planes of the narrowest type", function()
    assert.are.equal("", pk.column({ 0, false }):bytes())
    assert.are.equal("\1\0\255", pk.column({ 1, false, 255 }):bytes())
    assert.are.equal("\1\2\0\1", pk.column({ 1, 258 }):bytes())
    assert.are.equal(("<i4"):pack(-2), pk.column({ -2 }):bytes())
    assert.are.equal(("<d"):pack(0.5), pk.column({ 0.5 }):bytes())
    assert.are.equal(("<d"):pack(1 << 31), pk.column({ 1 << 31 }):bytes())
    assert.has_error(function()
      pk.column({ "a" }):bytes()
    end, "a column to encode must hold only numbers")
  end)
end)
