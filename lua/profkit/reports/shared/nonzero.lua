--- The places of the cells of a column that are not 0.

---@param column profkit.Column
---@return profkit.Column
return function(column)
  local ones <close> = column / column -- nil for a division by 0
  return ones:where()
end
