--- Lays the call trees of two profiles over each other.

local identity = require("profkit").identity

---A call path that either profile has. `new` and `base` are its self costs.
---@class profkit.OverlayNode
---@field fn profkit.Function one record serves for a function in both profiles
---@field parent? profkit.OverlayNode
---@field new number
---@field base number

---@param new profkit.Profile
---@param base profkit.Profile?
---@return profkit.OverlayNode[] nodes a parent comes before its children
return function(new, base)
  local nodes, by_identity, canonical, children = {}, {}, {}, {}
  local function add(profile, side)
    local outline, path = profile:outline(), {}
    for i = 1, outline.count do
      local record, depth = outline.fn[i], outline.depth[i]
      if not canonical[record] then
        local key = identity(record)
        by_identity[key] = by_identity[key] or record
        canonical[record] = by_identity[key]
      end
      local fn, parent = canonical[record], path[depth - 1]
      local siblings = children[parent or "roots"] or {}
      children[parent or "roots"] = siblings
      if not siblings[fn] then
        siblings[fn] = { fn = fn, parent = parent, new = 0, base = 0 }
        nodes[#nodes + 1] = siblings[fn]
      end
      path[depth] = siblings[fn]
      path[depth][side] = path[depth][side] + outline.self[i]
    end
  end
  add(new, "new")
  if base then
    add(base, "base")
  end
  return nodes
end
