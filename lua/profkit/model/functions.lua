--- Questions about a profile's functions and the calls between them.

local Rows = require "profkit.output.rows"
local columns = require "profkit.model.columns"
local resolve = require("profkit.base.options").resolve
local selector = require "profkit.base.selector"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

local SORTS = { "self", "total", "calls", "self_per_call", "total_per_call", "name" }
local OPTIONS =
  { sort = { choices = SORTS }, limit = { type = "integer" }, metrics = { many = true } }

---@alias profkit.FunctionOptions { sort?: string, limit?: integer, metrics?: string[] }

---Fills in a row from what a graph gives for a function or an arc.
---@param profile profkit.Profile
---@param row table
---@return table row
local function fill(profile, row, self, total, calls, primitive_calls, estimated, self_estimated)
  row.self, row.total, row.calls, row.primitive_calls = self, total, calls, primitive_calls
  row.estimated = estimated or profile.estimated
  row.self_estimated = self_estimated or profile.self_estimated or nil
  return row
end

---What a graph gives for an arc, after its ends. On estimated stacks a function's self cost may be
---exact, but not its division among callers.
---@param profile profkit.Profile
local function arc_figures(
  profile,
  _,
  _,
  self,
  total,
  calls,
  primitive_calls,
  estimated,
  self_estimated
)
  return self, total, calls, primitive_calls, estimated, self_estimated or profile.estimated
end

---Adds `row.metrics`. `figures` reads one row's figures from a graph.
---@param profile profkit.Profile
---@param row table
---@param names string[]?
---@param with_arcs boolean
---@param figures fun(graph: profkit.core.Graph): ...
local function add_metrics(profile, row, names, with_arcs, figures)
  row.metrics = names and {}
  for _, name in ipairs(names or {}) do
    local other =
      fill(profile, {}, figures(profile._data:graph(profile:metric_index(name), with_arcs)))
    other.calls, other.primitive_calls = nil, nil
    row.metrics[name] = other
  end
end

---Every function, the largest self cost first unless `sort` says otherwise.
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:functions(options)
  options = resolve("functions", OPTIONS, options)
  local sort, metrics = options.sort or "self", options.metrics
  local graph = self._data:graph(self._index)
  local ids, count = graph:rank(sort, options.limit ~= 0 and options.limit or nil)
  local list = {}
  for i, id in ipairs(ids) do
    list[i] = fill(self, self._data:record(id), graph:function_at(id))
    if metrics then
      add_metrics(self, list[i], metrics, false, function(other)
        return other:function_at(id)
      end)
    end
  end
  return Rows.new(list, {
    profile = self,
    columns = columns.of_functions(self, metrics, sort),
    count = count,
    noun = "functions",
  })
end

---The `count` (by default 20) functions with the largest self cost.
---@param count integer?
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:top(count, options)
  if type(count) == "table" then
    return self:functions(util.merged({ limit = 20 }, count))
  end
  return self:functions(util.merged(resolve("top", OPTIONS, options), { limit = count or 20 }))
end

---@param profile profkit.Profile
---@param question string
local function require_calls(profile, question)
  if profile.shape == "flat" then
    util.raise(
      "%s: this profile is flat, and does not say who called whom"
        .. "; record it with call stacks, or see its functions with top",
      question
    )
  end
end

---Rows for the arcs at one end of which is a selected function.
---@param profile profkit.Profile
---@param wanted profkit.Selector
---@param options profkit.FunctionOptions?
---@param question "callers"|"callees"
---@return profkit.Rows
local function neighbours(profile, wanted, options, question)
  require_calls(profile, question)
  options = resolve(question, OPTIONS, options)
  local sort, metrics = options.sort or "total", options.metrics
  local data = profile._data
  local picked, match, warning = selector.pick(wanted, data:used())
  local graph, list = data:graph(profile._index, true), {}
  local arcs = {}
  for id in pairs(picked) do
    local own = graph:arcs_of(id, question == "callers")
    table.move(own, 1, #own, #arcs + 1, arcs)
  end
  table.sort(arcs)
  for _, arc in ipairs(arcs) do
    local other, subject = graph:arc_at(arc)
    if question == "callees" then
      other, subject = subject, other
    end
    local row = fill(profile, data:record(other), arc_figures(profile, graph:arc_at(arc)))
    local of = data:records()[subject]
    row.of, row.of_file, row.of_line = of.name, of.file, of.line
    add_metrics(profile, row, metrics, true, function(other_graph)
      return arc_figures(profile, other_graph:arc_at(arc))
    end)
    list[#list + 1] = row
  end
  local rows = Rows.new(list, {
    profile = profile,
    columns = columns.of_calls(profile, metrics, sort, question),
    notes = { ("%s of %s (matches %s)"):format(question, match:match "^(.*): (.*)") },
    warnings = { warning },
    noun = question,
  })
  return rows:sort("name"):sort(sort):limit(options.limit or 0)
end

---Who calls the selected functions. A row's figures are the part of `of` under that caller.
---@param wanted profkit.Selector
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:callers(wanted, options)
  return neighbours(self, wanted, options, "callers")
end

---Whom the selected functions call. A row's figures are the part of that callee under `of`.
---@param wanted profkit.Selector
---@param options profkit.FunctionOptions?
---@return profkit.Rows
function Profile:callees(wanted, options)
  return neighbours(self, wanted, options, "callees")
end

---The call graph as two plain lists, for a report that draws or exports it. `nodes` are as the
---rows of `functions`, each with its shared record in `fn`. `arcs` have the same figures, and a
---`caller` and a `callee` that are nodes. A flat profile has no arcs.
---@param options { metrics?: string[], sort?: string }?
---@return table[] nodes
---@return table[] arcs
function Profile:graph(options)
  options = resolve("graph", { sort = OPTIONS.sort, metrics = OPTIONS.metrics }, options)
  local data, metrics = self._data, options.metrics
  local graph, records = data:graph(self._index, true), data:records()
  local nodes, arcs, by_id = {}, {}, {}
  for i, id in ipairs((graph:rank(options.sort or "self"))) do
    nodes[i] = fill(self, data:record(id), graph:function_at(id))
    nodes[i].fn, by_id[id] = records[id], nodes[i]
    add_metrics(self, nodes[i], metrics, true, function(other)
      return other:function_at(id)
    end)
  end
  for i = 1, graph:arc_count() do
    local caller, callee = graph:arc_at(i)
    arcs[i] = fill(
      self,
      { caller = by_id[caller], callee = by_id[callee] },
      arc_figures(self, graph:arc_at(i))
    )
    if metrics then
      add_metrics(self, arcs[i], metrics, true, function(other)
        return arc_figures(self, other:arc_at(i))
      end)
    end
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
    resolve("linked_graph", { sort = OPTIONS.sort, limit = OPTIONS.limit, threshold = 0 }, options)
  local graph, Node, ids = self._data:graph(self._index, true), {}, {}
  local nodes = util.memo(function(id)
    local node = fill(self, self._data:record(id), graph:function_at(id))
    ids[node] = id
    return setmetatable(node, Node)
  end)
  local arcs = util.memo(function(index)
    local caller, callee = graph:arc_at(index)
    local arc = { caller = nodes(caller), callee = nodes(callee), index = index }
    return fill(self, arc, arc_figures(self, graph:arc_at(index)))
  end)
  function Node.__index(node, key)
    if key == "incoming" or key == "outgoing" then
      node[key] = util.map(graph:arcs_of(ids[node], key == "incoming"), arcs)
      return node[key]
    end
  end
  local limit, least =
    options.limit ~= 0 and options.limit or nil, units.least(self.percent_base, options.threshold)
  local first, count = graph:rank(options.sort or "self", limit, least)
  return util.map(first, nodes), count, graph:arc_count()
end

---Figures as lists that are indexed alike, with a hole for what is unknown or false.
---@class profkit.FigureLists
---@field count integer
---@field self table<integer, number>
---@field total table<integer, number>
---@field calls table<integer, integer>
---@field primitive_calls table<integer, integer>
---@field estimated table<integer, true>
---@field self_estimated table<integer, true>
---@field fn? profkit.Function[] of the functions
---@field caller? profkit.Function[] of the arcs
---@field callee? profkit.Function[]

---@param profile profkit.Profile
---@param count integer
---@return profkit.FigureLists lists
---@return fun(i: integer, ...: any) put takes what a graph gives for a function or an arc
local function figure_lists(profile, count)
  -- stylua: ignore
  local lists = {
    count = count, self = {}, total = {}, calls = {}, primitive_calls = {},
    estimated = {}, self_estimated = {},
  }
  return lists,
    function(i, self, total, calls, primitive_calls, estimated, self_estimated)
      lists.self[i], lists.total[i] = self, total
      if calls then
        lists.calls[i], lists.primitive_calls[i] = calls, primitive_calls
      end
      if estimated or profile.estimated then
        lists.estimated[i] = true
      end
      if self_estimated or profile.self_estimated then
        lists.self_estimated[i] = true
      end
    end
end

---What `graph` gives, as a list for each field: several times quicker on a large profile.
---@return profkit.FigureLists functions the largest self cost first
---@return profkit.FigureLists arcs
function Profile:graph_lists()
  local graph, records = self._data:graph(self._index, true), self._data:records()
  local ids, count = graph:rank "self"
  local functions, put_function = figure_lists(self, count)
  local arcs, put_arc = figure_lists(self, graph:arc_count())
  functions.fn, arcs.caller, arcs.callee = {}, {}, {}
  for i, id in ipairs(ids) do
    functions.fn[i] = records[id]
    put_function(i, graph:function_at(id))
  end
  local function put_ends(i, caller, callee, ...)
    arcs.caller[i], arcs.callee[i] = records[caller], records[callee]
    put_arc(i, ...)
    if self.estimated then
      arcs.self_estimated[i] = true
    end
  end
  for i = 1, arcs.count do
    put_ends(i, graph:arc_at(i))
  end
  return functions, arcs
end

---The groups of two or more functions that all reach each other, the costliest first.
---@return profkit.Rows
function Profile:cycles()
  require_calls(self, "cycles")
  local list = {}
  for i, cycle in ipairs(self._data:graph(self._index, true):cycles()) do
    local members = util.map(cycle, function(id)
      return self._data:records()[id]
    end)
    list[i] = {
      functions = members,
      size = #members,
      self = cycle.self,
      total = cycle.total,
      estimated = cycle.estimated or self.estimated,
    }
  end
  return Rows.new(list, { profile = self, columns = columns.of_cycles(), noun = "cycles" })
    :sort "total"
end

---The functions that are called, but for which the profile has no record of self cost.
---@return profkit.Function[]
function Profile:unrecorded()
  return util.map(self._data.store:unrecorded(), function(id)
    return (self._data:record(id))
  end)
end

---How many functions, stack nodes, calls between functions and rows of cost it holds, and in how
---many bytes.
---@return { functions: integer, nodes: integer, arcs: integer, samples: integer, bytes: integer }
function Profile:sizes()
  local _, nodes, samples, bytes = self._data.store:sizes()
  local graph = self._data:graph(self._index, true)
  local _, functions = graph:rank("self", 0)
  return {
    functions = functions,
    nodes = self.shape == "stacks" and nodes or 0,
    arcs = graph:arc_count(),
    samples = samples,
    bytes = bytes,
  }
end
