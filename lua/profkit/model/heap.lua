--- builder:heap, which turns a graph of objects into the paths that hold them. csrc/core/heap.h has
--- the algorithms; this names what they find.

local columns = require "profkit.base.column"
local core = require "profkit.core"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.Heap
---@field objects { size: profkit.Column, frame?: profkit.Cells, labels?: profkit.Cells, rank?: profkit.Cells } the first is the root
---@field references { from: profkit.Cells, to: profkit.Cells, frame?: profkit.Cells, rank?: profkit.Cells }
---@field names? table<integer, string>|fun(frame: integer): string makes frames numbers of the parser's own, not handles

local heap = {}

---@type profkit.Metric[]
heap.METRICS = {
  { name = "bytes", unit = "bytes" },
  { name = "objects" },
  { name = "retained_bytes", unit = "bytes" },
  { name = "retained_objects" },
}

local OWN_NAMES = { "(shared)", "(unreachable)" } -- as in csrc/core/heap.h; the caller's follow
local IS_ANONYMOUS = util.set { "[*]", "[key]", "[symbol]" }

local PARTS = {
  heap = util.set { "objects", "references", "names" },
  objects = util.set { "size", "frame", "labels", "rank" },
  references = util.set { "from", "to", "frame", "rank" },
}

---The handle of each path's last frame. The elements of every container have the same name, so
---their module is the container: without that, `top` and `diff` would have one row for them all.
---@param builder profkit.Builder
---@param parents profkit.Column
---@param numbers profkit.Column
---@param names? table<integer, string>|fun(frame: integer): string
---@return profkit.Column
local function frames_of(builder, parents, numbers, names)
  local function frame_of(number)
    local frame = number - #OWN_NAMES
    if frame < 1 or not names then
      return OWN_NAMES[number] or frame
    end
    return type(names) == "table" and names[frame]
      or type(names) == "function" and names(frame)
      or util.raise("the frame %d has no name", frame)
  end
  local parent_of, handles, containers, known = parents:fill(0):list(), {}, {}, {}
  for path, number in ipairs(numbers:list()) do
    local frame, container =
      number < 0 and handles[-number] or frame_of(number), containers[parent_of[path]]
    if type(frame) == "string" then
      local module = IS_ANONYMOUS[frame] and container or nil
      local key = module and frame .. "\0" .. module or frame
      known[key] = known[key] or builder:fn { name = frame, module = module }
      handles[path] = known[key]
      containers[path] = module and module .. frame
        or frame:find "^%(" and container -- such as (metatable), which says as little
        or frame
    else
      handles[path], containers[path] = frame, containers[-number]
    end
  end
  return columns.new(handles)
end

---Adds the columns that the core gives for a heap.
---@param builder profkit.Builder
---@param summary profkit.Column[]
---@param names? table<integer, string>|fun(frame: integer): string
---@param labels_of? fun(kind: integer): integer? unless the kinds are handles of labels already
function heap.add_summary(builder, summary, names, labels_of)
  local parents, numbers, paths, kinds = table.unpack(summary)
  local costs = {}
  for i, metric in ipairs(heap.METRICS) do
    costs[builder:metric(metric)] = summary[4 + i]
  end
  builder:samples {
    node = assert(builder:tree(frames_of(builder, parents, numbers, names), parents, paths)),
    labels = labels_of and kinds:map(labels_of) or kinds,
    cost = costs,
  }
end

---@param name string
---@param given any
local function check_parts(name, given)
  if type(given) ~= "table" then
    util.raise "heap takes a table with objects and references, which are tables of columns"
  end
  for part in pairs(given) do
    if not PARTS[name][part] then
      util.raise("heap: there is no part %s in %s", text.quote(part), name)
    end
  end
end

---@param builder profkit.Builder
---@param graph profkit.Heap
function heap.add(builder, graph)
  check_parts("heap", graph)
  check_parts("objects", graph.objects)
  check_parts("references", graph.references)
  heap.add_summary(builder, { core.summarize_heap(graph.objects, graph.references) }, graph.names)
end

return heap
