--- V8's sampling heap profile: a tree of calls, each with the bytes that it allocated itself.

local pk = require "profkit"

---@type profkit.Parser
local heapprofile = { about = "V8's .heapprofile, as from node --heap-prof or Chrome" }

function heapprofile.detect(head)
  local paths = pk.json.paths(head)
  for _, top in ipairs { "", "profile." } do
    -- The root's children or the samples may fill the head before its `selfSize`.
    if
      paths[top .. "head.selfSize"]
      or (paths[top .. "head.callFrame.functionName"] and not paths[top .. "head.hitCount"])
      or (paths[top .. "samples[].nodeId"] and paths[top .. "samples[].ordinal"])
    then
      return true
    end
  end
  return false
end

---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
local function read_tree(json, input, builder)
  local call_frames = require "profkit.parsers.shared.call_frames"
  local walk = require "profkit.parsers.shared.nested_nodes"
  local keys = { selfSize = true }
  for _, key in ipairs(call_frames.KEYS) do
    keys[key] = true
  end
  local read_frame, functions, sizes = call_frames.reader(builder), {}, {}
  local parents = walk(json, input, keys, function(node, index)
    local fn, size = read_frame(node), node.selfSize
    if json.is_cut then -- this node was still open, so may lack either
      fn, size = fn == nil and "(unknown)" or fn, size or 0
    end
    if fn == nil or type(size) ~= "number" or not (size >= 0 and size < 2 ^ 63) then
      input:fail "expected a node with a callFrame, and a selfSize in bytes"
    end
    functions[index], sizes[index] = fn, size
  end)
  for index, node in ipairs(assert(builder:tree(functions, parents))) do
    if sizes[index] > 0 then
      builder:charge(node ~= 0 and node or builder:node(nil, builder.NO_STACK), sizes[index])
    end
  end
end

function heapprofile.parse(input)
  local metric = { name = "bytes", unit = "bytes", kind = "sampled" }
  local builder <close> = input:builder { metrics = { metric }, shape = "stacks" }
  local json <close> = input:scan_json(builder)
  local has_tree = false

  local function read_members()
    for key in json:members() do
      if key == "head" and has_tree then
        input:fail "expected one tree of nodes, not two"
      elseif key == "head" then
        has_tree = true
        read_tree(json, input, builder)
      elseif key == "profile" and json:kind() == "object" then
        read_members() -- as the debugging protocol's HeapProfiler.stopSampling answers
      end
    end
  end

  read_members()
  json:finish()
  if not has_tree then
    json:miss '"head", the tree of nodes'
  end
  return builder:finish()
end

return heapprofile
