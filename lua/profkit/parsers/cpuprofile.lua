--- V8's CPU profile, from Node, Deno or Chrome: a tree of calls, and the node that each sample hit.

local pk = require "profkit"

---@type profkit.Parser
local cpuprofile = { about = "V8's .cpuprofile, as from node --cpu-prof or Chrome" }

function cpuprofile.detect(head)
  local paths = pk.json_paths(head)
  for _, prefix in ipairs { "", "profile." } do
    local function has(path)
      return paths[prefix .. path]
    end
    local is_heap_profile = has "head.selfSize" or has "head.children[].selfSize"
    if
      has "nodes[].callFrame"
      or has "timeDeltas[]"
      or (tonumber(has "samples[]") and has "startTime" and has "endTime")
      or (has "head.functionName" or has "head.callUID" or has "head.hitCount")
        and not is_heap_profile
    then
      return true
    end
  end
  return false
end

function cpuprofile.parse(input)
  local builder <close> = pk.builder { metrics = {}, shape = "stacks" }
  local file = require "profkit.parsers.cpuprofile.read"(input, builder)
  return require "profkit.parsers.cpuprofile.build"(file, input, builder)
end

return cpuprofile
