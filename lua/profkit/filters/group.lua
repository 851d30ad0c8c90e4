--- Replaces each function by its file, directory or module, or by any name. Neighbouring frames of
--- one group become one frame, so a group's calls are those from outside it.

local pk = require "profkit"

---@type table<string, fun(fn: profkit.Function): table>
local GROUPS = {
  file = function(fn)
    return { name = fn.file or "(unknown)", file = fn.file }
  end,
  directory = function(fn)
    local directory = fn.file and (fn.file:match "^(.*)[/\\]" or ".")
    return { name = directory == "" and "/" or directory or "(unknown)" }
  end,
  module = function(fn)
    return { name = fn.module or "(unknown)", module = fn.module }
  end,
}

---@type profkit.Filter
return {
  about = "replace each function by its file, directory or module",
  needs = {},
  argument = "BY",
  apply = function(profile, by)
    local rename = type(by) == "function" and by or GROUPS[by]
    if not rename then
      return nil, "expected file, directory, module or a function, not " .. pk.text.quote(by)
    end
    return profile:rewrite { rename = rename, merge_repeats = true }
  end,
}
