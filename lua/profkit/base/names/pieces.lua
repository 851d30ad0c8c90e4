--- Cuts a C++ or Rust name at its outermost brackets.

local OPENS = { ["<"] = true, ["("] = true, ["["] = true, ["{"] = true }

---Calls `visit` for each piece of a name: a bracketed group, or the text between two. The brackets
---of `operator<<`, `operator()` and `->` are text. Gives false if the others do not balance.
---@param name string
---@param visit fun(piece: string, opener: string?, at: integer): boolean? true to stop
---@return boolean
return function(name, visit)
  local start, at, depth = 1, 1, 0
  while true do
    local found, _, bracket = name:find("([<>()[%]{}])", at)
    if not found then
      return depth == 0 and (visit(name:sub(start), nil, start) or true)
    end
    local before = name:sub(math.max(found - 8, 1), found - 1)
    at = found + 1
    if before == "operator" then
      at = name:match("^%(%)()", found)
        or name:match("^%[%]()", found)
        or name:match("^[<>][<>=]?[>=]?()", found)
        or at
    elseif OPENS[bracket] then
      if depth == 0 and visit(name:sub(start, found - 1), nil, start) then
        return true
      end
      start, depth = depth == 0 and found or start, depth + 1
    elseif bracket ~= ">" or before:sub(-1) ~= "-" then
      depth = depth - 1
      if
        depth < 0 or (depth == 0 and visit(name:sub(start, found), name:sub(start, start), start))
      then
        return depth == 0
      end
      start = depth == 0 and at or start
    end
  end
end
