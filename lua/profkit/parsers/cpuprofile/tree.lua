--- Reads the tree of a .cpuprofile. The current layout lists its nodes, linked by `children` or
--- `parent`; the older one nests them.

local call_frames = require "profkit.parsers.shared.call_frames"

---Columns with a cell for each node.
---@class profkit.cpuprofile.Tree
---@field frames profkit.Column nil for the root
---@field first_lines table<integer, integer> by frame
---@field ids profkit.Column
---@field parents profkit.Column their places
---@field hits profkit.Column
---@field lines? { values: profkit.Column, places: profkit.Column } that V8 counted ticks on
---@field ticks? profkit.Column for each of those lines

---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
---@param is_nested boolean
---@return profkit.cpuprofile.Tree
return function(json, input, builder, is_nested)
  local read_frame, first_lines = call_frames.reader(builder)
  local numbers = { "id", "hitCount", "parent", "children[]" }
  if builder.keeps_lines or is_nested then
    numbers[5], numbers[6] = "positionTicks[].line", "positionTicks[].ticks"
  end
  local frames, ids, hits, parent_ids, children, lines, ticks, parents = json:columns {
    tree = is_nested and "children" or nil,
    numbers = numbers,
    keep = call_frames.KEYS,
    read = function(node)
      local frame = read_frame(node)
      if frame == nil and not json.is_cut then
        json:reject("a node with a " .. (is_nested and "functionName" or "callFrame"))
      end
      return frame == nil and builder:fn { name = "(unknown)" } or frame
    end,
  }
  if #ids:distinct() < (is_nested and #ids:where() or #ids) then
    input:fail "expected each node to have an id of its own"
  end

  local function find(linked)
    local places = ids:find(linked)
    local found <close> = places:where()
    local given <close> = linked:where()
    if #found < #given and not json.is_cut then
      local _, first = places:fill(linked * 0):min()
      input:fail(("expected a node with the id %s, which another links to"):format(linked[first]))
    end
    return places
  end

  if not is_nested then
    parents = children.places:gather(children.values:find(ids))
    parents = parent_ids:max() and find(parent_ids):fill(parents) or parents
    local others <close> = parents:gather(find(children.values)) - children.places
    local disputed = others:max() ~= 0 and select(2, others:max())
      or others:min() ~= 0 and select(2, others:min())
    if disputed then
      local id = children.values[disputed]
      input:fail(("expected a tree, but the node with the id %s has two parents"):format(id))
    end
  end
  return {
    frames = frames,
    first_lines = first_lines,
    ids = ids,
    parents = parents,
    hits = hits,
    lines = lines,
    ticks = ticks and ticks.values,
  }
end
