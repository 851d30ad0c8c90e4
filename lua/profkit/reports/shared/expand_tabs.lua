--- Replaces the tabs in a line of source with spaces, up to the next tab stop.

---@param line string
---@param tab_width integer
---@return string
return function(line, tab_width)
  if not line:find("\t", 1, true) then
    return line
  end
  local added = 0
  local expanded = line:gsub("()\t", function(at)
    local width = tab_width - (at - 1 + added) % tab_width
    added = added + width - 1
    return (" "):rep(width)
  end)
  return expanded
end
