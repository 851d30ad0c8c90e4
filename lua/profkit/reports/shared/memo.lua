--- A table that computes the value of each key once. In a hot loop that is quicker than a call.

---@param compute fun(key: any): any
---@return table
return function(compute)
  return setmetatable({}, {
    __index = function(known, key)
      if key ~= nil then
        known[key] = compute(key)
        return known[key]
      end
    end,
  })
end
