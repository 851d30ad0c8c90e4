--- Lays call trees over each other, so that a path which several of them have is one node.

local Builder = require "profkit.model.builder"
local columns = require "profkit.base.column"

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

---@param count integer how many trees there are
---@param tree_at fun(index: integer): profkit.OverlaidTree asked in turn, so only one is in memory
---@return profkit.Overlay
return function(count, tree_at)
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
