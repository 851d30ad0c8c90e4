--- Chooses what a picture of the call graph shows: the hot functions, their neighbours, and links
--- across whatever is left out, so that nothing looks like a root that is not one.

local pk = require "profkit"

---@class profkit.DotChoice
---@field nodes table[] rows of `graph`, with `hot` and `heat` set
---@field edges table[] its arcs, and links with `indirect` set
---@field functions integer how many the profile has
---@field dropped_edges integer between nodes that are shown

local HOT_SHARE = 0.7 -- of the limit; the rest is kept for the callers that explain them
local EDGES_PER_NODE = 2
local SMALL = 50 -- with no more arcs than this, even the lightest are drawn

---@param arc table
---@return number
local function weight(arc)
  return math.abs(arc.total or 0)
end

---@param list table[]
---@param key fun(item: table): number
---@return table[]
local function heaviest_first(list, key)
  return pk.rows(list, { columns = {} }):sort(key)
end

---Climbs from a function through its callers, the heaviest first, to one that is wanted.
---@param start table
---@param is_wanted fun(node: table): any
---@param barred table? a function not to go through
---@return table?
local function ancestor(start, is_wanted, barred)
  local pending, seen = { start }, { [start] = true, [barred or start] = true }
  while #pending > 0 do
    local node = table.remove(pending)
    if is_wanted(node) then
      return node
    end
    for i = #node.incoming, 1, -1 do
      local caller = node.incoming[i].caller
      pending[#pending + 1] = not seen[caller] and caller or nil
      seen[caller] = true
    end
  end
end

---@param node table
---@return boolean
local function is_root(node)
  return #node.incoming == 0
end

---@param node table
---@return boolean?
local function is_shown(node)
  return node.shown
end

---@param nodes table[] the hottest first
---@param arcs table[] the heaviest first
---@param limit number
---@param least number
---@return table[]
local function choose_nodes(nodes, arcs, limit, least)
  local shown = {}
  local function show(node, most)
    if not node.shown and #shown < most then
      node.shown, shown[#shown + 1] = true, node
    end
  end
  for _, node in ipairs(nodes) do
    show(node, node.hot and math.max(limit * HOT_SHARE, 1) or 0)
    node.anchor = node.shown
  end
  show(nodes[1], limit)
  for i = 1, #shown do
    show(ancestor(shown[i], is_root) or shown[i], limit)
  end
  for _, arc in ipairs(arcs) do
    local other = arc.callee.anchor and arc.caller or arc.caller.anchor and arc.callee
    if other and (weight(arc) >= least / 2 or #arcs <= SMALL) then
      show(other, limit)
    end
  end
  for _, node in ipairs(nodes) do
    show(node, node.hot and limit or 0)
  end
  return shown
end

---@param shown table[]
---@param arcs table[] the heaviest first
---@param least number
---@return table[] edges
---@return integer dropped
local function choose_edges(shown, arcs, least)
  local edges, reached, dropped = {}, {}, 0
  for _, arc in ipairs(arcs) do
    if arc.caller.shown and arc.callee.shown then
      local is_first = not reached[arc.callee] and arc.caller ~= arc.callee
      local kept = is_first
        or weight(arc) >= least and #edges < EDGES_PER_NODE * #shown
        or #arcs <= SMALL
      edges[#edges + 1], dropped = kept and arc or nil, dropped + (kept and 0 or 1)
      reached[arc.callee] = reached[arc.callee] or is_first
    end
  end
  for _, node in ipairs(shown) do
    for _, arc in ipairs(node.incoming) do
      if not arc.caller.shown then
        local caller = ancestor(arc.caller, is_shown, node)
        if (caller and weight(arc) >= least) or not reached[node] then
          edges[#edges + 1] = {
            caller = caller,
            callee = node,
            total = arc.total,
            estimated = true,
            indirect = true,
          }
        end
        break
      end
    end
  end
  return edges, dropped
end

---@param profile profkit.Profile
---@param options table
---@return profkit.DotChoice
return function(profile, options)
  local nodes, arcs = profile:graph()
  local least = math.abs(profile.total * (options.threshold / 100)) * (1 - 1e-12)
  for _, node in ipairs(nodes) do
    node.heat = math.abs(node[options.sort] or node.self)
    node.hot = node.heat >= least and node.heat > 0
    node.incoming = {}
  end
  nodes = heaviest_first(nodes, function(node)
    return node.heat
  end)
  arcs = heaviest_first(arcs, weight)
  for _, arc in ipairs(arcs) do
    if arc.caller ~= arc.callee then
      table.insert(arc.callee.incoming, arc)
    end
  end
  local shown = #nodes > 0
      and choose_nodes(nodes, arcs, options.limit > 0 and options.limit or math.huge, least)
    or {}
  local edges, dropped = choose_edges(shown, arcs, least)
  return { nodes = shown, edges = edges, functions = #nodes, dropped_edges = dropped }
end
