--- The tree of a recording as it is shown. Whatever the recorder calls is hidden with it, until it
--- enters the program, whose stack starts there.

local core = require "profkit.core"
local labels = require "profkit.model.labels"
local names = require "profkit.record.names"
local util = require "profkit.base.util"

---The session has a copy of each path for each set of labels. Here they are one *step*: a function
---at a line, under a parent step. Step 0 is the root of the program's stacks.
---@class profkit.Tree
---@field private step_of table<integer, integer|false> by the session's node; false if it is hidden
---@field private labels table<integer, string|false> by node, encoded
---@field private parent table<integer, integer> by step, as are the next two
---@field private fn table<integer, integer>
---@field private line table<integer, integer>
---@field functions table<integer, profkit.Recorded> by id
---@field private has_lines boolean
---@field private builder profkit.Builder
---@field private paths table<integer, integer> the builder's handles, by step
---@field private frames table<integer, profkit.Frame> and by function
local Tree = {}
Tree.__index = Tree

local HOME = debug.getinfo(1, "S").source:match "^(.*)tree%.lua$" or "?"

-- What a node may have in place of a function, as in csrc/record/paths.h.
local TRUNCATED, COLLECTOR, NO_STACK, LABELS = 0, -1, -2, -3
local HOST = -1 -- the step at which no Lua is running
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
  local shown, children = {}, {}
  local function step_under(parent, fn, line)
    local siblings, key = children[parent] or {}, fn << 32 | line
    if not siblings[key] then
      local step = #self.fn + 1
      children[parent], siblings[key], shown[fn] = siblings, step, true
      self.parent[step], self.fn[step], self.line[step] = parent, fn, line > 0 and line or nil
    end
    return siblings[key]
  end
  local step_of, sets = core.list(state.nodes, false), core.list(state.nodes, false)
  self.step_of, self.labels, step_of[0], sets[0] = step_of, sets, HOST, false
  for node = 1, state.nodes do
    local parent, fn, line = session:node_at(node)
    local above, outer = step_of[parent], sets[parent]
    sets[node] = outer
    if fn == LABELS then
      local own = context.labels.sets[line]
      sets[node] = outer and labels.encode(util.merged(labels.decode(outer), labels.decode(own)))
        or own
      step_of[node] = above
    elseif fn == bottom and above == HOST then
      step_of[node] = HOST
    elseif fn == enter then
      step_of[node] = 0
    elseif above and not is_own[fn] then
      step_of[node] = step_under(above == HOST and 0 or above, fn, line)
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

---The function of a node, if it is shown.
---@param node integer
---@return integer?
function Tree:function_at(node)
  return self.fn[self.step_of[node]]
end

---Whether no Lua is running at a node.
---@param node integer
---@return boolean
function Tree:is_host(node)
  return self.step_of[node] == HOST
end

---@param fn profkit.Function
---@param parent profkit.Function?
---@return table record with only the fields that a builder takes
local function record_of(fn, parent)
  local record = { name = fn.name, file = fn.file, line = fn.line, column = fn.column }
  record.module, record.parent = fn.module, parent and record_of(parent)
  return record
end

---The builder's handle for a step. Paths are made as needed, so none is left without a cost.
---@private
---@param step integer
---@return integer
function Tree:path(step)
  local builder, paths, frames = self.builder, self.paths, self.frames
  local missing, at = {}, step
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
  return paths[step]
end

---Charges a node, unless it is hidden. The line of a C function or the collector is its caller's.
---@param node integer
---@param cost profkit.Cost
---@param detail profkit.Detail which this adds to
---@param is_collecting boolean? the cost is the collector's, which the node set off
function Tree:charge(node, cost, detail, is_collecting)
  local step = self.step_of[node]
  local path
  if step == HOST then
    path = self.builder:node(nil, HOST_FRAME)
  elseif step and step ~= 0 then
    local set = self.labels[node]
    path = self.paths[step] or self:path(step)
    detail.labels = set and self.builder.store:add_string(set) or nil
    local owner = step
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

---The builder's handles for a span that began at a node: of its path, and of its labels.
---@param node integer
---@param name string
---@return integer path
---@return integer? labels
function Tree:span(node, name)
  local step, set = self.step_of[node], self.labels[node]
  local caller = step and step > 0 and (self.paths[step] or self:path(step)) or nil
  return self.builder:node(caller, name), set and self.builder.store:add_string(set) or nil
end

return Tree
