--- Makes a profile of what a session has recorded, without the recorder's own frames.

local Builder = require "profkit.model.builder"
local core = require "profkit.core"
local names = require "profkit.record.names"

---What is known about a recording, beside the session.
---@class profkit.RecordingContext
---@field options profkit.RecordOptions
---@field period integer between samples, in nanoseconds or bytes
---@field directory string where it began
---@field modules table<string, any> the program's package.loaded
---@field source? string the script
---@field host? function the C function at the bottom of the stack, such as the interpreter's main
---@field overhead? { lua: profkit.Overhead, c: profkit.Overhead }

local HOME = debug.getinfo(1, "S").source:match "^(.*)convert%.lua$" or "?"
local TRUNCATED = 0

---The tree as it is shown. Whatever the recorder calls is hidden with it, until it enters the
---program, whose stack starts there.
---@class profkit.Tree
---@field parent table<integer, integer> of each node that is shown; 0 for none
---@field fn table<integer, integer>
---@field outside table<integer, true> the nodes at which no Lua is running

---@param session profkit.core.Session
---@param state table
---@param host function?
---@return profkit.Tree
---@return table<integer, true> functions those that are shown
local function visible_tree(session, state, host)
  local is_own, enter, bottom = {}, session:find(core.enter), host and session:find(host)
  for id = 1, state.functions do
    is_own[id] = session:function_at(id):sub(1, #HOME) == HOME
  end
  local tree = { parent = {}, fn = {}, outside = { [0] = true } }
  local shown, shown_as = {}, { [0] = 0 }
  for node = 1, state.nodes do
    local parent, fn = session:node_at(node)
    if fn == enter or (fn == bottom and parent == 0) then
      shown_as[node], tree.outside[node] = 0, fn == bottom or nil
    elseif shown_as[parent] and not is_own[fn] then
      shown_as[node], tree.parent[node], tree.fn[node] = node, shown_as[parent], fn
      shown[fn] = true
    end
  end
  return tree, shown
end

---Gives the builder's handle for a node. Paths are made as needed, so none is left without a cost.
---@param builder profkit.Builder
---@param tree profkit.Tree
---@param functions table<integer, profkit.Recorded>
---@return fun(node: integer): integer
local function path_maker(builder, tree, functions)
  local paths, frames = {}, { [TRUNCATED] = "(truncated)" }
  return function(node)
    local missing, at = {}, node
    while at ~= 0 and not paths[at] do
      missing[#missing + 1], at = at, tree.parent[at]
    end
    for i = #missing, 1, -1 do
      local id = tree.fn[missing[i]]
      frames[id] = frames[id] or builder:fn(functions[id] --[[@as table]])
      paths[missing[i]] = builder:node(paths[tree.parent[missing[i]]], frames[id])
    end
    return paths[node]
  end
end

---What the functions in `add_costs` work with.
---@class profkit.Conversion
---@field session profkit.core.Session
---@field state table
---@field context profkit.RecordingContext
---@field builder profkit.Builder
---@field tree profkit.Tree
---@field functions table<integer, profkit.Recorded>
---@field path fun(node: integer): integer

---For each mode, a function that adds its metrics and costs.
---@type table<string, fun(job: profkit.Conversion)>
local add_costs = {}

function add_costs.trace(job)
  local session, tree, overhead = job.session, job.tree, assert(job.context.overhead)
  job.builder:metric {
    name = job.context.options.clock == "cpu" and "cpu" or "time",
    unit = "ns",
  }
  -- Time is left on yield only if a host resumed the coroutine, and then it was suspended.
  local yield, added = coroutine and session:find(coroutine.yield), {}
  local loop_time = (job.state.loop_ticks or 0) * job.state.tick
  for node = job.state.nodes, 1, -1 do
    local parent, id, _, calls = session:node_at(node)
    local fn = job.functions[id]
    local each = fn and fn.is_c and overhead.c or overhead.lua
    local weight = calls * (loop_time > 0 and loop_time or each.loop_time)
    added[node] = (added[node] or 0) + weight * each.inside
    added[parent] = (added[parent] or 0) + weight * each.outside
  end
  for node = 1, job.state.nodes do
    local _, id, ticks, calls = session:node_at(node)
    local time = id == yield and 0 or math.floor(ticks * job.state.tick - added[node])
    if tree.fn[node] and (calls > 0 or time > 0) then
      job.builder:charge(job.path(node), math.max(time, 0), { calls = calls })
    end
  end
end

---@param job profkit.Conversion
---@param costs fun(amount: integer, objects: number): integer[]
local function add_samples(job, costs)
  for i = 1, job.state.samples do
    local node, id, line, amount, objects = job.session:sample_at(i)
    local fn = job.functions[id]
    if job.tree.outside[node] then
      job.builder:stack({}, costs(amount, objects))
    elseif job.tree.fn[node] then
      local place = fn and { line = line, file = fn.file }
      job.builder:charge(job.path(node), costs(amount, objects), place)
    end
  end
end

function add_costs.sample(job)
  local name, period = job.context.options.clock == "cpu" and "cpu" or "time", job.context.period
  job.builder:metric { name = name, unit = "ns", kind = "sampled", period = period }
  job.builder:metric { name = "samples", kind = "sampled", period = 1 }
  add_samples(job, function(ticks)
    return { ticks * period, ticks }
  end)
end

function add_costs.alloc(job)
  local exact = job.context.options.exact
  local kind, period = exact and "exact" or "sampled", not exact and job.context.period or nil
  job.builder:metric { name = "bytes", unit = "bytes", kind = kind, period = period }
  job.builder:metric { name = "objects", kind = kind }
  -- Every object was counted, so the samples need only say where. Fractions carry over.
  local estimate, carry = 0, 0.5
  for i = 1, job.state.samples do
    local _, _, _, _, objects = job.session:sample_at(i)
    estimate = estimate + objects
  end
  local scale = not exact and estimate > 0 and job.state.objects / estimate or 1
  add_samples(job, function(bytes, objects)
    local whole = math.floor(carry + objects * scale)
    carry = carry + objects * scale - whole
    return { bytes, whole }
  end)
end

---@param session profkit.core.Session paused or stopped
---@param context profkit.RecordingContext
---@return profkit.Profile
return function(session, context)
  local state, mode = session:state(), context.options.mode
  local builder = Builder.new { metrics = {}, shape = "stacks", counted = mode == "trace" }
  local tree, shown = visible_tree(session, state, context.host)
  local functions = names(session, context, shown)
  add_costs[mode] {
    session = session,
    state = state,
    context = context,
    builder = builder,
    tree = tree,
    functions = functions,
    path = path_maker(builder, tree, functions),
  }
  if state.failure then
    builder:warn(("the recording ended early: %s"):format(state.failure))
  end
  if state.lost_hook then
    builder:warn "another debug hook took the place of the recorder's, so part of the run is missing"
  end
  local profile = assert(builder:finish())
  return profile:_with { format = "lua", source = context.source, sources = { context.source } }
end
