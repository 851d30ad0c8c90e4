--- For each regression, the call path whose cost grew most.

local identity = require("profkit.compare.matching").identity

---@class profkit.PathNode
---@field parent? profkit.PathNode
---@field name string
---@field change number in the self cost of this path
---@field [string] any its children, by identity

---Adds a profile's stacks to a tree of changes, and lists the nodes of the wanted functions.
---@param root profkit.PathNode
---@param profile profkit.Profile
---@param sign 1|-1
---@param wanted table<string, profkit.PathNode[]>
local function add(root, profile, sign, wanted)
  local outline, open, keys = profile:outline(), { [0] = root }, {}
  for i = 1, outline.count do
    local fn, depth = outline.fn[i], outline.depth[i]
    keys[fn] = keys[fn] or identity(fn)
    local parent, key = open[depth - 1], keys[fn]
    if not parent[key] then
      parent[key] = { parent = parent, name = fn.name, change = 0 }
      if wanted[key] then
        table.insert(wanted[key], parent[key])
      end
    end
    open[depth] = parent[key]
    open[depth].change = open[depth].change + sign * outline.self[i]
  end
end

---Sets `path` (names, root first) and `path_change` on the rows that are `slower` or `new`.
---@param rows table[]
---@param base profkit.Profile
---@param new profkit.Profile
return function(rows, base, new)
  local wanted, regressions = {}, {}
  for _, row in ipairs(rows) do
    if (row.status == "slower" or row.status == "new") and row.change > 0 then
      wanted[identity(row)], regressions[#regressions + 1] = {}, row
    end
  end
  if #regressions == 0 or base.shape == "flat" or new.shape == "flat" then
    return
  end
  local root = { name = "", change = 0 }
  add(root, new, 1, wanted)
  add(root, base, -1, wanted)
  for _, row in ipairs(regressions) do
    local best, names = root, {}
    for _, node in ipairs(wanted[identity(row)]) do
      best = node.change > best.change and node or best
    end
    row.path_change = best ~= root and best.change or nil
    while best.parent do
      names[#names + 1], best = best.name, best.parent
    end
    row.path = names[1] and {}
    for i = #names, 1, -1 do
      row.path[#names - i + 1] = names[i]
    end
  end
end
