--- Turns what was read from a .cpuprofile into a profile.

local directory = (...):match "^.*%."
local node_costs = require(directory .. "costs")
local share_among_lines = require(directory .. "lines")

local NS_PER_US, MAX_NS = 1000, 2 ^ 61

---Iterates over a list in bit-reversed order (first, halfway, quarters, eighths), so that any run
---of visits is spread evenly over it.
---@param list integer[]
---@return fun(): integer?
local function spread(list)
  local size, offset = 1, 0
  while size < #list do
    size = size * 2
  end
  local left = #list
  return function()
    while left > 0 do
      local item, bit = list[offset + 1], size >> 1
      while offset & bit ~= 0 do
        offset, bit = offset ~ bit, bit >> 1
      end
      offset = offset | bit
      if item then
        left = left - 1
        return item
      end
    end
  end
end

---Charges each node its whole cost, with no time.
---@param builder profkit.Builder
---@param tree profkit.cpuprofile.Tree
---@param nodes integer[]
---@param costs profkit.cpuprofile.Costs
local function charge_sums(builder, tree, nodes, costs)
  local detail, has_lines, sums, counts = {}, {}, costs.sums, costs.counts
  if builder.keeps_lines then
    share_among_lines(tree, costs, function(index, parts)
      has_lines[index] = true
      for _, part in ipairs(parts) do
        detail.line = part.line
        builder:charge(nodes[index], part.cost, detail)
      end
    end)
  end
  for index = 1, #nodes do
    if counts[index] > 0 and not has_lines[index] then
      builder:charge(nodes[index], sums[index])
    end
  end
end

---Charges each sample at its time. The file does not say which of a node's samples fell on which
---line, so each line gets samples from all over the node's time, and exactly its share of the cost.
---@param builder profkit.Builder
---@param tree profkit.cpuprofile.Tree
---@param nodes integer[]
---@param costs profkit.cpuprofile.Costs
local function charge_samples(builder, tree, nodes, costs)
  local samples, times = costs.samples, costs.times ---@cast samples -?
  ---@cast times -?
  local only_lines, split_nodes, splits, detail = {}, {}, {}, {}
  if builder.keeps_lines then
    share_among_lines(tree, costs, function(index, parts)
      if #parts == 1 then
        only_lines[index] = parts[1].line
      else
        split_nodes[#split_nodes + 1], splits[index] = index, { parts = parts }
      end
    end)
  end
  for i = 1, #times - 1 do
    local index, time = samples[i], times[i]
    if splits[index] then
      table.insert(splits[index], i)
    else
      detail.time, detail.line = time * NS_PER_US, only_lines[index]
      builder:charge(nodes[index], times[i + 1] - time, detail)
    end
  end
  for _, index in ipairs(split_nodes) do
    local parts = splits[index].parts
    for i in spread(splits[index]) do
      local cost = times[i + 1] - times[i]
      detail.time = times[i] * NS_PER_US
      while #parts > 1 and cost >= parts[#parts].cost do
        local part = table.remove(parts)
        detail.line, cost = part.line, cost - part.cost
        builder:charge(nodes[index], part.cost, detail)
      end
      detail.line, parts[#parts].cost = parts[#parts].line, parts[#parts].cost - cost
      builder:charge(nodes[index], cost, detail)
    end
  end
end

---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Profile? profile
---@return string? message
return function(file, input, builder)
  local costs = node_costs(file, input)
  builder:metric(costs.metric)
  local nodes, looping = builder:tree(file.tree.functions, file.tree.parents)
  if not nodes then
    return nil, ("expected a tree, but node %d of the list is its own ancestor"):format(looping)
  end
  for index = 1, #nodes do
    if nodes[index] == 0 and costs.counts[index] > 0 then
      nodes[index] = builder:node(nil, builder.NO_STACK)
    end
  end
  local times = builder.keeps_time and costs.times
  if times and math.max(-times[1], times[#times]) < MAX_NS / NS_PER_US then
    charge_samples(builder, file.tree, nodes, costs)
  else
    charge_sums(builder, file.tree, nodes, costs)
  end
  return builder:finish { self_estimated = costs.is_estimated }
end
