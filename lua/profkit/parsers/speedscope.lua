--- speedscope's own JSON: a table of frames, and profiles that are sampled or evented.

local module = ...
local pk = require "profkit"

---@type profkit.Parser
local speedscope = { about = "speedscope's JSON, as from py-spy, pyinstrument or dotnet-trace" }

function speedscope.detect(head)
  local paths = pk.json.paths(head)
  local kind = paths["profiles[].type"]
  return tostring(paths["$schema"]):find "speedscope%.app"
    or kind == '"sampled"'
    or kind == '"evented"'
    or paths["shared.frames[].name"]
    or paths["profiles[].samples[][]"]
    or (paths["profiles[].events[].at"] and paths["profiles[].events[].frame"])
end

function speedscope.parse(input)
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  local file = require(module .. ".read")(input, builder)
  return require(module .. ".build")(file, input, builder)
end

return speedscope
