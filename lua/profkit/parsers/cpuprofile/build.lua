--- Turns what was read from a .cpuprofile into a profile.

local weigh = require "profkit.parsers.cpuprofile.weigh"

local ROOT = 0

---Gives a function from a node's id to its call path in the builder, or ROOT. Only paths that are
---asked for are made.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@param builder profkit.Builder
---@return fun(id: integer): integer
local function path_finder(file, input, builder)
  local functions, parents, paths, pending, most = file.functions, file.parents, {}, {}, #file.ids
  return function(id)
    local depth = 0
    while id and not paths[id] do
      if functions[id] == nil and not file.is_cut then
        input:fail(("expected a node with the id %s, which another has as its parent"):format(id))
      elseif depth > most then
        input:fail(("expected a tree, but the node with the id %s calls itself"):format(id))
      end
      depth = depth + 1
      pending[depth], id = id, parents[id]
    end
    local path = paths[id] or ROOT
    for i = depth, 1, -1 do
      local fn = functions[pending[i]]
      path = fn and builder:node(path, fn) or path
      paths[pending[i]] = path
    end
    return path
  end
end

---Gives each line that V8 counted ticks on its share of a node's cost, and returns what is left:
---V8 can take more samples than it counts ticks. Whole costs stay whole.
---@param lists integer[]
---@param first integer
---@param cost number
---@param samples number
---@param charge fun(cost: number, line: integer)
---@return number
local function share_among_lines(lists, first, cost, samples, charge)
  local ticks, last = 0, first - 2
  while lists[last + 2] ~= 0 do
    last = last + 2
    ticks = ticks + lists[last + 1]
  end
  local whole, counted, given = math.max(ticks, samples), 0, 0
  for at = first, last, 2 do
    if lists[at] > 0 then
      counted = counted + lists[at + 1]
      local due = counted == whole and cost or cost * (counted / whole)
      due = math.type(cost) == "integer" and math.floor(due + 0.5) or due
      charge(due - given, lists[at])
      given = due
    end
  end
  return cost - given
end

---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Profile? profile
---@return string? message
return function(file, input, builder)
  local metric, costs, counts, is_estimated = weigh(file, input)
  builder:metric(metric)
  for i, id in ipairs(not file.is_cut and file.samples or {}) do
    if file.functions[id] == nil then
      input:fail(("expected the id of a node, not %s, as sample %d"):format(id, i))
    end
  end

  local path_of, path, detail = path_finder(file, input, builder), ROOT, {}
  local function charge(cost, line)
    detail.line = line
    builder:charge(path, cost, detail)
  end
  for _, id in ipairs(file.ids) do
    local cost, ticks = costs[id], file.ticks[id]
    path = cost and path_of(id)
    if path == ROOT then
      builder:stack({}, cost)
    elseif path then
      local rest = ticks and share_among_lines(file.tick_lists, ticks, cost, counts[id], charge)
      if rest ~= 0 or cost == 0 then
        charge(rest or cost, nil)
      end
    end
  end
  return builder:finish { self_estimated = is_estimated }
end
