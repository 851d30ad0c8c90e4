--- The source tree of one metric, with the functions that have no place as its last branch.

local NOTES = {
  path = "Functions without self cost are not listed.",
  module = "No function has a file, so this is by module; --locate TAGS finds files.",
  none = "No function has a file or a module; --locate TAGS finds files.",
}

---@param page profkit.Page
---@param profile profkit.Profile
---@return table
return function(page, profile)
  local catalog, nodes = page.catalog, {}
  local by = "none"
  for _, fn in ipairs(catalog.functions) do
    if fn.file then
      by = "path"
    elseif fn.module and by == "none" then
      by = "module"
    end
  end
  if by ~= "none" then
    local rows = profile:tree { by = by }
    for i, row in ipairs(rows) do
      local fn = row.kind == "function" and catalog.id[row]
      nodes[i] = { depth = row.depth, self = row.self, fn = fn, name = not fn and row.name }
    end
    local name, lost = by == "path" and "(lost: no file)" or "(lost: no module)", rows.lost
    if #lost > 0 then
      nodes[#nodes + 1] = { depth = 1, self = rows.lost_self, name = name }
    end
    for _, row in ipairs(lost) do
      nodes[#nodes + 1] = { depth = 2, self = row.self, fn = catalog.id[row] }
    end
  end
  local packed = page.pack:rows(nodes, { "depth", "self", "fn" })
  return { nodes = page.pack:rows(nodes, { "name" }, catalog.word, packed), note = NOTES[by] }
end
