--- Where a function is, as people read it.

local system = require "profkit.base.system"

local places = {}

---Gives a function that makes the paths under the current directory relative to it.
---@return fun(path: string): string
function places.relative()
  local _, _, directory = system.inspect "."
  local prefix = directory and directory .. "/"
  return function(path)
    local bare = path:gsub("^file://", "")
    return prefix and bare:sub(1, #prefix) == prefix and bare:sub(#prefix + 1) or path
  end
end

---Whether a name already says all that a place does, as `a.B.run` does of `a/B.java`.
---@param name string
---@param place string
---@return boolean
function places.is_in_name(name, place)
  if name == place or name:find("(" .. place .. ")", 1, true) then
    return true
  elseif place:find ":%d+$" then
    return false
  end
  local dotted = "." .. name:gsub("[/$:]", ".")
  local scope = place:gsub("%.%a+$", ""):gsub("/", ".")
  return name == "[" .. place .. "]" or dotted:find("." .. scope .. ".", 1, true) ~= nil
end

---A function's file and line, or else its module.
---@param fn { file?: string, line?: integer, module?: string }
---@return string?
function places.of(fn)
  return fn.file and fn.file .. (fn.line and ":" .. fn.line or "") or fn.module
end

return places
