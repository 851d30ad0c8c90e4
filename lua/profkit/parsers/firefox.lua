--- The Firefox Profiler's JSON, in both layouts: Gecko's, as Firefox writes it, and the processed
--- one of the viewer and samply.

local module = ...
local pk = require "profkit"

-- Any one part may fill the head.
local SIGNS = {
  "meta.preprocessedProfileVersion",
  "meta.stackwalk",
  "meta.categories[].subcategories",
  "libs[].breakpadId",
  "counters[].mainThreadIndex",
  "counters[].samples.schema",
  "shared.stringArray",
  "shared.frameTable",
  "shared.stackTable",
  "threads[].frameTable",
  "threads[].stackTable",
  "threads[].samples.schema",
}

---@type profkit.Parser
local firefox = { about = "the Firefox Profiler's JSON, as from Firefox or samply" }

function firefox.detect(head)
  local paths = pk.json.paths(head)
  for _, path in ipairs(SIGNS) do
    if paths[path] then
      return true
    end
  end
  return false
end

function firefox.parse(input)
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  local json <close> = input:scan_json(builder)
  local file = require(module .. ".read")(json, input, builder)
  return require(module .. ".samples")(file, json, input, builder)
end

return firefox
