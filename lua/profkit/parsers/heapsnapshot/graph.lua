--- Turns a snapshot's nodes and edges into the columns of builder:heap. Nodes that are alike form a
--- class, and edges that are alike a sort, so that names.lua is asked about each only once.

local module = ...
local names = require((module:gsub("graph$", "names")))
local pk = require "profkit"

---@class profkit.V8Table: { [string]: profkit.Column }
---@field types any[] the names of the numbers in `type`
---@field width integer

---@class profkit.V8Graph
---@field wanted table<integer, true> the strings that are needed, by index
---@field private nodes profkit.V8Table
---@field private from profkit.Column the place of each edge's node
---@field private to profkit.Column and that of its target
---@field private classes (profkit.V8Class|{ index: integer })[]
---@field private class_of profkit.Column each node's place in `classes`
---@field private sorts { holder: profkit.V8Class, type: string, index: integer }[]
---@field private sort_of profkit.Column
local Graph = {}
Graph.__index = Graph

local MOST_FIELDS = 64
local IS_KEYED = { property = true, context = true }

---The distinct pairs of a small number and a name, and the place among them of each row's.
---@param codes profkit.Column from 1 to #has_name
---@param indexes profkit.Column those of the rows' names
---@param has_name boolean[] by code
---@return fun(): integer?, integer? pairs an iterator; the index is -1 where there is no name
---@return profkit.Column places
local function classify(codes, indexes, has_name)
  local count, scales, offsets = #has_name, {}, {}
  for code, has in ipairs(has_name) do
    scales[code] = has and count or 0
    offsets[code] = scales[code] + code - 1
  end
  local keys
  do
    local scale <close> = pk.column(scales):gather(codes)
    keys = indexes * scale
  end
  do
    local scaled <close> = keys
    local offset <close> = pk.column(offsets):gather(codes)
    keys = scaled + offset
  end
  local _ <close> = keys
  local distinct, places = keys:distinct()
  local list, at = distinct:list(), 0
  return function()
    at = at + 1
    return list[at] and list[at] % count + 1, list[at] and list[at] // count - 1
  end,
    places
end

---@private
---@param edges profkit.V8Table
function Graph:classify_nodes(edges)
  local nodes, has_name = self.nodes, {}
  local weak <close> = edges.type:where(function(type)
    return edges.types[type + 1] == "weak"
  end)
  local weak_nodes = self.from:gather(weak):distinct()
  local is_weak = (weak_nodes:find(pk.range(#nodes.type)) * 0 + 1):fill(0)
  local is_large = nodes.edge_count:map(function(count)
    return count > MOST_FIELDS and 2 or 0
  end)
  for code = 1, 4 * #nodes.types do
    has_name[code] = names.node_has_name(nodes.types[(code + 3) // 4])
  end
  local each, places = classify(nodes.type * 4 + is_large + is_weak + 1, nodes.name, has_name)
  for code, index in each do
    self.wanted[index] = true
    table.insert(self.classes, {
      type = tostring(nodes.types[(code + 3) // 4]),
      index = index,
      is_large = (code - 1) & 2 ~= 0,
      is_weak = (code - 1) & 1 ~= 0,
    })
  end
  self.class_of = places
end

---@private
---@param edges profkit.V8Table
function Graph:classify_edges(edges)
  local count, has_name = #edges.types, {}
  for code = 0, #self.classes * count - 1 do
    has_name[code + 1] =
      names.edge_has_name(self.classes[code // count + 1], edges.types[code % count + 1])
  end
  local codes
  do
    local types <close> = edges.type
    local firsts <close> = (self.class_of * count - (count - 1)):spread(self.nodes.edge_count)
    codes = firsts + types
  end
  local _ <close> = codes
  local indexes <close> = edges.name_or_index
  local each, places = classify(codes, indexes, has_name)
  for code, index in each do
    self.wanted[index] = true
    table.insert(self.sorts, {
      holder = self.classes[(code - 1) // count + 1],
      type = edges.types[(code - 1) % count + 1],
      index = index,
    })
  end
  self.sort_of = places
end

---Takes over the columns of `edges`.
---@param nodes profkit.V8Table
---@param edges profkit.V8Table
---@param input profkit.Input
---@return profkit.V8Graph
function Graph.new(nodes, edges, input)
  if #nodes.type == 0 or nodes.edge_count:sum() ~= #edges.type then
    input:fail "expected a root, and as many edges as the nodes say that they have"
  elseif (edges.to_node:max() or 0) > (#nodes.type - 1) * nodes.width then
    input:fail "expected each edge to lead to a node"
  end
  local graph = setmetatable({ nodes = nodes, wanted = {}, classes = {}, sorts = {} }, Graph)
  do
    local offsets <close> = edges.to_node
    local indexes <close> = offsets / nodes.width
    graph.to = indexes + 1
  end
  graph.from = pk.range(#nodes.type):spread(nodes.edge_count)
  graph:classify_nodes(edges)
  graph:classify_edges(edges)
  return graph
end

---The indexes of the strings that the program's code holds.
---@private
---@return table<integer, true>
function Graph:spelt_strings()
  local spells, spelt = {}, {}
  for i, sort in ipairs(self.sorts) do
    spells[i] = names.spells_names(sort.holder) and 1
  end
  local verdicts <close> = pk.column(spells):gather(self.sort_of)
  for _, index in pairs(self.nodes.name:gather(self.to:gather(verdicts:where())):distinct()) do
    spelt[index] = true
  end
  return spelt
end

---Of two equal paths the earlier wins, and V8 lists many properties and variables by a hash that
---differs from run to run. So this puts those first, by name, and keeps the order of the rest.
---@private
---@param strings table<integer, string>
function Graph:sort_edges(strings)
  local keys, place_of, places = {}, {}, {}
  for _, sort in ipairs(self.sorts) do
    local key = IS_KEYED[sort.type] and strings[sort.index]
    if key and not place_of[key] then
      keys[#keys + 1], place_of[key] = key, 0
    end
  end
  table.sort(keys, pk.text.precedes)
  for place, key in ipairs(keys) do
    place_of[key] = place
  end
  for i, sort in ipairs(self.sorts) do
    places[i] = IS_KEYED[sort.type] and place_of[strings[sort.index]] or false
  end
  local order
  do
    local edge_places <close> = pk.column(places):gather(self.sort_of)
    order = edge_places:order()
  end
  local _ <close> = order
  for _, field in ipairs { "from", "to", "sort_of" } do
    local unsorted <close> = self[field]
    self[field] = unsorted:gather(order)
  end
end

---@param builder profkit.Builder
---@param strings table<integer, string> those that were wanted
function Graph:add_to(builder, strings)
  self:sort_edges(strings)
  local frame_names, number_of = {}, {}
  local function number(frame)
    if frame and not number_of[frame] then
      table.insert(frame_names, frame)
      number_of[frame] = #frame_names
    end
    return number_of[frame] or 0
  end

  local labels, frames, ranks = {}, {}, {}
  for i, class in ipairs(self.classes) do
    class.name = strings[class.index] or ""
    local kind, frame, rank = names.of_node(class)
    labels[i], frames[i], ranks[i] = builder:labels { type = kind }, number(frame), rank or 0
  end
  local objects = {
    size = self.nodes.self_size,
    labels = pk.column(labels):gather(self.class_of),
    frame = pk.column(frames):gather(self.class_of),
    rank = pk.column(ranks):gather(self.class_of),
  }

  local spelt, holding, edge_frames, edge_ranks = self:spelt_strings(), {}, {}, {}
  for i, sort in ipairs(self.sorts) do
    local name = strings[sort.index] or ""
    local holds, frame, rank = names.of_edge(sort.holder, sort.type, name, spelt[sort.index])
    holding[i], edge_frames[i], edge_ranks[i] = holds and 1, number(frame), rank or 0
  end
  local references = { to = self.to }
  do
    local from <close> = self.from
    local holds <close> = pk.column(holding):gather(self.sort_of)
    references.from = from * holds
  end
  do
    local sort_of <close> = self.sort_of
    references.frame = pk.column(edge_frames):gather(sort_of)
    references.rank = pk.column(edge_ranks):gather(sort_of)
  end
  builder:heap { objects = objects, references = references, names = frame_names }
end

return Graph
