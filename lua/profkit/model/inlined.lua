--- Which functions a compiler inlined, in some place at least. A profile has a set of their keys.

local inlined = {}

---It leaves out the file and the module, so it lasts through filters that change paths.
---@param fn { name: string, line?: integer }
---@return string
function inlined.key(fn)
  return ("%d %s"):format(fn.line or 0, fn.name)
end

return inlined
