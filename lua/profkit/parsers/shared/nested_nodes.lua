--- Walks one of V8's trees whose nodes hold their `children` in place. Those nest as deep as the
--- program's stacks did, so this keeps a stack of its own.

local pk = require "profkit"

local TREE, MAX_NESTED = { tree = true }, 500000

---Reads the next value. Nodes are numbered from 1 as they open, and visited as they close.
---@param json profkit.JsonScanner
---@param input profkit.Input
---@param keys table<string, true> the members of a node to read
---@param visit fun(node: table, index: integer)
---@return (integer|false)[] parents by index
return function(json, input, keys, visit)
  local parents, open = {}, {}

  local function enter(parent)
    if #open == MAX_NESTED then
      input:fail(("nodes are nested over the limit of %s deep"):format(pk.units.count(MAX_NESTED)))
    end
    parents[#parents + 1] = parent
    open[#open + 1] = { index = #parents, next_key = json:members(TREE) }
  end

  enter(false)
  while #open > 0 do
    local node = open[#open]
    if node.next_child and node.next_child() then
      enter(node.index)
    else
      local key = node.next_key()
      node.next_child = key == "children" and json:elements(TREE)
      if keys[key] then
        node[key] = json:value()
      elseif not key then
        visit(table.remove(open), node.index)
      end
    end
  end
  return parents
end
