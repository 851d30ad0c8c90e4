--- A brute-force model of profiles as lists of stacks, and seeded random ones to try it on.

local pk = require "profkit"

local model = { NAMES = { "a", "b", "c", "d", "e" } }

--- A list of { frames..., cost = n }, over few names, so that recursion is common.
function model.random_stacks(seed)
  math.randomseed(seed)
  local stacks = {}
  for i = 1, math.random(1, 25) do
    stacks[i] = { cost = math.random(1, 100) }
    for depth = 1, math.random(1, 7) do
      stacks[i][depth] = model.NAMES[math.random(#model.NAMES)]
    end
  end
  return stacks
end

function model.profile(stacks)
  local builder = pk.builder()
  for _, stack in ipairs(stacks) do
    builder:stack(table.move(stack, 1, #stack, 1, {}), stack.cost)
  end
  return assert(builder:finish())
end

--- Costs by folded stack, after `change` has had each stack: it gives frames, or nil to drop it.
function model.folded(stacks, change)
  local costs = {}
  for _, stack in ipairs(stacks) do
    local frames = (change or function(same)
      return same
    end)(stack)
    if frames then
      local key = table.concat(frames, ";")
      costs[key] = (costs[key] or 0) + stack.cost
    end
  end
  return costs
end

--- Self and inclusive cost by name, and inclusive cost by "caller>callee": once per stack.
function model.figures(stacks)
  local self, total, arcs = {}, {}, {}
  for _, stack in ipairs(stacks) do
    local seen = {}
    for depth, name in ipairs(stack) do
      local arc = depth > 1 and stack[depth - 1] .. ">" .. name
      self[name] = (self[name] or 0) + (depth == #stack and stack.cost or 0)
      total[name] = (total[name] or 0) + (seen[name] and 0 or stack.cost)
      if arc then
        arcs[arc], seen[arc] = (arcs[arc] or 0) + (seen[arc] and 0 or stack.cost), true
      end
      seen[name] = true
    end
  end
  return self, total, arcs
end

--- Self costs and call counts. Function 1 is the only root, and reaches all the rest.
function model.random_graph(seed)
  math.randomseed(seed)
  local size, graph = math.random(2, 9), { self = {}, calls = {} }
  for f = 1, size do
    graph.self[f], graph.calls[f] = math.random(0, 100), {}
  end
  for f = 2, size do
    graph.calls[math.random(f - 1)][f] = math.random(9)
  end
  for _ = 1, math.random(0, size + 2) do
    graph.calls[math.random(size)][math.random(2, size)] = math.random(9)
  end
  return graph
end

function model.graph_profile(graph)
  local builder = pk.builder()
  for f, cost in ipairs(graph.self) do
    builder:cost("f" .. f, cost)
    for callee = 1, #graph.self do
      if graph.calls[f][callee] then
        builder:call("f" .. f, "f" .. callee, { calls = graph.calls[f][callee] })
      end
    end
  end
  return assert(builder:finish())
end

return model
