--- V8's sampling heap profile: a tree of calls, each with the bytes that it allocated itself.

local pk = require "profkit"

local EXPECTED = "expected a node with a callFrame, and a selfSize in bytes"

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
  local read_frame = call_frames.reader(builder)
  local function refuse()
    if not json.is_cut then -- where it is, the nodes that were still open may lack either
      input:fail(EXPECTED)
    end
  end
  local frames, sizes, parents = json:columns {
    tree = "children",
    numbers = { "selfSize" },
    required = { "selfSize" },
    repair = refuse,
    keep = call_frames.KEYS,
    read = function(node)
      local frame = read_frame(node)
      if frame == nil then
        refuse()
        return builder:fn { name = "(unknown)" }
      end
      return frame
    end,
  }
  local allocating = sizes:where(function(size)
    return (size < 0 or size >= 2 ^ 63) and input:fail(EXPECTED) or size > 0
  end)
  local nodes = assert(builder:tree(frames, parents))
  builder:samples { node = nodes:gather(allocating), cost = sizes:gather(allocating) }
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
