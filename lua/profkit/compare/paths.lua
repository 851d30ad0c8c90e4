--- For each regression, the call path whose cost grew most.

local identity = require "profkit.base.identity"
local overlay = require "profkit.compare.overlay"
local util = require "profkit.base.util"

---Sets `path` (names, root first) and `path_change` on the rows that are `slower` or `new`.
---@param rows table[]
---@param base profkit.Profile
---@param new profkit.Profile
return function(rows, base, new)
  local regressions = {}
  for _, row in ipairs(rows) do
    if (row.status == "slower" or row.status == "new") and row.change > 0 then
      regressions[identity(row)] = row
    end
  end
  if not next(regressions) or base.shape == "flat" or new.shape == "flat" then
    return
  end
  local worst, identity_of = {}, util.memo(identity)
  for _, node in ipairs(overlay(new, base)) do
    local change = node.new - node.base
    local row = change > 0 and regressions[identity_of(node.fn)]
    if row and change > (row.path_change or 0) then
      worst[row], row.path_change = node, change
    end
  end
  for row, node in pairs(worst) do
    local leaf_first = {}
    while node do
      leaf_first[#leaf_first + 1], node = node.fn.name, node.parent
    end
    row.path = {}
    for i = #leaf_first, 1, -1 do
      table.insert(row.path, leaf_first[i])
    end
  end
end
