--- Chooses what a picture of the call graph shows: the hot functions, their neighbours, and links
--- across whatever is left out, so that nothing looks like a root that is not one.

local pk = require "profkit"

---@class profkit.DotChoice
---@field nodes table[] rows of `linked_graph`, with `hot` and `heat` set
---@field edges table[] its arcs, and links with `indirect` set
---@field functions integer how many the profile has
---@field dropped_edges integer between nodes that are shown

local HOT_SHARE = 0.7 -- of the limit; the rest is kept for the callers that explain them
local EDGES_PER_NODE = 2
local SMALL_GRAPH = 50 -- with no more arcs than this, even the lightest are drawn

---@param figures table an arc or a node
---@return number
local function weight(figures)
  return math.abs(figures.total or 0)
end

---@param a table an arc
---@param b table
---@return boolean
local function is_heavier(a, b)
  local one, other = weight(a), weight(b)
  return one > other or one == other and a.index < b.index
end

---The distinct arcs of some nodes that pass a test, the heaviest first.
---@param nodes table[]
---@param keep fun(arc: table): any
---@param ... "incoming"|"outgoing"
---@return table[]
local function arcs_of(nodes, keep, ...)
  local arcs, is_listed = {}, {}
  for _, side in ipairs { ... } do
    for _, node in ipairs(nodes) do
      for _, arc in ipairs(node[side]) do
        if not is_listed[arc] and keep(arc) then
          arcs[#arcs + 1], is_listed[arc] = arc, true
        end
      end
    end
  end
  table.sort(arcs, is_heavier)
  return arcs
end

---The calls from other functions, the heaviest first.
---@param node table
---@return table[]
local function callers_of(node)
  if not node.callers then
    node.callers = {}
    for _, arc in ipairs(node.incoming) do
      node.callers[#node.callers + 1] = arc.caller ~= node and arc or nil
    end
    table.sort(node.callers, is_heavier)
  end
  return node.callers
end

---Climbs from a function through its callers, the heaviest first, to one that is wanted.
---@param start table
---@param is_wanted fun(node: table): any
---@param excluded table<table, true> functions not to go through; if none is wanted, it gains all that were tried
---@param min_cost number? the lightest call to go through
---@return table?
local function ancestor(start, is_wanted, excluded, min_cost)
  local pending, tried = { start }, {}
  while #pending > 0 do
    local node = table.remove(pending)
    if not (tried[node] or excluded[node]) then
      if is_wanted(node) then
        return node
      end
      tried[node] = true
      local arcs = callers_of(node)
      for i = #arcs, 1, -1 do
        if weight(arcs[i]) >= (min_cost or 0) then
          pending[#pending + 1] = arcs[i].caller
        end
      end
    end
  end
  for node in pairs(tried) do
    excluded[node] = true
  end
end

---@param node table
---@return boolean
local function is_root(node)
  return #callers_of(node) == 0
end

---@param node table
---@return boolean?
local function is_shown(node)
  return node.shown
end

---No function is climbed through twice: above one that has been, a root is shown or there is none.
---@param nodes table[]
---@param show fun(root: table)
local function show_roots(nodes, show)
  local climbed, rootless = {}, {}
  local function is_end(node)
    local was_climbed = climbed[node]
    climbed[node] = true
    return was_climbed or is_root(node)
  end
  for _, node in ipairs(nodes) do
    local last = ancestor(node, is_end, rootless)
    if last and is_root(last) then
      show(last)
    end
  end
end

---Follows the heaviest caller up to a function that is shown. Each step is remembered, as many
---links may lead through one long chain.
---@param start table a function that is not shown
---@return table|false shown
---@return number lightest the cost of the lightest call on the way
local function climb_heaviest(start)
  local chain, node = {}, start
  while node and not node.shown and node.shown_above == nil do
    chain[#chain + 1], node.shown_above, node.lightest_above = node, false, 0
    node = callers_of(node)[1] and callers_of(node)[1].caller
  end
  local shown = node and (node.shown and node or node.shown_above) or false
  local lightest = shown and node.lightest_above or math.huge
  for i = shown and #chain or 0, 1, -1 do
    lightest = math.min(lightest, weight(callers_of(chain[i])[1]))
    chain[i].shown_above, chain[i].lightest_above = shown, lightest
  end
  return start.shown_above, start.lightest_above
end

---Stands for a call from a function that is not shown. It comes from a shown one that could account
---for most of it, if there is one, and never carries more than that one's total.
---@param arc table
---@return table
local function indirect_edge(arc)
  local heaviest, lightest = climb_heaviest(arc.caller)
  local caller = heaviest ~= arc.callee and heaviest or nil
  if not caller or lightest < weight(arc) / 2 then
    caller = ancestor(arc.caller, is_shown, { [arc.callee] = true }, weight(arc) / 2)
      or caller
      or ancestor(arc.caller, is_shown, { [arc.callee] = true })
  end
  local narrower = caller and weight(caller) < weight(arc) and caller or arc
  return {
    caller = caller,
    callee = arc.callee,
    total = narrower.total,
    estimated = true,
    indirect = true,
  }
end

---@param nodes table[] the hot ones, or else the hottest; the hottest first
---@param is_small boolean
---@param limit number
---@param min_cost number
---@return table[]
local function choose_nodes(nodes, is_small, limit, min_cost)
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
  local anchors = table.move(shown, 1, #shown, 1, {})
  show(nodes[1], limit)
  show_roots(anchors[1] and anchors or nodes, function(node)
    show(node, limit)
  end)
  local function is_heavy(arc)
    return weight(arc) >= min_cost / 2 or is_small
  end
  for _, arc in ipairs(arcs_of(anchors, is_heavy, "incoming", "outgoing")) do
    show(arc.callee.anchor and arc.caller or arc.callee, limit)
  end
  for _, node in ipairs(nodes) do
    show(node, node.hot and limit or 0)
  end
  return shown
end

---@param shown table[]
---@param is_small boolean
---@param min_cost number
---@return table[] edges
---@return integer dropped
local function choose_edges(shown, is_small, min_cost)
  local edges, reached, dropped = {}, {}, 0
  local function is_from_shown(arc)
    return arc.caller.shown
  end
  -- By the incoming arcs, which the links below need too: a root may have a great many outgoing ones.
  for _, arc in ipairs(arcs_of(shown, is_from_shown, "incoming")) do
    local is_first = not reached[arc.callee] and arc.caller ~= arc.callee
    local kept = is_first
      or weight(arc) >= min_cost and #edges < EDGES_PER_NODE * #shown
      or is_small
    edges[#edges + 1], dropped = kept and arc or nil, dropped + (kept and 0 or 1)
    reached[arc.callee] = reached[arc.callee] or is_first
  end
  for _, node in ipairs(shown) do
    for _, arc in ipairs(callers_of(node)) do
      if not arc.caller.shown then
        local link = indirect_edge(arc)
        if (link.caller and weight(link) >= min_cost) or not reached[node] then
          edges[#edges + 1] = link
        end
        break
      end
    end
  end
  return edges, dropped
end

---@param nodes table[]
---@param sort string
---@param min_cost number
---@return table[] hot
---@return table? hottest
local function mark_hot(nodes, sort, min_cost)
  local hot, hottest = {}, nodes[1]
  for _, node in ipairs(nodes) do
    node.heat = math.abs(node[sort] or node.self)
    node.hot = node.heat >= min_cost and node.heat > 0
    hot[#hot + 1], hottest = node.hot and node or nil, node.heat > hottest.heat and node or hottest
  end
  return hot, hottest
end

---@param profile profkit.Profile
---@param options table
---@return profkit.DotChoice
return function(profile, options)
  local nodes, count, arc_count = profile:linked_graph { threshold = options.threshold }
  local min_cost = pk.units.least(profile.percent_base, options.threshold)
  local is_small, hot, hottest = arc_count <= SMALL_GRAPH, mark_hot(nodes, options.sort, min_cost)
  if not hot[1] then
    local is_first_hottest = options.sort == "self" and not profile:has_negative_costs()
    nodes = profile:linked_graph { limit = is_first_hottest and 1 or 0 }
    hot, hottest = mark_hot(nodes, options.sort, min_cost)
  end
  hot = pk.rows(hot[1] and hot or { hottest }, { columns = {} }):sort(function(node)
    ---@cast node table
    return node.heat
  end)
  local limit = options.limit > 0 and options.limit or math.huge
  local shown = hot[1] and choose_nodes(hot, is_small, limit, min_cost) or {}
  local edges, dropped = choose_edges(shown, is_small, min_cost)
  return { nodes = shown, edges = edges, functions = count, dropped_edges = dropped }
end
