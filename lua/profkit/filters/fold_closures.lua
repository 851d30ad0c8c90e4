--- Merges blocks and closures into the function that they were written in. Calls to them are
--- dropped, so that an iterator is no longer their caller and makes no false cycles.

local pk = require "profkit"

---The keys that a function is found by, best first: in its own file, and failing the exact name,
---without parameters and hashes, which symbolizers keep on one name and not on the other.
---@param name string
---@param file string?
---@return string[]
local function keys(name, file)
  local short = pk.names.simplify(name)
  return { ("=%q%q"):format(name, file), "=" .. name, ("~%q%q"):format(short, file), "~" .. short }
end

---The functions that are not closures, by key; of several, the costliest.
---@param profile profkit.Profile
---@return table<string, table>
local function index_of(profile)
  local index = {}
  for _, row in ipairs(profile:functions { sort = "total" }) do
    if not pk.names.enclosing(row.name) then
      for _, key in ipairs(keys(row.name, row.file)) do
        index[key] = index[key] or row
      end
    end
  end
  return index
end

---Finds the function of some name that a closure was written in, or else makes one up.
---@param profile profkit.Profile
---@return fun(name: string, closure: profkit.Function): table
local function finder(profile)
  local index
  return function(name, closure)
    index = index or index_of(profile)
    -- A name with no scope, such as Ruby's `initialize`, is another function in another file.
    local is_scoped = closure.name:find "[:.#]" or closure.name:find ">>"
    for _, key in ipairs(keys(name, closure.file)) do
      local fn = index[key]
      if fn and (is_scoped or not fn.file or not closure.file or fn.file == closure.file) then
        return fn
      end
    end
    return { name = name, file = closure.file, module = closure.module }
  end
end

---@type profkit.Filter
return {
  about = "merge blocks and closures into the function that encloses them",
  needs = {},
  apply = function(profile)
    local find, outermost = finder(profile), {}

    ---Follows `parent` to the end, caching each step, so that a long chain is walked once.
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
          local record = { name = found.name, file = found.file, module = found.module }
          record.line, record.column = found.line, found.column
          return record, true
        end
      end,
    }
  end,
}
