--- Turns what was read from a .cpuprofile into a profile.

local directory = (...):match "^.*%."
local node_costs = require(directory .. "costs")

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
  local indexes, lines, counts = tree.ticks.indexes, tree.ticks.lines, tree.ticks.counts
  local detail, after = {}, 1
  while indexes[after] do
    local index, first, ticks = indexes[after], after, 0.0
    while indexes[after] == index do
      ticks, after = ticks + (counts[after] > 0 and counts[after] or 0), after + 1
    end
    local cost, first_line = costs[index], tree.first_lines[tree.functions[index]]
    local all_ticks, ticks_so_far, charged =
      ticks > samples[index] and ticks or samples[index], 0.0, 0
    for i = first, cost and cost > 0 and first_line and all_ticks < 2 ^ 53 and after - 1 or 0 do
      local line = lines[i]
      if
        math_type(line) == "integer"
        and line >= first_line
        and line < 1 << 31
        and counts[i] > 0
      then
        ticks_so_far = ticks_so_far + counts[i]
        local share = cost
        if ticks_so_far < all_ticks then
          share = cost * ticks_so_far / all_ticks
          share = math_type(cost) == "integer" and math.floor(share + 0.5) or share
        end
        detail.line = line
        builder:charge(nodes[index], share - charged, detail)
        costs[index], charged = share ~= cost and cost - share, share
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
  local metric, costs, samples, is_estimated = node_costs(file, input)
  builder:metric(metric)
  local nodes, looping = builder:tree(file.tree.functions, file.tree.parents)
  if not nodes then
    return nil, ("expected a tree, but node %d of the list is its own ancestor"):format(looping)
  end
  charge_lines(file.tree, nodes, costs, samples, builder)
  for index = 1, #nodes do
    if samples[index] > 0 and costs[index] then
      if nodes[index] == 0 then
        builder:stack({}, costs[index])
      else
        builder:charge(nodes[index], costs[index])
      end
    end
  end
  return builder:finish { self_estimated = is_estimated }
end
