--- The call graph with its costs in every event, as lists: a large one has too many calls to give
--- each a table.

---@alias profkit.CallgrindSide "functions"|"arcs"

---@class profkit.CallgrindGraph
---@field functions profkit.FigureLists in the first event
---@field arcs profkit.FigureLists
---@field private call_lines profkit.LineLists[] by event
---@field private lines_of table<profkit.Function, table<profkit.Function, integer[]>> places in those, by caller and callee
---@field private is_flat boolean
---@field private costs { factor: number, functions: table, arcs: profkit.FigureLists }[] by event, indexed as the first
---@field private first_arc table<integer, integer> by function, as the rest are
---@field private last_arc table<integer, integer>
---@field private calls_in table<integer, integer>
---@field private irregular table<integer, true> recursive, or called 0 times by someone, which is written as 1
local Graph = {}
Graph.__index = Graph

local NONE = {}

---@param cost number
---@return integer
local function whole(cost)
  return math.type(cost) == "integer" and cost
    or math.tointeger(math.floor(cost + 0.5))
    or math.maxinteger --[[@as integer]]
end

---Each metric ranks the functions its own way.
---@param functions profkit.FigureLists
---@param index_of table<profkit.Function, integer>
---@return table
local function aligned(functions, index_of)
  local own, total, estimated = {}, {}, {}
  for i, fn in ipairs(functions.fn) do
    local index = index_of[fn]
    own[index], total[index], estimated[index] =
      functions.self[i], functions.total[i], functions.estimated[i]
  end
  return { self = own, total = total, estimated = estimated }
end

---@private
---@param profile profkit.Profile
---@param index_of table<profkit.Function, integer>
function Graph:link(profile, index_of)
  local arcs, first, last, calls_in, irregular = self.arcs, {}, {}, {}, {}
  for _, cycle in ipairs(arcs.count > 0 and profile:cycles() or {}) do
    for _, fn in ipairs(cycle.functions) do
      irregular[index_of[fn]] = true
    end
  end
  for arc = 1, arcs.count do
    local caller, callee, calls =
      index_of[arcs.caller[arc]], index_of[arcs.callee[arc]], arcs.calls[arc]
    first[caller], last[caller] = first[caller] or arc, arc
    irregular[callee] = irregular[callee] or caller == callee or calls == 0 or nil
    calls_in[callee] = calls and (calls_in[callee] or 0) + calls
  end
  self.first_arc, self.last_arc, self.calls_in, self.irregular = first, last, calls_in, irregular
end

---@private
---@param profile profkit.Profile
---@param events profkit.CallgrindEvent[]
function Graph:add_call_lines(profile, events)
  self.call_lines, self.lines_of = {}, {}
  for i, event in ipairs(select(2, profile:has_lines()) and events or {}) do
    local lists = profile:use(event.metric.name):line_lists { calls = true }
    self.call_lines[i] = i == 1 and lists or { total = lists.total } -- the rest is the same
  end
  local lists = self.call_lines[1]
  for i = 1, lists and lists.count or 0 do
    local callees = self.lines_of[lists.fn[i]] or {}
    local places = callees[lists.callee[i]] or {}
    self.lines_of[lists.fn[i]], callees[lists.callee[i]], places[#places + 1] = callees, places, i
  end
end

---@param profile profkit.Profile
---@param events profkit.CallgrindEvent[]
---@return profkit.CallgrindGraph
function Graph.new(profile, events)
  local graph, index_of = setmetatable({ is_flat = profile.shape == "flat", costs = {} }, Graph), {}
  profile = profile:use(events[1].metric.name)
  graph.functions, graph.arcs = profile:graph_lists()
  for i, fn in ipairs(graph.functions.fn) do
    index_of[fn] = i
  end
  for i, event in ipairs(events) do
    local functions, arcs = graph.functions, graph.arcs
    if i > 1 then
      functions, arcs = profile:use(event.metric.name):graph_lists()
      functions = aligned(functions, index_of)
    end
    graph.costs[i] = { factor = event.factor, functions = functions, arcs = arcs }
  end
  graph:link(profile, index_of)
  graph:add_call_lines(profile, events)
  return graph
end

---@param index integer a function's
---@return integer first
---@return integer last of the arcs out of it
function Graph:arcs_of(index)
  return self.first_arc[index] or 1, self.last_arc[index] or 0
end

---Whether the total of a function or an arc was not measured, in some event.
---@param side profkit.CallgrindSide
---@param index integer
---@return boolean
function Graph:is_estimated(side, index)
  for _, costs in ipairs(self.costs) do
    if costs[side].estimated[index] or not costs[side].total[index] then
      return true
    end
  end
  return false
end

---@param side profkit.CallgrindSide
---@param index integer
---@param list integer[] gets the total in each event
---@return integer[] list
function Graph:totals(side, index, list)
  for i, costs in ipairs(self.costs) do
    list[i] = math.max(whole((costs[side].total[index] or 0) * costs.factor), 0)
  end
  return list
end

---An arc's calls by the line that they were made from. The parts add up to the arc, so under
---recursion later lines get less than their totals. No part of a counted arc has 0 calls.
---@param arc integer
---@return { line?: integer, file?: string, calls?: integer, costs: integer[] }[]
function Graph:parts_of(arc)
  local arcs, first, parts = self.arcs, self.call_lines[1], {}
  local rest = { calls = arcs.calls[arc], costs = self:totals("arcs", arc, {}) }
  local places = (self.lines_of[arcs.caller[arc]] or NONE)[arcs.callee[arc]] or NONE
  local is_counted = (rest.calls or 0) > 0
  for _, at in ipairs(places) do
    local part =
      { line = first.line[at], file = first.file[at], calls = first.calls[at], costs = {} }
    if not is_counted or (part.calls or 0) > 0 then
      for i, lists in ipairs(self.call_lines) do
        local cost = math.max(whole(lists.total[at] * self.costs[i].factor), 0)
        part.costs[i] = math.min(cost, rest.costs[i])
        rest.costs[i] = rest.costs[i] - part.costs[i]
      end
      rest.calls, part.calls =
        is_counted and rest.calls - part.calls or nil, is_counted and part.calls or nil
      table.insert(parts, part)
    end
  end
  if #parts == 0 or (rest.calls or math.max(table.unpack(rest.costs))) > 0 then
    table.insert(parts, rest)
  else
    for i, cost in ipairs(rest.costs) do
      parts[#parts].costs[i] = parts[#parts].costs[i] + cost
    end
  end
  return parts
end

---Whether a reader would get a function's figures from its calls.
---@param index integer
---@return boolean
function Graph:follows_from_calls(index)
  local calls, primitive = self.functions.calls[index], self.functions.primitive_calls[index]
  if self.irregular[index] or calls ~= self.calls_in[index] or calls ~= primitive then
    return false
  end
  local estimated, first, last = false, self:arcs_of(index)
  for arc = first, last do
    estimated = estimated or self:is_estimated("arcs", arc)
  end
  for _, costs in ipairs(self.costs) do
    local own = costs.functions
    local total = own.self[index]
    for arc = first, last do
      total = total + (costs.arcs.total[arc] or 0)
    end
    local agrees = own.total[index] == total and (own.estimated[index] or false) == estimated
    if own.total[index] and (self.is_flat or not agrees) then
      return false
    end
  end
  return true
end

return Graph
