--- Reads the tree of a .cpuprofile. The current layout lists its nodes, linked by `children` or
--- `parent`; the older one nests them.

local frames = require "profkit.parsers.shared.call_frames"
local pk = require "profkit"
local walk = require "profkit.parsers.shared.nested_nodes"

---A node is known by its index in the file.
---@class profkit.cpuprofile.Tree
---@field functions (integer|false)[] false for the root
---@field parents table<integer, integer|false>
---@field hits table<integer, number>
---@field indexes table<number, integer> by id
---@field ticks { indexes: integer[], lines: number[], counts: number[] } each node's are adjacent
---@field first_lines table<integer, integer> by function

local tree = {}

local NODE_NUMBERS =
  { "id", "parent", "hitCount", "children[]", "positionTicks[].line", "positionTicks[].ticks" }
local NODE_VALUES = { id = true, hitCount = true, positionTicks = true }
for _, key in ipairs(frames.KEYS) do
  NODE_VALUES[key] = true
end

---Ids usually count up from 1, and then they are their own indexes.
---@param ids table<integer, number>
---@param count integer
---@param input profkit.Input
---@return table<number, integer>
local function indexes_by_id(ids, count, input)
  local index = 1
  while ids[index] == index do
    index = index + 1
  end
  if index > count then
    return ids
  end
  local indexes = {}
  for i = 1, count do
    if not ids[i] or indexes[ids[i]] then
      input:fail(("expected node %d of the list to have an id of its own"):format(i))
    end
    indexes[ids[i]] = i
  end
  return indexes
end

---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.cpuprofile.Tree
function tree.read_list(json, input, builder)
  local first_lines = {}
  local read_frame = frames.reader(builder)
  local functions, ids, parent_ids, hits, children, lines, counts = json:columns {
    numbers = NODE_NUMBERS,
    keep = frames.KEYS,
    read = function(node)
      local handle, line = read_frame(node)
      if handle == nil then
        json:reject "a node with a callFrame"
      elseif handle then
        first_lines[handle] = line or 1
      end
      return handle
    end,
  }
  functions, ids, parent_ids, hits =
    functions:fill(0):list(), ids:list(), parent_ids:list(), hits:list()
  for i = 1, #functions do
    functions[i] = functions[i] ~= 0 and functions[i]
  end
  local indexes, parents = indexes_by_id(ids, #functions, input), pk.list(#functions, false)

  local function find(id)
    if not indexes[id] and not json.is_cut then
      input:fail(("expected a node with the id %s, which another links to"):format(id))
    end
    return indexes[id]
  end

  for index = 1, next(parent_ids) and #functions or 0 do
    parents[index] = parent_ids[index] and find(parent_ids[index]) or false
  end
  local child_ids, callers = children.values, children.places
  for i = 1, #child_ids do
    local child = indexes[child_ids[i]] or find(child_ids[i])
    if parents[child] and parents[child] ~= callers[i] then
      input:fail(
        ("expected a tree, but the node with the id %s has two parents"):format(ids[child])
      )
    elseif child then
      parents[child] = callers[i]
    end
  end
  return {
    functions = functions,
    parents = parents,
    hits = hits,
    indexes = indexes,
    ticks = { indexes = lines.places, lines = lines.values, counts = counts.values },
    first_lines = first_lines,
  }
end

---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.cpuprofile.Tree
function tree.read_nested(json, input, builder)
  local ticks = { indexes = {}, lines = {}, counts = {} }
  local result = { functions = {}, hits = {}, indexes = {}, ticks = ticks, first_lines = {} }
  local read_frame = frames.reader(builder)
  result.parents = walk(json, input, NODE_VALUES, function(node, index)
    local handle, line = read_frame(node)
    if handle then
      result.first_lines[handle] = line or 1
    end
    if type(node.hitCount or 0) ~= "number" or (handle == nil and not json.is_cut) then
      input:fail "expected a node with a functionName, whose hitCount is a number"
    elseif node.id and result.indexes[node.id] then
      input:fail "expected a node with an id of its own"
    elseif type(node.id) == "number" and node.id == node.id then
      result.indexes[node.id] = index
    end
    result.functions[index] = handle == nil and builder:fn { name = "(unknown)" } or handle
    result.hits[index] = node.hitCount or nil
    for _, tick in ipairs(type(node.positionTicks) == "table" and node.positionTicks or {}) do
      if type(tick) ~= "table" or type(tick.line) ~= "number" or type(tick.ticks) ~= "number" then
        input:fail "expected positionTicks that each have a line and ticks"
      end
      local at = #ticks.indexes + 1
      ticks.indexes[at], ticks.counts[at] = index, tick.ticks
      ticks.lines[at] = math.tointeger(tick.line) or 0
    end
  end)
  return result
end

return tree
