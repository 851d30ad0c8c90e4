--- Gives a profile's C++ and Rust functions their readable names.

local core = require "profkit.core"
local util = require "profkit.base.util"

---@param profile profkit.Profile
---@return profkit.Profile
return function(profile)
  local names = core.mangled_names(profile._data.store)
  if #names == 0 then
    return profile
  end
  local demangled, problem = require "profkit.read.symbols.demangled"(names)
  if not demangled then
    local message =
      "C++ and Rust names stay mangled, as c++filt from binutils is missing or gave up"
    return profile:with_warning(("%s (%s)"):format(message, problem))
  elseif not next(demangled) then
    return profile
  end
  return profile:rewrite {
    rename = function(fn)
      return demangled[fn.name] and util.merged(fn, { name = demangled[fn.name] })
    end,
  }
end
