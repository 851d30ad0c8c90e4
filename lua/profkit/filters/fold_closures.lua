--- Merges blocks and closures into the function that they were written in. Calls to them are
--- dropped, so that an iterator is no longer their caller and makes no false cycles.

local pk = require "profkit"

---Finds a function by name, for a closure: in the same file if there is one, and failing the exact
---name, by the name without parameters and hashes, which symbolizers keep on one and not the other.
---@param profile profkit.Profile
---@return fun(name: string, closure: profkit.Function): table
local function finder(profile)
  local index
  local function keys(name, file)
    local short = pk.names.simplify(name)
    return { ("=%q%q"):format(name, file), "=" .. name, ("~%q%q"):format(short, file), "~" .. short }
  end
  return function(name, closure)
    for _, row in ipairs(index and {} or profile:functions { sort = "total" }) do
      index = index or {}
      for _, key in ipairs(pk.names.enclosing(row.name) and {} or keys(row.name, row.file)) do
        index[key] = index[key] or row
      end
    end
    for _, key in ipairs(keys(name, closure.file)) do
      if index and index[key] then
        return index[key]
      end
    end
    return { name = name, file = closure.file, module = closure.module }
  end
end

---@type profkit.Filter
return {
  about = "merge blocks and closures into the function that encloses them",
  apply = function(profile)
    local find, outermost = finder(profile), {}

    ---Follows `parent` to the end, remembering the way, so that a long chain is walked once.
    local function owner(fn)
      local chain = {}
      while fn.parent and not outermost[fn] do
        chain[#chain + 1], outermost[fn] = fn, fn
        fn = fn.parent
      end
      local name = not outermost[fn] and pk.names.enclosing(fn.name)
      local found = outermost[fn] or name and find(name, fn) or fn
      for _, closure in ipairs(chain) do
        outermost[closure] = found
      end
      return found
    end

    return profile:rewrite {
      rename = function(fn)
        local found = owner(fn)
        if found ~= fn then
          return {
            name = found.name,
            file = found.file,
            line = found.line,
            column = found.column,
            module = found.module,
          },
            true
        end
      end,
    }
  end,
}
