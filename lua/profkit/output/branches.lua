--- The lines that draw a tree beside its names.

---Beyond this depth the branches would crowd out the names, so the depth is written instead.
local MAX_DEPTH = 40

---What to draw before each record of a list in preorder. Roots have `depth` 1.
---@param list { depth: integer }[]
---@return string[]
return function(list)
  local has_next, continues = {}, {}
  for i = #list, 1, -1 do
    local depth = list[i].depth
    has_next[i], continues[depth], continues[depth + 1] = continues[depth], true, nil
  end
  local branches, trunks = {}, { [0] = "" }
  for i, row in ipairs(list) do
    local trunk = trunks[math.min(row.depth - 1, MAX_DEPTH)] or ""
    if row.depth > MAX_DEPTH then
      branches[i] = ("%s[%d] "):format(trunk, row.depth)
    elseif row.depth > 1 then
      branches[i] = trunk .. (has_next[i] and "├ " or "└ ")
      trunks[row.depth] = trunk .. (has_next[i] and "│ " or "  ")
    else
      branches[i] = ""
    end
  end
  return branches
end
