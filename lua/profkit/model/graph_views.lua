--- The whole call graph, in the two forms that reports take it in.

local Graph = require "profkit.model.graph"
local resolve = require("profkit.base.options").resolve
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

local SORT = { choices = Graph.SORTS }

---The call graph as two plain lists, for a report that draws or exports it. `nodes` are as the
---rows of `functions`, each with its shared record in `fn`. `arcs` have the same figures, and a
---`caller` and a `callee` that are nodes. A flat profile has no arcs.
---@param options { metrics?: string[], sort?: string }?
---@return table[] nodes
---@return table[] arcs
function Profile:graph(options)
  options = resolve("graph", { sort = SORT, metrics = { many = true } }, options)
  local graph = Graph.new(self, true, options.metrics)
  local records = graph.data:records()
  local nodes, arcs, by_id = {}, {}, {}
  for i, id in ipairs((graph.core:rank(options.sort or "self"))) do
    nodes[i] = graph:function_row(id)
    nodes[i].fn, by_id[id] = records[id], nodes[i]
  end
  for i = 1, graph.core:arc_count() do
    local caller, callee = graph.core:arc_at(i)
    arcs[i] = graph:fill({ caller = by_id[caller], callee = by_id[callee] }, Graph.arc_figures, i)
  end
  return nodes, arcs
end

---The call graph for a report that explores part of it: arcs are made only when they are reached.
---`nodes` are the first `limit` rows of `functions` whose self or total cost reaches `threshold`
---percent, as a gain or a loss. Every node also has lists of its `incoming` and `outgoing` arcs,
---which are as those of `graph`, each with its place there in `index`.
---@param options { sort?: string, limit?: integer, threshold?: number }?
---@return table[] nodes
---@return integer functions how many there are in all
---@return integer arcs
function Profile:linked_graph(options)
  options =
    resolve("linked_graph", { sort = SORT, limit = { type = "integer" }, threshold = 0 }, options)
  local graph, Node, ids = Graph.new(self, true), {}, {}
  local nodes = util.memo(function(id)
    local node = graph:function_row(id)
    ids[node] = id
    return setmetatable(node, Node)
  end)
  local arcs = util.memo(function(index)
    local caller, callee = graph.core:arc_at(index)
    local arc = { caller = nodes(caller), callee = nodes(callee), index = index }
    return graph:fill(arc, Graph.arc_figures, index)
  end)
  function Node.__index(node, key)
    if key == "incoming" or key == "outgoing" then
      node[key] = util.map(graph.core:arcs_of(ids[node], key == "incoming"), arcs)
      return node[key]
    end
  end
  local limit, least =
    options.limit ~= 0 and options.limit or nil, units.least(self.percent_base, options.threshold)
  local first, count = graph.core:rank(options.sort or "self", limit, least)
  return util.map(first, nodes), count, graph.core:arc_count()
end
