--- One metric's call graph: the figures of each function, and of each arc from a caller to a callee.
--- Every question about functions reads it, and only it decides what is marked as an estimate.

---Self cost, total, calls, primitive calls, and whether the total and the self cost are estimates.
---@alias profkit.Figures fun(graph: profkit.Graph, index: integer): number?, number?, integer?, integer?, boolean, boolean

---@class profkit.Graph
---@field core profkit.core.Graph
---@field data profkit.Data
---@field private estimated boolean
---@field private self_estimated boolean
---@field private others? table<string, profkit.Graph> the graphs of the metrics that rows also show
local Graph = {}
Graph.__index = Graph

Graph.SORTS = { "self", "total", "calls", "self_per_call", "total_per_call", "name" }

---@param profile profkit.Profile
---@param with_arcs boolean? the figures of functions alone are quicker to work out
---@param metrics string[]? for `row.metrics`
---@return profkit.Graph
function Graph.new(profile, with_arcs, metrics)
  profile = metrics and profile:_with_all_metrics() or profile
  local others = metrics and {}
  for _, name in ipairs(metrics or {}) do
    others[name] = Graph.new(profile:use(name), with_arcs)
  end
  return setmetatable({
    core = profile._data:graph(profile._index, with_arcs),
    data = profile._data,
    estimated = profile.estimated,
    self_estimated = profile.self_estimated,
    others = others,
  }, Graph)
end

---@type profkit.Figures
function Graph.function_figures(graph, id)
  local own, total, calls, primitive, estimated, self_estimated = graph.core:function_at(id)
  return own,
    total,
    calls,
    primitive,
    estimated or graph.estimated,
    self_estimated or graph.self_estimated
end

---On estimated stacks a function's self cost may be exact, but not its division among callers.
---@type profkit.Figures
function Graph.arc_figures(graph, index)
  local _, _, own, total, calls, primitive, estimated, self_estimated = graph.core:arc_at(index)
  return own,
    total,
    calls,
    primitive,
    estimated or graph.estimated,
    self_estimated or graph.estimated
end

---Gives a row the figures of a function or an arc.
---@param row table
---@param figures profkit.Figures
---@param index integer
---@return table row
function Graph:fill(row, figures, index)
  local self_estimated
  row.self, row.total, row.calls, row.primitive_calls, row.estimated, self_estimated =
    figures(self, index)
  row.self_estimated = self_estimated or nil
  if self.others then
    row.metrics = {}
    for name, other in pairs(self.others) do
      local costs = other:fill({}, figures, index)
      row.metrics[name], costs.calls, costs.primitive_calls = costs, nil, nil
    end
  end
  return row
end

---A new record of a function, with its figures.
---@param id integer
---@return table
function Graph:function_row(id)
  local name, file, module, line, column = self.data.store:function_at(id)
  -- The nils make room: a table that grows field by field takes half as long again.
  -- stylua: ignore
  local row = {
    name = name, file = file, module = module, line = line, column = column,
    self = nil, total = nil, estimated = nil,
  }
  return self:fill(row, Graph.function_figures, id)
end

return Graph
