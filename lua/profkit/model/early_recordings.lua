--- In a Lua recording saved in format version 1, a function has no module and every callback is
--- "(anonymous)". In a sum with other recordings, neither may make two functions of one.

local util = require "profkit.base.util"

---@param fn profkit.Function
---@return string
local function place(fn)
  return ("%s:%s:%s"):format(fn.file, fn.line, fn.column)
end

---@param store profkit.core.Store
---@return boolean
local function has_lua_file(store)
  for _, id in ipairs(store:files()) do
    if (store:string_at(id) or ""):find "%.lua$" then
      return true
    end
  end
  return false
end

---@param sum profkit.Profile
---@return profkit.Profile
return function(sum)
  if not has_lua_file(sum._data.store) then
    return sum
  end
  local functions, modules, callbacks, changes = sum._data:used(), {}, {}, {}
  for _, fn in ipairs(functions) do
    if fn and fn.file then
      modules[fn.file] = modules[fn.file] or fn.module
      if fn.name:find "%) callback$" then
        callbacks[place(fn)] = fn
      end
    end
  end
  for _, fn in ipairs(functions) do
    if fn and fn.name == "(anonymous)" and not fn.module and callbacks[place(fn)] then
      changes[fn] = callbacks[place(fn)]
    elseif fn and not fn.module and modules[fn.file] and fn.file:find "%.lua$" then
      changes[fn] = util.merged(fn, { module = modules[fn.file] })
    end
  end
  local function rename(fn)
    return changes[fn]
  end
  return next(changes) and sum:rewrite { rename = rename } or sum
end
