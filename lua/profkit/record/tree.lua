--- The tree of a recording as it is shown. Whatever the recorder calls is hidden with it, until it
--- enters the program, whose stack starts there.

local core = require "profkit.core"
local names = require "profkit.record.names"
local util = require "profkit.base.util"

---Its tables are by the session's node, and have only those that are shown.
---@class profkit.Tree
---@field parent table<integer, integer> 0 for none
---@field fn table<integer, integer>
---@field line table<integer, integer>
---@field labels table<integer, table<string, string>>
---@field is_host table<integer, true> the nodes at which no Lua is running, which have no `fn`
---@field functions table<integer, profkit.Recorded> by id
---@field private has_lines boolean
---@field private builder profkit.Builder
---@field private paths table<integer, integer> the builder's handles, by node
---@field private frames table<integer, profkit.Frame> and by function
local Tree = {}
Tree.__index = Tree

local HOME = debug.getinfo(1, "S").source:match "^(.*)tree%.lua$" or "?"

-- What a node may have in place of a function, as in csrc/record/paths.h.
local TRUNCATED, COLLECTOR, NO_STACK, LABELS = 0, -1, -2, -3
local HOST_FRAME, COLLECTOR_FRAME = "(host)", "(garbage collector)"

---@private
---@param session profkit.core.Session
---@param context profkit.RecordingContext
---@return table<integer, true> functions those that are shown
function Tree:read(session, context)
  local state, is_own = session:state(), {}
  for id = 1, state.functions do
    is_own[id] = session:function_at(id):sub(1, #HOME) == HOME
  end
  local enter, bottom = session:find(core.enter), context.host and session:find(context.host)
  local shown, shown_as = {}, { [0] = 0 }
  for node = 1, state.nodes do
    local parent, fn, line = session:node_at(node)
    self.labels[node] = self.labels[parent]
    if fn == LABELS then
      self.labels[node] = util.merged(self.labels[parent], context.labels.sets[line])
      shown_as[node], self.is_host[node] = shown_as[parent], self.is_host[parent]
    elseif fn == bottom and self.is_host[parent] then
      shown_as[node], self.is_host[node] = 0, true
    elseif fn == enter then
      shown_as[node] = 0
    elseif shown_as[parent] and not is_own[fn] then
      shown_as[node], shown[fn] = node, true
      self.parent[node], self.fn[node] = shown_as[parent], fn
      self.line[node] = line > 0 and line or nil
    end
  end
  return shown
end

---@param session profkit.core.Session
---@param context profkit.RecordingContext
---@param builder profkit.Builder
---@return profkit.Tree
function Tree.new(session, context, builder)
  local tree = setmetatable({
    parent = {},
    fn = {},
    line = {},
    labels = {},
    is_host = { [0] = true },
    builder = builder,
    has_lines = context.options.mode ~= "trace",
    paths = {},
    frames = {
      [TRUNCATED] = "(truncated)",
      [COLLECTOR] = COLLECTOR_FRAME,
      [NO_STACK] = "(no stack)",
    },
  }, Tree)
  tree.functions = names(session, context, tree:read(session, context))
  return tree
end

---@param fn profkit.Function
---@param parent profkit.Function?
---@return table record with only the fields that a builder takes
local function record_of(fn, parent)
  local record = { name = fn.name, file = fn.file, line = fn.line, column = fn.column }
  record.module, record.parent = fn.module, parent and record_of(parent)
  return record
end

---The builder's handle for a node. Paths are made as needed, so none is left without a cost.
---@private
---@param node integer
---@return integer
function Tree:path(node)
  local builder, paths, frames = self.builder, self.paths, self.frames
  local missing, at = {}, node
  while at ~= 0 and not paths[at] do
    missing[#missing + 1], at = at, self.parent[at]
  end
  for i = #missing, 1, -1 do
    at = missing[i]
    local id, line, parent = self.fn[at], self.line[at], paths[self.parent[at]]
    frames[id] = frames[id] or builder:fn(record_of(self.functions[id], self.functions[id].parent))
    if id == COLLECTOR and not parent then
      parent = builder:node(nil, HOST_FRAME)
    end
    paths[at] = builder:node(parent, line and builder:at(frames[id], line) or frames[id])
  end
  return paths[node]
end

---Charges a node, unless it is hidden. The line of a C function or the collector is its caller's.
---@param node integer
---@param cost profkit.Cost
---@param detail profkit.Detail which this adds to
---@param is_collecting boolean? the cost is the collector's, which the node set off
function Tree:charge(node, cost, detail, is_collecting)
  local path
  if self.is_host[node] then
    path = self.builder:node(nil, HOST_FRAME)
  elseif self.fn[node] then
    path, detail.labels = self.paths[node] or self:path(node), self.labels[node]
    local owner = node
    while self.has_lines and self.fn[owner] and not self.line[owner] do
      owner = self.parent[owner]
    end
    if self.line[owner] then
      detail.line, detail.file = self.line[owner], self.functions[self.fn[owner]].file
    end
  else
    return
  end
  self.builder:charge(
    is_collecting and self.builder:node(path, COLLECTOR_FRAME) or path,
    cost,
    detail
  )
end

return Tree
