--- A figure that is not marked as an estimate is exact. Graphs are made from random stacks, which
--- know the true answer to every question.

local helper = require "spec.support.helper"
local pk = require "profkit"

local METRICS = { { name = "cost" } }

local function random_stacks(has_recursion)
  local b = pk.builder { metrics = METRICS }
  for _ = 1, math.random(6) do
    local frames, id = {}, 0
    for depth = 1, math.random(5) do
      id = has_recursion and math.random(6) or id + math.random(2)
      frames[depth] = b:fn { name = "f" .. id, file = ("d%d/%d"):format(id % 2, id % 3) }
    end
    b:stack(frames, math.random(50))
  end
  return assert(b:finish())
end

--- As pstats has it: with each function's total, and each call's self cost.
local function full_graph(stacks)
  return assert(pk.merge { pk.builder({ metrics = METRICS, shape = "graph" }):finish(), stacks })
end

--- As callgrind has it: only self costs and the totals of calls.
local function bare_graph(stacks)
  local b = pk.builder { metrics = METRICS, shape = "graph" }
  local nodes, arcs = stacks:graph()
  for _, node in ipairs(nodes) do
    b:cost(b:fn(node.fn), node.self)
  end
  for _, arc in ipairs(arcs) do
    b:call(b:fn(arc.caller.fn), b:fn(arc.callee.fn), { total = arc.total, calls = 1 })
  end
  return assert(b:finish())
end

local function assert_exact_or_marked(rows, true_rows, where)
  local truth = helper.by_name(true_rows)
  for _, row in ipairs(rows) do
    local right = truth[row.name] or { self = 0, total = 0 }
    assert(row.self_estimated or row.self == right.self, where .. ": self of " .. row.name)
    assert(
      row.estimated or not row.total or row.total == right.total,
      where .. ": total of " .. row.name
    )
  end
end

--- Each gives what to do to a profile; `other` is a second profile of stacks.
local CHANGES = {
  nothing = function(p)
    return p
  end,
  unfolding = function(p)
    return p:as_stacks()
  end,
  grouping = function(p)
    return p:group "file"
  end,
  hiding = function(p)
    return p:hide "=f3"
  end,
  ["folding recursion"] = function(p)
    return p:fold_recursion()
  end,
  ["saving as pprof"] = function(p)
    return assert(pk.parse(p:report "pprof"))
  end,
  ["merging with stacks"] = function(p, other)
    return assert(pk.merge { p, other })
  end,
}

describe("a graph's figures are exact or marked after", function()
  for name, change in pairs(CHANGES) do
    it(name, function()
      for seed = 1, 40 do
        math.randomseed(seed)
        local stacks, other = random_stacks(seed % 2 == 0), random_stacks(seed % 2 == 0)
        local truth, where = change(stacks, other), "seed " .. seed
        for _, graph in ipairs { full_graph(stacks), bare_graph(stacks) } do
          local changed = change(graph, other)
          assert_exact_or_marked(changed:functions(), truth:functions(), where)
          for _, fn in ipairs(changed:functions()) do
            assert_exact_or_marked(
              changed:callers(fn),
              truth:callers(fn),
              where .. ", calling " .. fn.name
            )
          end
        end
      end
    end)
  end

  it("merging with a flat profile, which leaves no totals", function()
    local stacks = helper.stacks { ["main;a"] = 3 }
    local sum = assert(pk.merge { stacks, stacks:rewrite { flatten = true } })
    assert.same({ a = 6, main = 0 }, helper.by_name(sum:functions(), "self"))
    assert.same({}, helper.by_name(sum:functions(), "total"))
  end)
end)
