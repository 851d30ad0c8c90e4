--- V8's heap snapshot: every object and reference, as two long arrays of numbers and one of strings.

local module = ...
local pk = require "profkit"

---@type profkit.Parser
local heapsnapshot =
  { about = "V8's .heapsnapshot, as from v8.writeHeapSnapshot() or Chrome's Memory panel" }

function heapsnapshot.detect(head)
  return pk.json.paths(head)["snapshot.meta"] ~= nil
end

local MOST_TYPES = 64
local FIELDS = {
  node = { "type", "name", "self_size", "edge_count" },
  edge = { "type", "name_or_index", "to_node" },
}

---@param cells profkit.Column
---@return boolean
local function are_whole(cells)
  local least = cells:min() or 0
  return math.type(least) == "integer" and least >= 0
end

---Splits the nodes or the edges, whose fields lie end to end, into a column for each that is used.
---@param numbers profkit.Column is closed
---@param input profkit.Input
---@param meta any
---@param part "node"|"edge"
---@return profkit.V8Table
local function split(numbers, input, meta, part)
  local cells <close> = numbers
  local fields, types = meta and meta[part .. "_fields"], meta and meta[part .. "_types"]
  if type(fields) ~= "table" or type(types) ~= "table" or type(types[1]) ~= "table" then
    input:fail(("expected %s_fields and %s_types in snapshot.meta"):format(part, part))
  elseif #types[1] > MOST_TYPES then
    input:fail(("expected at most %d types of %s"):format(MOST_TYPES, part))
  end
  local place_of = {}
  for place, field in ipairs(fields) do
    place_of[field] = place
  end
  if #cells % math.max(#fields, 1) ~= 0 then
    input:fail(("expected %d numbers for each %s"):format(#fields, part))
  elseif not are_whole(cells) then
    input:fail(("expected each %s to be whole numbers from 0"):format(part))
  end
  local read = { types = types[1], width = #fields } ---@type table<string, any>
  local ends <close> = pk.range(#cells // math.max(#fields, 1)) * #fields
  for _, field in ipairs(FIELDS[part]) do
    local place = place_of[field] or input:fail(("expected the %s field %s"):format(part, field))
    local places <close> = ends - (#fields - place)
    local values = cells:gather(places)
    local filled <close> = values:where()
    if #filled < #places then
      input:fail(("expected a number for each %s's %s, not null"):format(part, field))
    end
    read[field] = values
  end
  if (read.type:max() or 0) >= #read.types then
    input:fail(("expected only the types of %s that snapshot.meta lists"):format(part))
  end
  return read
end

---Most strings are the program's values, which are not even decoded.
---@param json profkit.JsonScanner
---@param wanted table<integer, true> by index, from 0
---@return table<integer, string>
local function read_strings(json, wanted)
  local strings = {}
  for place in json:elements() do
    if wanted[place - 1] and json:kind() == "string" then
      strings[place - 1] = json:value()
    end
  end
  return strings
end

function heapsnapshot.parse(input)
  local Graph = require(module .. ".graph")
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  local json <close> = input:scan_json(builder)
  local meta, nodes, edges, graph, strings
  for key in json:members() do
    if key == "snapshot" then
      local snapshot = json:value()
      meta = type(snapshot) == "table" and type(snapshot.meta) == "table" and snapshot.meta
    elseif key == "nodes" then
      nodes = json:column()
    elseif key == "edges" then
      edges = json:column()
    elseif key == "strings" and nodes and edges and not graph then
      graph = Graph.new(split(nodes, input, meta, "node"), split(edges, input, meta, "edge"), input)
      strings = read_strings(json, graph.wanted)
    end
  end
  json:finish()
  if not graph or json.is_cut then
    json:miss 'the end of "strings", after "nodes" and "edges"'
  end
  graph:add_to(builder, strings)
  -- Only the name that Node gives a file tells its process. Others may all be of one.
  local node_name = "Heap%.%d+%.%d+%.(%d+%.%d+)%.%d+%.heapsnapshot"
  builder:snapshot(
    "V8 " .. (input.name:match(node_name) or (input.path or ""):match(node_name) or "")
  )
  return builder:finish()
end

return heapsnapshot
