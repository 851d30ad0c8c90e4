--- Frames whose widths are not their totals. Each stack is as wide as the size of its cost, on
--- the costlier side if there are two, so nothing cancels out and nothing vanishes.

local pk = require "profkit"

---@class profkit.WeighedNode
---@field fn? profkit.Function
---@field parent? profkit.WeighedNode
---@field depth integer
---@field order integer
---@field self number
---@field total number
---@field base number
---@field width number
---@field children? table<profkit.Function, profkit.WeighedNode>

---@return profkit.WeighedNode[] nodes the root at 0; parents come before their children
local function new_tree()
  return { [0] = { depth = 0, order = 0, self = 0, total = 0, base = 0, width = 0 } }
end

---@param nodes profkit.WeighedNode[]
---@param parent profkit.WeighedNode
---@param fn profkit.Function
---@return profkit.WeighedNode
local function child(nodes, parent, fn)
  parent.children = parent.children or {}
  local node = parent.children[fn]
  if not node then
    local depth, order = parent.depth + 1, #nodes + 1
    -- stylua: ignore
    node = {
      fn = fn, parent = parent, depth = depth, order = order,
      self = 0, total = 0, base = 0, width = 0,
    }
    parent.children[fn], nodes[order] = node, node
  end
  return node
end

---@param node profkit.WeighedNode
---@param more profkit.WeighedNode
local function add(node, more)
  node.total, node.base = node.total + more.total, node.base + more.base
  node.width = node.width + more.width
end

---One tree with the stacks of both sides, and on each node the costs of the stack that ends there.
---@param sides { total: profkit.Outline, base: profkit.Outline? }
---@return profkit.WeighedNode[]
local function overlay(sides)
  local nodes, by_key, shared = new_tree(), {}, {}
  for _, side in ipairs { "total", sides.base and "base" } do
    local outline, path = sides[side], { [0] = nodes[0] }
    for i = 1, outline.count do
      local fn, depth = outline.fn[i], outline.depth[i]
      if not shared[fn] then
        local key = ("%q%q%q%q %q"):format(fn.name, fn.file, fn.module, fn.line, fn.column)
        by_key[key] = by_key[key] or fn
        shared[fn] = by_key[key]
      end
      path[depth] = child(nodes, path[depth - 1], shared[fn])
      path[depth][side] = path[depth][side] + outline.self[i]
    end
  end
  for _, node in ipairs(nodes) do
    node.self = node.total
    node.width = math.max(math.abs(node.total + 0.0), math.abs(node.base + 0.0))
  end
  return nodes
end

---@param nodes profkit.WeighedNode[]
---@return profkit.WeighedNode root
local function top_down(nodes)
  for i = #nodes, 1, -1 do
    add(nodes[i].parent, nodes[i])
  end
  return nodes[0]
end

---Climbs all stacks a level at a time, and stops each where it would be left out.
---@param nodes profkit.WeighedNode[]
---@param is_shown fun(node: profkit.WeighedNode): boolean
---@return profkit.WeighedNode root
local function inverted(nodes, is_shown)
  local turned, climbers = new_tree(), {}
  for _, node in ipairs(nodes) do
    add(turned[0], node)
    climbers[#climbers + 1] = node.width > 0 and { stack = node, from = node, to = turned[0] }
      or nil
  end
  while #climbers > 0 do
    for _, climber in ipairs(climbers) do
      climber.to, climber.from = child(turned, climber.to, climber.from.fn), climber.from.parent
      add(climber.to, climber.stack)
    end
    local going = {}
    for _, climber in ipairs(climbers) do
      going[#going + 1] = climber.from.fn and is_shown(climber.to) and climber or nil
    end
    climbers = going
  end
  return turned[0]
end

---@param a profkit.WeighedNode
---@param b profkit.WeighedNode
---@return boolean
local function narrowest_first(a, b)
  return a.width < b.width or (a.width == b.width and a.order > b.order)
end

---@param root profkit.WeighedNode
---@param is_shown fun(node: profkit.WeighedNode): boolean
---@return profkit.Frames
local function flatten(root, is_shown)
  local frames = { count = -1, omitted_cost = {} }
  local fields = { "fn", "depth", "self", "total", "base", "width" }
  for _, field in ipairs(fields) do
    frames[field] = {}
  end
  local pending = { root }
  while #pending > 0 do
    local node, at, children = table.remove(pending), frames.count + 1, {}
    frames.count, frames.omitted_cost[at] = at, 0
    for _, field in ipairs(fields) do
      frames[field][at] = node[field]
    end
    for _, next_node in pairs(node.children or {}) do
      children[#children + 1] = next_node.width > 0 and next_node or nil
    end
    table.sort(children, narrowest_first)
    for _, next_node in ipairs(children) do
      if is_shown(next_node) then
        pending[#pending + 1] = next_node
      else
        frames.omitted_cost[at] = frames.omitted_cost[at] + next_node.width
      end
    end
  end
  return frames
end

---@param profile profkit.Profile
---@param options profkit.FramesOptions
---@return profkit.Frames
return function(profile, options)
  local sides = { total = profile:outline(), base = options.base and options.base:outline() }
  local nodes, whole = overlay(sides), 0
  for _, node in ipairs(nodes) do
    whole = whole + node.width
  end
  local least = pk.units.least(whole, options.threshold)
  local function is_shown(node)
    return node.width >= least and node.depth <= (options.depth or math.huge)
  end
  local frames =
    flatten(options.inverted and inverted(nodes, is_shown) or top_down(nodes), is_shown)
  frames.base = sides.base and frames.base
  local other = sides.base or sides.total
  frames.estimated = sides.total.estimated or other.estimated
  frames.signed = sides.total.signed or other.signed
  return frames
end
