--- Turns what was read from a .cpuprofile into a profile.

local directory = (...):match "^.*%."
local weigh = require(directory .. "weigh")

local math_type = math.type

---Gives each line that V8 counted ticks on its share of its node's cost, and leaves the rest in
---`costs`, or false for none. V8 may take more samples than it counts ticks; and a line above the
---function's is that of inlined code, maybe from another file. Whole costs stay whole.
---@param tree profkit.cpuprofile.Tree
---@param nodes integer[]
---@param costs (number|false)[]
---@param samples number[]
---@param builder profkit.Builder
local function charge_lines(tree, nodes, costs, samples, builder)
  local places, lines, counts = tree.ticks.places, tree.ticks.lines, tree.ticks.counts
  local detail, after = {}, 1
  while places[after] do
    local place, first, ticks = places[after], after, 0.0
    while places[after] == place do
      ticks, after = ticks + (counts[after] > 0 and counts[after] or 0), after + 1
    end
    local cost, least = costs[place], tree.first_lines[tree.functions[place]]
    local whole, counted, given = ticks > samples[place] and ticks or samples[place], 0.0, 0
    for i = first, cost and cost > 0 and least and whole < 2 ^ 53 and after - 1 or 0 do
      local line = lines[i]
      if math_type(line) == "integer" and line >= least and line < 1 << 31 and counts[i] > 0 then
        counted = counted + counts[i]
        local due = cost
        if counted < whole then
          due = cost * counted / whole
          due = math_type(cost) == "integer" and math.floor(due + 0.5) or due
        end
        detail.line = line
        builder:charge(nodes[place], due - given, detail)
        costs[place], given = due ~= cost and cost - due, due
      end
    end
  end
end

---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Profile? profile
---@return string? message
return function(file, input, builder)
  local metric, costs, samples, is_estimated = weigh(file, input)
  builder:metric(metric)
  local nodes, looping = builder:tree(file.tree.functions, file.tree.parents)
  if not nodes then
    return nil, ("expected a tree, but node %d of the list is its own ancestor"):format(looping)
  end
  charge_lines(file.tree, nodes, costs, samples, builder)
  for place = 1, #nodes do
    if samples[place] > 0 and costs[place] then
      if nodes[place] == 0 then
        builder:stack({}, costs[place])
      else
        builder:charge(nodes[place], costs[place])
      end
    end
  end
  return builder:finish { self_estimated = is_estimated }
end
