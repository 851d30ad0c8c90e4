--- The label `activity` of V8's samples: those of `(idle)` are waiting, and the rest are running.

local pk = require "profkit"

---@param builder profkit.Builder
---@param frames profkit.Column of each node of a tree
---@param places profkit.Column of each sample's node
---@param labels table<string, string> that all the samples have
---@return profkit.Column handles of each sample's labels
return function(builder, frames, places, labels)
  local function handle_for(activity)
    local all = { activity = activity }
    for key, value in pairs(labels) do
      all[key] = value
    end
    return builder:labels(all)
  end
  local idle = pk.column { builder:fn { name = "(idle)" } }
  local waiting <close> = idle:find(frames) * handle_for "waiting"
  local handles <close> = waiting:gather(places)
  return handles:fill(handle_for "running")
end
