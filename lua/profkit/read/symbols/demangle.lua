--- Demangles the names of C++ and Rust functions, all in one run of c++filt.

local system = require "profkit.base.system"
local util = require "profkit.base.util"

---Rust's own scheme starts with _R; its older one is a form of C++'s.
local MANGLED = "^_[ZR][%w_.$@]+$"

---@param profile profkit.Profile
---@return profkit.Profile
return function(profile)
  local store, names = profile._data.store, {}
  for id = 1, store:sizes() do
    local name = store:function_at(id)
    if name:find(MANGLED) then
      table.insert(names, name)
    end
  end
  if #names == 0 then
    return profile
  end
  -- Without --no-verbose, Rust's names would keep hashes that differ from build to build.
  local output, problem =
    system.run({ "c++filt", "--no-verbose" }, table.concat(names, "\n") .. "\n")
  if not output then
    return profile:with_warning(
      ("C++ and Rust names stay mangled without c++filt, from binutils (%s)"):format(problem)
    )
  end
  local demangled, next_line = {}, output:gmatch "[^\n]+"
  for _, name in ipairs(names) do
    demangled[name] = next_line()
  end
  return profile:rewrite {
    rename = function(fn)
      return demangled[fn.name] and util.merged(fn, { name = demangled[fn.name] })
    end,
  }
end
