--- Shortens C++, Rust, Java and Go names. Overloads and instances of a template become one function.

local pk = require "profkit"

---@type profkit.Filter
return {
  about = "drop parameters, template arguments, hashes and packages from names",
  needs = {},
  apply = function(profile)
    local first = {}
    return profile:rewrite {
      rename = function(fn)
        local name = pk.names.simplify(fn.name)
        if name ~= fn.name then
          local key = pk.identity { name = name, file = fn.file, module = fn.module }
          first[key] = first[key]
            or { name = name, file = fn.file, module = fn.module, line = fn.line }
          return first[key]
        end
      end,
    }
  end,
}
