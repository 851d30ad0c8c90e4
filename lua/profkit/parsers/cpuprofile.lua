--- V8's CPU profile, from Node, Deno or Chrome: a tree of calls, and the node that each sample hit.

local module = ...
local pk = require "profkit"

-- stylua: ignore
local BEFORE_NODES = {
  [""] = true, startTime = true, endTime = true, samples = true, ["samples[]"] = true,
}

---@type profkit.Parser
local cpuprofile = { about = "V8's .cpuprofile, as from node --cpu-prof or Chrome" }

---Samples that come first may fill the head, with nothing to go by but the times before them.
---@param head string
---@param paths table<string, string|true>
---@return boolean
local function is_all_samples(head, paths)
  for path in pairs(paths) do
    if not BEFORE_NODES[path] then
      return false
    end
  end
  return tostring(paths["samples[]"]):find "^%d+$" ~= nil and not head:find "}%s*$"
end

function cpuprofile.detect(head)
  local paths = pk.json.paths(head)
  local is_nested = paths["head.functionName"] or paths["head.callUID"] or paths["head.hitCount"]
  return paths["nodes[].callFrame"]
    or paths["profile.nodes[].callFrame"]
    or paths["timeDeltas[]"]
    or (is_nested and not paths["head.selfSize"]) -- which a heap profile has
    or is_all_samples(head, paths)
end

function cpuprofile.parse(input)
  return require(module .. ".read")(input)
end

return cpuprofile
