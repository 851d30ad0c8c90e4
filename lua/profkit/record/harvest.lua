--- Makes a profile of what a session has recorded, without the recorder's own frames.

local Builder = require "profkit.model.builder"
local core = require "profkit.core"
local names = require "profkit.record.names"

---What is known about a recording, beside the session.
---@class profkit.Circumstances
---@field options profkit.RecordOptions
---@field period integer between samples, in nanoseconds or bytes
---@field directory string where it began
---@field modules table<string, any> the program's package.loaded
---@field source? string the script
---@field host? function the C function at the bottom of the stack, such as the interpreter's main
---@field overhead? { lua: profkit.Overhead, c: profkit.Overhead }

local HOME = debug.getinfo(1, "S").source:match "^(.*)harvest%.lua$" or "?"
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
  local is_own, entrance, bottom = {}, session:find(core.enter), host and session:find(host)
  for id = 1, state.functions do
    is_own[id] = session:function_at(id):sub(1, #HOME) == HOME
  end
  local tree, shown, stands_for =
    { parent = {}, fn = {}, outside = { [0] = true } }, {}, { [0] = 0 }
  for node = 1, state.nodes do
    local parent, fn = session:node_at(node)
    if fn == entrance or (fn == bottom and parent == 0) then
      stands_for[node], tree.outside[node] = 0, fn == bottom or nil
    elseif stands_for[parent] and not is_own[fn] then
      stands_for[node], tree.parent[node], tree.fn[node] = node, stands_for[parent], fn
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

---@class profkit.Harvest
---@field session profkit.core.Session
---@field state table
---@field about profkit.Circumstances
---@field builder profkit.Builder
---@field tree profkit.Tree
---@field functions table<integer, profkit.Recorded>
---@field path fun(node: integer): integer

---For each mode, a function that adds its metrics and costs.
---@type table<string, fun(harvest: profkit.Harvest)>
local pour = {}

function pour.trace(harvest)
  local session, tree, overhead = harvest.session, harvest.tree, assert(harvest.about.overhead)
  harvest.builder:metric {
    name = harvest.about.options.clock == "cpu" and "cpu" or "time",
    unit = "ns",
  }
  -- Time is left on yield only if a host resumed the coroutine, and then it was suspended.
  local yield, added = coroutine and session:find(coroutine.yield), {}
  local pace = (harvest.state.pace or 0) * harvest.state.tick
  for node = harvest.state.nodes, 1, -1 do
    local parent, id, _, calls = session:node_at(node)
    local fn = harvest.functions[id]
    local each = fn and fn.is_c and overhead.c or overhead.lua
    local weight = calls * (pace > 0 and pace or each.pace)
    added[node] = (added[node] or 0) + weight * each.inside
    added[parent] = (added[parent] or 0) + weight * each.outside
  end
  for node = 1, harvest.state.nodes do
    local _, id, ticks, calls = session:node_at(node)
    local time = id == yield and 0 or math.floor(ticks * harvest.state.tick - added[node])
    if tree.fn[node] and (calls > 0 or time > 0) then
      harvest.builder:charge(harvest.path(node), math.max(time, 0), { calls = calls })
    end
  end
end

---@param harvest profkit.Harvest
---@param costs fun(amount: integer, objects: number): integer[]
local function pour_spots(harvest, costs)
  for spot = 1, harvest.state.spots do
    local node, id, line, amount, objects = harvest.session:spot_at(spot)
    local fn = harvest.functions[id]
    if harvest.tree.outside[node] then
      harvest.builder:stack({}, costs(amount, objects))
    elseif harvest.tree.fn[node] then
      local place = fn and { line = line, file = fn.file }
      harvest.builder:charge(harvest.path(node), costs(amount, objects), place)
    end
  end
end

function pour.sample(harvest)
  local name, period =
    harvest.about.options.clock == "cpu" and "cpu" or "time", harvest.about.period
  harvest.builder:metric { name = name, unit = "ns", kind = "sampled", period = period }
  harvest.builder:metric { name = "samples", kind = "sampled", period = 1 }
  pour_spots(harvest, function(ticks)
    return { ticks * period, ticks }
  end)
end

function pour.alloc(harvest)
  local exact = harvest.about.options.exact
  local kind, period = exact and "exact" or "sampled", not exact and harvest.about.period or nil
  harvest.builder:metric { name = "bytes", unit = "bytes", kind = kind, period = period }
  harvest.builder:metric { name = "objects", kind = kind }
  -- Every object was counted, so the samples need only say where. Fractions carry over.
  local estimate, owed = 0, 0.5
  for spot = 1, harvest.state.spots do
    estimate = estimate + select(5, harvest.session:spot_at(spot))
  end
  local scale = not exact and estimate > 0 and harvest.state.objects / estimate or 1
  pour_spots(harvest, function(bytes, objects)
    local whole = math.floor(owed + objects * scale)
    owed = owed + objects * scale - whole
    return { bytes, whole }
  end)
end

---@param session profkit.core.Session paused or stopped
---@param about profkit.Circumstances
---@return profkit.Profile
return function(session, about)
  local state, mode = session:state(), about.options.mode
  local builder = Builder.new { metrics = {}, shape = "stacks", counted = mode == "trace" }
  local tree, shown = visible_tree(session, state, about.host)
  local functions = names(session, about, shown)
  pour[mode] {
    session = session,
    state = state,
    about = about,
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
  return profile:_with { format = "lua", source = about.source, sources = { about.source } }
end
