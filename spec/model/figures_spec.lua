local helper = require "spec.support.helper"
local model = require "spec.support.model"
local pk = require "profkit"

local by_name = helper.by_name

describe("figures from stacks", function()
  it("agree with a brute-force model", function()
    for seed = 1, 150 do
      local stacks = model.random_stacks(seed)
      local p, self, total, arcs = model.profile(stacks), model.figures(stacks)
      assert.same(self, by_name(p:functions(), "self"))
      assert.same(total, by_name(p:functions(), "total"))
      local callers, callees = {}, {}
      for _, row in ipairs(p:callers "") do
        callers[row.name .. ">" .. row.of] = row.total
      end
      for _, row in ipairs(p:callees "") do
        callees[row.of .. ">" .. row.name] = row.total
      end
      assert.same(arcs, callers)
      assert.same(arcs, callees)
    end
  end)

  it("give an outline whose inverse is the outline of the reversed stacks", function()
    for seed = 1, 50 do
      local stacks, reversed = model.random_stacks(seed), {}
      for i, stack in ipairs(stacks) do
        reversed[i] = { cost = stack.cost }
        for depth, name in ipairs(stack) do
          reversed[i][#stack + 1 - depth] = name
        end
      end
      for _, threshold in ipairs { 0, 10 } do
        assert.same(
          model.profile(reversed):outline { threshold = threshold },
          model.profile(stacks):outline { threshold = threshold, inverted = true }
        )
      end
    end
  end)

  it("give an outline over a base, with each side's total for every path", function()
    for seed = 1, 50 do
      local sides = { total = model.random_stacks(seed), base = model.random_stacks(-seed) }
      local inverted = seed % 2 == 0
      local outline = model.profile(sides.total):outline {
        base = model.profile(sides.base),
        inverted = inverted,
        threshold = seed % 3 * 4,
      }
      local path = {}
      for i = 0, outline.count do
        local depth = outline.depth[i]
        path[depth] = i > 0 and outline.fn[i].name or nil
        for list, stacks in pairs(sides) do
          local sum = 0
          for _, stack in ipairs(stacks) do
            local shared = 0
            while
              shared < depth
              and stack[inverted and #stack - shared or shared + 1] == path[shared + 1]
            do
              shared = shared + 1
            end
            sum = sum + (shared == depth and stack.cost or 0)
          end
          assert.equal(sum, outline[list][i])
        end
      end
    end
  end)

  it("give an outline's base in the profile's unit, or refuse it", function()
    local function one_stack(unit)
      local b = pk.builder { metrics = { { name = "cost", unit = unit } } }
      b:stack({ "main" }, 2)
      return assert(b:finish())
    end
    local p = one_stack "ms"
    assert.equal(2000, p:outline({ base = one_stack "s" }).base[1])
    assert.error_matches(function()
      p:outline { base = one_stack "bytes" }
    end, "a base in bytes cannot be compared with a profile in ms")
    assert.error_matches(function()
      p:outline { base = "old.folded" }
    end, "the base must be a profile")
  end)

  it("sort by each key, with a limit or without", function()
    local b = pk.builder()
    b:stack({ "b" }, 8, { calls = 8 })
    b:stack({ "b", "c" }, 6, { calls = 2 })
    b:stack({ "b", "c", "a" }, 4, { calls = 1 })
    local p = assert(b:finish())
    for sort, order in pairs {
      self = "bca",
      total = "bca",
      calls = "bca",
      self_per_call = "acb",
      total_per_call = "cab",
      name = "abc",
    } do
      for limit = 0, 3 do
        local names = ""
        for _, row in ipairs(p:functions { sort = sort, limit = limit }) do
          names = names .. row.name
        end
        assert.equal(order:sub(1, limit > 0 and limit or 3), names)
      end
    end
  end)
end)

--- gprof's rule, by the definitions: who reaches whom, then each unit's cost by recursion.
local function propagated(graph)
  local size, reaches = #graph.self, {}
  for f = 1, size do
    reaches[f] = { [f] = true }
    for callee in pairs(graph.calls[f]) do
      reaches[f][callee] = true
    end
  end
  for by = 1, size do
    for f = 1, size do
      for to = 1, size do
        reaches[f][to] = reaches[f][to] or reaches[f][by] and reaches[by][to]
      end
    end
  end
  local function together(f, g)
    return reaches[f][g] and reaches[g][f]
  end
  local unit_total
  local function own(f)
    local cost = graph.self[f]
    for callee, count in pairs(graph.calls[f]) do
      local entries = 0
      for caller = 1, size do
        for to, calls in pairs(graph.calls[caller]) do
          entries = entries + (together(to, callee) and not together(caller, callee) and calls or 0)
        end
      end
      cost = cost + (together(f, callee) and 0 or unit_total(callee) * count / entries)
    end
    return cost
  end
  function unit_total(f)
    local cost, members = 0, 0
    for g = 1, size do
      if together(f, g) then
        cost, members = cost + own(g), members + 1
      end
    end
    return cost, members
  end
  return own, unit_total
end

describe("propagation by call counts", function()
  it("agrees with a brute-force model", function()
    local in_cycles = 0
    for seed = 1, 300 do
      local graph = model.random_graph(seed)
      local p, own, unit_total = model.graph_profile(graph), propagated(graph)
      local rows, cycle_of = by_name(p:functions()), {}
      assert.near(p.total, rows.f1.total, 1e-9)
      for _, cycle in ipairs(p:cycles()) do
        for _, fn in ipairs(cycle.functions) do
          cycle_of[fn.name] = cycle
        end
      end
      for f = 1, #graph.self do
        local row, cycle, total, members = rows["f" .. f], cycle_of["f" .. f], unit_total(f)
        assert.equal(members, cycle and cycle.size or 1)
        assert.near(total, (cycle or row).total, 1e-9)
        assert.is_true(
          row.total >= own(f) - 1e-9 and row.total <= total + 1e-9 and row.total <= p.total
        )
        in_cycles = in_cycles + (cycle and 1 or 0)
      end
    end
    assert.is_true(in_cycles > 100)
  end)

  it("marks what it shares out, and leaves measured figures alone", function()
    local b = pk.builder()
    b:cost("a", 1, { total = 8 })
    b:cost("b", 1)
    b:cost("leaf", 10)
    b:call("a", "leaf", { calls = 1 })
    b:call("b", "leaf", { calls = 2 })
    local rows = by_name(assert(b:finish()):functions())
    assert.same({ 8, false }, { rows.a.total, rows.a.estimated })
    assert.near(1 + 20 / 3, rows.b.total, 1e-12)
    assert.same({ true, false, 3 }, { rows.b.estimated, rows.leaf.estimated, rows.leaf.calls })
  end)

  it("shares only what measured calls leave", function()
    local b = pk.builder()
    b:cost("leaf", 10)
    b:call("a", "leaf", { calls = 1, total = 7 })
    b:call("b", "leaf", { calls = 5 })
    assert.same({ a = 7, b = 3 }, by_name(assert(b:finish()):callers "leaf", "total"))
  end)

  it("warns of a callee with no record, which costs nothing", function()
    local b = pk.builder()
    b:cost("main", 5)
    b:call("main", "ghost", { calls = 1 })
    local p = assert(b:finish())
    assert.matches("'ghost' is called but has no record", p.warnings[1])
    assert.same({ main = 5, ghost = 0 }, by_name(p:functions(), "total"))
  end)
end)

describe("a graph with measured calls", function()
  it("keeps a cycle's members within the cycle, as estimates", function()
    local b = pk.builder()
    b:cost("main", 10)
    b:cost("even", 40)
    b:cost("odd", 50)
    b:call("main", "even", { calls = 1, total = 90 })
    b:call("even", "odd", { calls = 5, total = 250 })
    b:call("odd", "even", { calls = 4, total = 200 })
    local p = assert(b:finish())
    assert.same({ main = 100, even = 90, odd = 90 }, by_name(p:functions(), "total"))
    assert.same({ main = false, even = true, odd = true }, by_name(p:functions(), "estimated"))
    assert.same({ main = 90, odd = 90 }, by_name(p:callers "=even", "total"))
  end)

  it("caps a total at the whole, unless the metric includes waiting", function()
    for waits, total in pairs { [false] = 5, [true] = 9 } do
      local b = pk.builder { metrics = { { name = "t", waits = waits } }, shape = "graph" }
      b:cost("f", 5, { total = 9 })
      local row = assert(b:finish()):top()[1]
      assert.same({ total, not waits }, { row.total, row.estimated })
    end
  end)
end)

describe("estimated stacks", function()
  it("keep every self cost, and without cycles every total", function()
    for seed = 1, 200 do
      local p = model.graph_profile(model.random_graph(seed))
      for _, threshold in ipairs { 1e-6, 30 } do
        local stacks = p:as_stacks { threshold = threshold }
        local rows = by_name(stacks:functions())
        assert.same({ "stacks", true, p.total }, { stacks.shape, stacks.estimated, stacks.total })
        for _, row in ipairs(p:functions()) do
          assert.equal(row.self, (rows[row.name] or { self = 0 }).self)
          if #p:cycles() == 0 and threshold < 1 and rows[row.name] then
            assert.near(row.total, rows[row.name].total, 8) -- whole costs are cut between paths
          end
        end
        for stack in pairs(helper.folded(stacks)) do
          assert.matches("^f1", stack)
        end
      end
    end
  end)

  it("keep lines, labels and every metric", function()
    local b = pk.builder { metrics = { { name = "x" }, { name = "y" } } }
    b:cost("leaf", { 6, 1 }, { line = 1, labels = { process = "p" } })
    b:cost("leaf", { 3, -1 }, { line = 2, labels = { process = "p" } })
    b:call("a", "leaf", { calls = 2, labels = { process = "p" } })
    b:call("b", "leaf", { calls = 1, labels = { process = "p" } })
    b:cost("leaf", { 100, 4 }, { labels = { process = "q" } })
    local stacks = assert(b:finish()):as_stacks()
    assert.same({ ["a;leaf"] = 6, ["b;leaf"] = 3, leaf = 100 }, helper.folded(stacks))
    assert.same({ 9, 4 }, { stacks:where_label("process=p").total, stacks:use("y").total })
    assert.same({ { 1, 6 }, { 2, 3 } }, {
      { stacks:line_costs()[1].line, stacks:line_costs()[1].self },
      { stacks:line_costs()[2].line, stacks:line_costs()[2].self },
    })
  end)
end)
