local pk = require "profkit"

local FIGURES = { "self", "total", "calls", "primitive_calls", "estimated", "self_estimated" }

describe("the columns of functions and arcs", function()
  for _, name in ipairs { "shop.pstats", "calc.callgrind", "calc.perf.gz" } do
    it("agree with graph on " .. name, function()
      local profile = assert(pk.load("examples/profiles/" .. name))
      local lists = { profile:columns "functions", profile:columns "arcs" }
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

describe("the columns of nodes, samples and events", function()
  local profile = assert(pk.load "examples/profiles/calc.perf.gz")
  local lined = pk.builder()
  for line = 1, 3 do
    lined:stack(
      { lined:at("main", line), "f" },
      line,
      { time = line, line = 9, labels = { n = 1 } }
    )
  end
  lined = lined:finish()

  it("agree with the samples, one by one", function()
    for _, p in ipairs { profile, lined } do
      for _, lines in ipairs { false, true } do
        local samples, nodes =
          p:columns("samples", { lines = lines }), p:columns("nodes", { lines = lines })
        local place = 0
        for sample in p:samples { frames = true, lines = lines } do
          place = place + 1
          for _, field in ipairs { "node", "fn", "cost", "line", "file", "labels", "calls" } do
            assert.equal(sample[field], samples[field][place])
          end
          local node = sample.node
          for depth = #sample.frames, 1, -1 do
            assert.is_true(nodes.fn[node] == sample.frames[depth] and nodes.depth[node] == depth)
            node = nodes.parent[node]
          end
          assert.is_nil(node)
        end
        assert.equal(place, samples.count)
      end
    end
  end)

  it("have events that add up to their samples", function()
    for _, p in ipairs { profile, lined } do
      for _, lines in ipairs { false, true } do
        local samples, events =
          p:columns("samples", { lines = lines }), p:columns("events", { lines = lines })
        local places, costs = events.sample:group(events.cost)
        assert.same(samples.cost:gather(places):list(), costs:list())
        assert.equal(p.total, costs:sum())
      end
    end
  end)
end)

describe("a graph with several metrics", function()
  local function graph()
    local builder = pk.builder { metrics = { { name = "a" }, { name = "b" } } }
    builder:cost("leaf", { 100, 100 })
    builder:call("left", "leaf", { total = { 90, 20 } })
    builder:call("right", "leaf", { total = { 10, 80 } })
    return builder:finish()
  end

  it("is filtered for a metric only when that is asked for", function()
    local asked = 0
    local left = graph():focus(function(fn)
      asked = asked + (fn.name == "left" and 1 or 0)
      return fn.name == "left"
    end)
    assert.same({ 90, 1 }, { left.total, asked })
    assert.same({ 20, 100, 2 }, { left:use("b").total, left:use("b").unfiltered_total, asked })
    assert.same({ 90, 20, 2 }, { left:use("b"):use("a").total, left:use("b").total, asked })
  end)

  it("gives the same figures in whatever order its metrics are read", function()
    local function filtered(p)
      return p:focus("=left"):hide("=leaf"):scale(2)
    end
    local p = filtered(graph())
    assert.equal(filtered(graph():use "b").total, p:use("b").total)
    local row = p:top({ metrics = { "a", "b" } })[1]
    assert.same({ "left", 180, 40 }, { row.name, row.metrics.a.self, row.metrics.b.self })
    assert.equal(80, pk.merge({ p, p }):use("b").total)
    for _, format in ipairs { "pprof", "callgrind" } do
      assert.equal(40, pk.parse(p:report(format)):use("b").total)
    end
    assert.equal(40, p:columns("samples", { metrics = { "b" } }).costs[1]:sum())
  end)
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

describe("the hottest lines of a long graph", function()
  it("are the first of all its lines", function()
    local parts, cost = { "events: A" }, 1
    for fn = 1, 1400 do
      parts[#parts + 1] = ("fl=f.c\nfn=f%d\n0 1"):format(fn)
      for line = 1, 100 do
        cost = cost * 48271 % 2147483647
        parts[#parts + 1] = ("%d %d"):format(line, cost % 20000 + 1)
      end
    end
    local graph = assert(pk.parse(table.concat(parts, "\n") .. "\n", { parser = "callgrind" }))
    local all, hottest = graph:columns "lines", graph:columns("lines", { limit = 30 })
    assert.are.same({ 140000, 1400 }, { hottest.count_without_limit, hottest.without_line })
    for _, name in ipairs { "fn", "line", "self" } do
      assert.are.same(all[name]:slice(1, 30):list(), hottest[name]:list())
    end
  end)
end)
