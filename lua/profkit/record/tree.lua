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
---@field functions table<integer, profkit.Function> by id
---@field c_frames? profkit.CFrames
---@field private c_functions table<integer, profkit.Function|profkit.Address> by ids after the session's
---@field private has_lines boolean
---@field private builder profkit.Builder
---@field private paths table<integer, integer> the builder's handles, by step
---@field private frames table<integer, profkit.Frame> and by function
local Tree = {}
Tree.__index = Tree

local HOME = debug.getinfo(1, "S").source:match "^(.*)tree%.lua$" or "?"

-- What a node may have in place of a function, as in csrc/record/paths.h.
local TRUNCATED, COLLECTOR, NO_STACK, LABELS = 0, -1, -2, -3
local C_FRAME, CALLED_C_FRAME = -4, -5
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
  local c_ids, c_count = {}, state.functions
  ---The steps of a C frame, without its `skipped` outermost functions.
  local function c_steps(step, id, skipped, is_of_host)
    for i, frame in ipairs(self.c_frames:at(id)) do
      local fn = frame.fn
      if i > skipped and (is_of_host or not frame.is_inside_lua) then
        local key = fn.mapping and fn.offset .. fn.mapping.path or fn
        if not c_ids[key] then
          c_count = c_count + 1
          c_ids[key], self.c_functions[c_count] = c_count, fn
        end
        step = step_under(step == HOST and 0 or step, c_ids[key], frame.line or 0)
      end
    end
    return step
  end
  local in_host = { [0] = true } -- the nodes that have no frame of Lua's on their path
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
      step_of[node], in_host[node] = above, in_host[parent]
    elseif in_host[parent] and (fn == C_FRAME or fn == CALLED_C_FRAME) then
      -- A script's host is the interpreter, which only starts it.
      step_of[node], in_host[node] = context.source and above or c_steps(above, line, 0, true), true
    elseif fn == C_FRAME or fn == CALLED_C_FRAME then
      step_of[node] = above and c_steps(above, line, fn == CALLED_C_FRAME and 1 or 0, false)
    elseif fn == bottom and in_host[parent] then
      step_of[node], in_host[node] = above, true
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
    c_frames = context.CFrames and context.CFrames.new(session),
    c_functions = {},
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

---The function of a node, if it is shown. For a C frame, that is the call that it is under.
---@param node integer
---@return integer?
function Tree:function_at(node)
  local step = self.step_of[node]
  while self.c_functions[self.fn[step]] do
    step = self.parent[step]
  end
  return self.fn[step]
end

---Whether no Lua is running at a node.
---@param node integer
---@return boolean
function Tree:is_host(node)
  return self.step_of[node] == HOST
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
    local fn = self.functions[id] or self.c_functions[id] ---@type table
    frames[id] = frames[id] or fn.mapping and builder:address(fn) or builder:fn(fn)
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
  local builder, step, set = self.builder, self.step_of[node], self.labels[node]
  if not step or step == 0 then
    return
  end
  local owner = step
  while self.has_lines and self.fn[owner] and not self.line[owner] do
    owner = self.parent[owner]
  end
  if self.line[owner] then
    local id = self.fn[owner]
    detail.line, detail.file = self.line[owner], (self.functions[id] or self.c_functions[id]).file
  end
  detail.labels = step ~= HOST and set and builder.store:add_string(set) or nil
  local path = step == HOST and builder:node(nil, HOST_FRAME) or self.paths[step] or self:path(step)
  builder:charge(is_collecting and builder:node(path, COLLECTOR_FRAME) or path, cost, detail)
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
