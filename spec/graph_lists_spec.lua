local pk = require "profkit"

local FIGURES = { "self", "total", "calls", "primitive_calls", "estimated", "self_estimated" }

describe("graph_lists", function()
  for _, name in ipairs { "shop.pstats", "calc.callgrind", "calc.perf.gz" } do
    it("agrees with graph on " .. name, function()
      local profile = assert(pk.load("examples/profiles/" .. name))
      local lists = { profile:graph_lists() }
      for which, rows in ipairs { profile:graph() } do
        local list = lists[which]
        assert.are.equal(#rows, list.count)
        for i, row in ipairs(rows) do
          for _, field in ipairs(FIGURES) do
            assert.are.equal(row[field] or nil, list[field][i])
          end
          assert.are.equal(row.fn or row.caller.fn, (list.fn or list.caller)[i])
          assert.are.equal(row.callee and row.callee.fn, list.callee and list.callee[i])
        end
      end
    end)
  end
end)

describe("linked_graph", function()
  it("reaches every arc of graph from both ends", function()
    local profile = assert(pk.load "examples/profiles/calc.callgrind")
    local nodes, arcs = profile:graph()
    local linked, count, arc_count = profile:linked_graph()
    assert.same({ #nodes, #nodes, #arcs }, { #linked, count, arc_count })
    for side, own_end in pairs { incoming = "callee", outgoing = "caller" } do
      local seen = 0
      for i, node in ipairs(linked) do
        assert.same({ nodes[i].name, nodes[i].total }, { node.name, node.total })
        for _, arc in ipairs(node[side]) do
          local plain = arcs[arc.index]
          assert.is_true(arc[own_end] == node and plain[own_end] == nodes[i])
          assert.same({ plain.total, plain.calls }, { arc.total, arc.calls })
          seen = seen + 1
        end
      end
      assert.equal(#arcs, seen)
    end
    local first, all = profile:linked_graph { sort = "total", limit = 2 }
    assert.same({ 2, #nodes }, { #first, all })
  end)

  it("starts from the functions that reach a threshold, as a gain or a loss", function()
    local builder = pk.builder()
    builder:stack({ "main", "gain" }, 130)
    builder:stack({ "main", "even", "loss" }, -40)
    builder:stack({ "main", "even" }, 40)
    builder:stack({ "main", "just" }, -7)
    builder:stack({ "main", "small" }, -6)
    builder:stack({ "other" }, -17)
    local nodes, count = builder:finish():linked_graph { threshold = 7, sort = "name" }
    local names = {}
    for i, node in ipairs(nodes) do
      names[i] = node.name
    end
    assert.same({ "even gain just loss main other", 7 }, { table.concat(names, " "), count })
    assert.equal(4, #nodes[5].outgoing)
  end)
end)
