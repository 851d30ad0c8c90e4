--- What `profkit agent` writes. Functions, nodes and labels are numbered from 1, and defined before use.
---
---     profkit-agent 2
---     sampler timer 4000
---     function 1 "update" "game.lua" 12
---     node 1 0 1 14
---     sample 1 4012 compiled 0 4120

local module = ...

local pk = require "profkit"

local VERSION = 2
local HEADER = "profkit%-agent (%d+)%s*"

---@param builder profkit.Builder
---@param file profkit.AgentFile
---@return integer[] functions the builder's handles
---@return integer[] nodes the same
local function add_nodes(builder, file)
  local locate, functions, nodes = require(module .. ".loads").locate, {}, {}
  for id, fn in ipairs(file.functions) do
    fn.module = fn.module
      or file.loads[1] and fn.file and locate(file.directories, fn.file)
      or fn.file
    functions[id] = builder:fn(fn)
  end
  for id, fn in ipairs(file.nodes.fn) do
    local line = file.nodes.line[id]
    local frame = builder:at(functions[fn], line ~= 0 and line or nil)
    nodes[id] = builder:node(nodes[file.nodes.parent[id]], frame)
  end
  return functions, nodes
end

---The labels of each sample: the program's, and on a line that LuaJIT did not compile, why not.
---@param builder profkit.Builder
---@param file profkit.AgentFile
---@return profkit.Column
local function labels_of_samples(builder, file)
  local samples, stride = file.samples, #file.labels + 1
  local obstacle_at, keys = require(module .. ".obstacles")(file.obstacles), {}
  for i, node in ipairs(samples.node) do
    local is_lua = samples.kind[i] == "interpreted" or samples.kind[i] == "compiled"
    keys[i] = (is_lua and node or 0) * stride + samples.labels[i]
  end
  return pk.column(keys):map(function(key)
    local node, set = key // stride, {}
    for name, value in pairs(file.labels[key % stride] or {}) do
      set[name] = value
    end
    local fn = file.nodes.fn[node]
    local obstacle = fn and obstacle_at(fn, file.nodes.line[node])
    if obstacle then
      set.jit_reason, set.jit_line = obstacle.reason, obstacle.fn == fn and obstacle.line or nil
    end
    return next(set) and builder:labels(set) or nil
  end)
end

---@param builder profkit.Builder
---@param file profkit.AgentFile
---@param nodes integer[]
---@param has_states boolean whether samples say if they were interpreted or compiled
local function add_samples(builder, file, nodes, has_states)
  local period = file.interval > 0 and file.interval * 1000 or nil
  local duration, kinds = pk.column(file.samples.cost), pk.column(file.samples.kind)
  local samples = {
    node = pk.column(file.samples.node):map(nodes),
    time = pk.column(file.samples.time),
    duration = duration,
    labels = labels_of_samples(builder, file),
    cost = { duration * 1000, 1 },
    unit = "us",
  }
  builder:metric { name = "cpu", unit = "ns", kind = "sampled", period = period }
  builder:metric { name = "samples", kind = "sampled", period = 1 }
  for _, state in ipairs(has_states and { "interpreted", "compiled" } or {}) do
    local place = builder:metric { name = state, unit = "ns", kind = "sampled", period = period }
    samples.cost[place] = duration * kinds:map({ [state] = 1000 }):fill(0)
  end
  builder:samples(samples)
end

---Each abort is counted on the line where its trace began.
---@param builder profkit.Builder
---@param file profkit.AgentFile
---@param functions integer[]
local function add_aborts(builder, file, functions)
  local aborts = builder:metric { name = "aborts" }
  for _, obstacle in ipairs(file.obstacles) do
    if obstacle.kind == "abort" then
      local start = builder:at(functions[obstacle.fn], obstacle.line ~= 0 and obstacle.line or nil)
      builder:samples {
        node = builder:node(nil, start),
        cost = { [aborts] = obstacle.count },
        labels = { jit_reason = obstacle.reason, jit_line = obstacle.line },
      }
    end
  end
end

---@type profkit.Parser
local agent = { about = "LuaJIT and Lua 5.1 to 5.5, sampled by the file that profkit agent prints" }

function agent.detect(head)
  return pk.text.has_line(head, HEADER .. "\nruntime ")
end

function agent.parse(input)
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  local header = "^" .. HEADER .. "$"
  input:skip_text_above(builder, function(line)
    return line:find(header)
  end)
  local digits = (input:line() or ""):match(header)
  local version = tonumber(digits) --[[@as integer]]
  if not version then
    input:fail "expected profkit-agent and a version"
  elseif version < 1 or version > VERSION then
    input:fail(
      ("this is version %s of the agent's format; it needs a newer profkit"):format(digits)
    )
  end
  local file = require(module .. ".records")(input, builder, header)
  local functions, nodes = add_nodes(builder, file)
  local has_states = version > 1 and file.sampler == "timer"
  if file.sampler then
    add_samples(builder, file, nodes, has_states)
  end
  if has_states then
    add_aborts(builder, file, functions)
  end
  if file.spans.node[1] then
    builder:spans {
      node = pk.column(file.spans.node):map(nodes),
      time = pk.column(file.spans.time),
      duration = pk.column(file.spans.duration),
      labels = pk.column(file.spans.labels):map(function(id)
        return builder:labels(file.labels[id])
      end),
      unit = "us",
    }
  end
  if file.loads[1] then
    require(module .. ".loads").add(builder, file)
  end
  require(module .. ".caveats")(builder, file, version)
  return builder:finish { metric = file.loads[1] and "wall" or nil }
end

return agent
