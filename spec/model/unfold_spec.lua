--- Estimated stacks honour a graph's measured totals, or say that they do not.

local helper = require "spec.support.helper"
local pk = require "profkit"

local METRICS = { { name = "cost" } }

--- As cProfile has it: with the totals of functions and of calls.
local function graph_of(stacks)
  return assert(
    pk.merge { pk.builder({ metrics = stacks.metrics, shape = "graph" }):finish(), stacks }
  )
end

--- As Python's `profile` has it: with the totals of functions, and only counts of calls.
local function counted_graph_of(stacks)
  local b = pk.builder { metrics = METRICS }
  local nodes, arcs = stacks:graph()
  for _, node in ipairs(nodes) do
    b:cost(b:fn(node.fn), node.self, { total = node.total })
  end
  for _, arc in ipairs(arcs) do
    b:call(b:fn(arc.caller.fn), b:fn(arc.callee.fn), { calls = math.random(100) })
  end
  return assert(b:finish())
end

--- Walks over a random call graph with cycles.
local function random_program(metrics)
  local b, callees = pk.builder { metrics = metrics or METRICS }, {}
  for f = 1, 12 do
    callees[f] = { math.min(f + 1, 12), math.random(2, 12) }
  end
  for _ = 1, 30 do
    local frames, f = {}, 1
    repeat
      table.insert(frames, b:fn { name = "f" .. f, file = "m" .. f % 4 })
      f = callees[f][math.random(2)]
    until math.random(8) == 1
    b:stack(frames, { math.random(1000), metrics and math.random(1000) })
  end
  return assert(b:finish())
end

describe("estimated stacks", function()
  it("give a function that recurs through its caller its total", function()
    local p = graph_of(helper.stacks {
      ["main;copy"] = 100,
      ["main;copy;copy_dict"] = 100,
      ["main;copy;copy_dict;copy"] = 300,
      ["main;copy;copy_dict;copy;id"] = 200,
      ["main;other"] = 300,
    })
    assert.near(600, p:focus("=copy_dict").total, 2)
    assert.near(400, p:ignore("=copy_dict").total, 2)
    assert.same(p.warnings, p:focus("=copy_dict").warnings)
  end)

  it("keep self costs, use only real calls, and honour totals or warn", function()
    local tried, missed = 0, 0
    for seed = 1, 40 do
      math.randomseed(seed)
      local truth = random_program()
      local graph, is_call = graph_of(truth), {}
      local stacks = graph:as_stacks()
      assert.same(
        helper.by_name(truth:functions(), "self"),
        helper.by_name(stacks:functions(), "self")
      )
      for _, arc in ipairs(select(2, truth:graph())) do
        is_call[arc.caller.name .. arc.callee.name] = true
      end
      for _, arc in ipairs(select(2, stacks:graph())) do
        assert.is_true(is_call[arc.caller.name .. arc.callee.name])
      end
      for _, row in ipairs(truth:functions()) do
        local focused = graph:focus(row)
        tried = tried + 1
        if math.abs(focused.total - row.total) > truth.total * 0.05 then
          missed = missed + 1
          assert.matches(row.name .. "' gets", focused.warnings[#graph.warnings + 1])
        end
      end
    end
    -- These graphs are far more tangled than real ones. The rest must warn, as checked above.
    assert(missed < tried / 8, ("%d of %d missed"):format(missed, tried))
  end)

  it("follow measured totals where calls were only counted", function()
    math.randomseed(1)
    local p = counted_graph_of(helper.stacks { ["main;a;work"] = 900, ["main;b;work"] = 100 })
    assert.near(900, p:focus("=a").total, 2)
  end)

  it("keep calls between different labels", function()
    local b = pk.builder { metrics = METRICS }
    b:cost("start", 1, { labels = { app = "libc" } })
    b:cost("work", 9, { labels = { app = "prog" } })
    b:cost("copy", 90, { labels = { app = "libc" } })
    b:call("start", "work", { total = 99, labels = { app = "prog" } })
    b:call("work", "copy", { total = 90, labels = { app = "libc" } })
    local p = assert(b:finish()):focus "=start"
    assert.same({ start = 1, ["start;work"] = 9, ["start;work;copy"] = 90 }, helper.folded(p))
    assert.equal(9, p:where_label("app=prog").total)
  end)

  it("warn with both figures in every report, where there are no calls", function()
    for _, shape in ipairs { "graph", "flat" } do
      local b = pk.builder { metrics = METRICS, shape = shape }
      b:cost("main", 10, { total = 100 })
      b:cost("work", 90, { total = 90 })
      local p, both = assert(b:finish()), "'main' gets 10.0%% for a measured 100.0%%"
      assert.matches(both, p:as_stacks().warnings[1])
      assert.same({}, select(2, helper.report(p, "top")))
      for _, name in ipairs(shape == "graph" and { "flame", "calltree", "folded", "pprof" } or {}) do
        local _, warnings = helper.report(p, name)
        assert.equal(1, select(2, table.concat(warnings):gsub(both, "")), name)
      end
    end
  end)
end)

describe("a merged function", function()
  it("is bounded in each metric, whether they are asked for alone, together or saved", function()
    for seed = 1, 20 do
      math.randomseed(seed)
      local truth = random_program { { name = "a" }, { name = "b" } }
      local grouped = graph_of(truth):group "file"
      local record = helper.by_name(grouped:columns("functions").fn:list()).m1
      for _, view in ipairs { grouped:use "b", (grouped:trim()) } do
        assert.equal(record, helper.by_name(view:columns("functions").fn:list()).m1)
      end
      assert.equal(record, helper.by_name(grouped:graph { metrics = { "b" } }, "fn").m1)
      local saved = assert(pk.parse(grouped:report "profkit"))
      for _, group in ipairs(grouped:functions { metrics = { "a", "b" } }) do
        for name, figures in pairs(group.metrics) do
          local members = truth:use(name):functions():where("file=" .. group.name):sort "total"
          assert.equal(members:sum "self", figures.self)
          local most = 0
          for _, member in ipairs(members) do
            most = most + member.total
          end
          assert(members[1].total <= figures.total and figures.total <= most, "seed " .. seed)
          for _, other in ipairs { grouped, grouped:scale(1), saved } do
            assert.equal(figures.total, helper.by_name(other:use(name):top(), "total")[group.name])
          end
        end
      end
    end
  end)

  it("costs between its costliest member and all of them, and is exact or marked", function()
    for seed = 1, 40 do
      math.randomseed(seed)
      local truth = random_program()
      local true_totals = helper.by_name(truth:group("file"):functions(), "total")
      for _, graph in ipairs { graph_of(truth), counted_graph_of(truth) } do
        for _, group in ipairs(graph:group("file"):functions()) do
          local least, most = 0, 0
          for _, row in ipairs(truth:functions():where("file=" .. group.name)) do
            least, most = math.max(least, row.total), most + row.total
          end
          assert(least <= group.total + 1e-6 and group.total <= most + 1e-6, "seed " .. seed)
          assert(group.estimated or group.total == true_totals[group.name], "seed " .. seed)
        end
      end
    end
  end)
end)
