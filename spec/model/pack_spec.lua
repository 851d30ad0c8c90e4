--- p:pack, where its limit cuts. spec/browser/parity.test.js checks whole tables.

local helper = require "spec.support.helper"
local pk = require "profkit"

--- A column whose cells are one byte each.
local function cells(columns, name)
  assert.are.equal(columns.count, #columns[name])
  return { columns[name]:byte(1, -1) }
end

local function sorted(list)
  table.sort(list)
  return list
end

describe("p:pack", function()
  it("merges the lightest branches, and keeps their cost", function()
    local profile = helper.stacks { ["main;big"] = 90, ["main;a;x"] = 4, ["main;b"] = 6 }
    local packed = profile:pack("stacks", { limit = 2 })
    assert.are.same({ 10, 90 }, sorted(cells(packed.costs[1], "cost")))
    assert.are.same({ 3, 0 }, { packed.nodes.count, sorted(cells(packed.nodes, "fn"))[1] })
    assert.is_true(packed.threshold > 6 and packed.threshold <= 90)
    assert.are.equal(0, profile:pack("stacks").threshold)
  end)

  it("draws a subset of whole stacks that stands for those that it merges", function()
    local stacks = { ["main;big"] = 100 }
    for i = 1, 100 do
      stacks[("main;f%d;leaf"):format(i)] = 1
    end
    local profile = helper.stacks(stacks)
    local subset, sum = profile:pack("stacks", { limit = 30, subset = true }).subset, 0
    for _, cost in ipairs(cells(subset.costs[1], "cost")) do
      sum = sum + cost
    end
    assert.are.equal(200, sum)
    assert.is_true(subset.nodes.count > 10 and subset.nodes.count <= 30)
    assert.are_not.equal(0, sorted(cells(subset.nodes, "fn"))[1])
    assert.is_nil(profile:pack("stacks", { subset = true }).subset)
  end)

  it("leaves out the lightest arcs, and no function", function()
    local profile = helper.stacks { ["main;big"] = 90, ["main;a"] = 4, ["main;b"] = 6 }
    local packed = profile:pack("graph", { limit = 2 })
    assert.are.same({ 6, 90 }, sorted(cells(packed.arcs, "total")))
    assert.are.same({ 4, 6, 90, 100 }, sorted(cells(packed.functions, "total")))
    assert.is_true(packed.least > 4 and packed.least <= 6)
  end)

  it("estimates a graph's stacks for one metric, and leaves as_stacks with all", function()
    local text = "events: A B\nfn=f\n1 1 2\ncfn=g\ncalls=1 1\n1 3 4\nfn=g\n1 3 4\n"
    local graph = assert(pk.parse(text, { parser = "callgrind" }))
    assert.are.same({ 1, 3 }, cells(graph:pack("stacks").costs[1], "cost"))
    assert.are.same({ 2, 4 }, cells(graph:use("B"):pack("stacks").costs[1], "cost"))
    assert.are.equal(6, graph:as_stacks():use("B").total)
  end)
end)
