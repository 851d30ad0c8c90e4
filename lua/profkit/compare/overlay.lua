--- Lays call trees over each other, so that a path which several of them have is one node.

local Builder = require "profkit.model.builder"
local columns = require "profkit.base.column"
local identity = require "profkit.base.identity"

local overlay = {}

---@class profkit.OverlaidTree
---@field fn profkit.Column by node: a number for its function, which means the same in every tree
---@field parent profkit.Column by node
---@field node profkit.Column by sample
---@field cost profkit.Column by sample
---@field side "base"|"new"

---Lists by node. A parent comes before its children, and a root's parent is 0.
---@class profkit.Overlay
---@field parent integer[]
---@field fn integer[]
---@field base number[] the self cost, summed over the trees of that side
---@field new number[]
---@field functions? profkit.Function[] by number

---@param count integer how many trees there are
---@param tree_at fun(index: integer): profkit.OverlaidTree asked in turn, so only one is in memory
---@return profkit.Overlay
function overlay.of_trees(count, tree_at)
  local builder <close> = Builder.new { metrics = { { name = "base" }, { name = "new" } } }
  local store, most = builder.store, 0
  for index = 1, count do
    local tree = tree_at(index)
    for number = most + 1, tree.fn:max() or 0 do
      most = store:add_function("", nil, nil, number) -- so a function's id is its number
    end
    local nodes <close> = builder:tree(tree.fn, tree.parent, tree.node)
    builder:samples { node = nodes, cost = { [tree.side == "base" and 1 or 2] = tree.cost } }
  end
  assert(builder:finish())
  local all, sampled = columns.range((select(2, store:sizes()))), store:field "samples.node"
  local function own_costs(metric)
    return store:costs(metric):gather(sampled:find(all)):fill(0):list()
  end
  return {
    parent = store:field("nodes.parent"):fill(0):list(),
    fn = store:field("nodes.fn"):list(),
    base = own_costs(1),
    new = own_costs(2),
  }
end

---Functions are matched by their identity. A graph's stacks are estimated.
---@param new profkit.Profile
---@param base profkit.Profile?
---@return profkit.Overlay
function overlay.of_profiles(new, base)
  local functions, numbers = {}, {}
  local function number_of(fn)
    local key = identity(fn)
    if not numbers[key] then
      table.insert(functions, fn)
      numbers[key] = #functions
    end
    return numbers[key]
  end
  local result = overlay.of_trees(base and 2 or 1, function(index)
    local stacks = (index == 2 and base or new):as_stacks()
    local nodes = stacks:columns("nodes", { lines = true })
    local samples = stacks:columns("samples", { lines = true })
    return {
      fn = nodes.fn:map(number_of),
      parent = nodes.parent,
      node = samples.node,
      cost = samples.cost,
      side = index == 1 and "new" or "base",
    }
  end)
  result.functions = functions
  return result
end

return overlay
