-- A filter that hides the functions with a small total, and charges their cost to their callers.
--     profkit calltree --plugin examples/hide_below.lua examples/profiles/calc.perf.gz --hide-below 10

local pk = require "profkit"

---@type profkit.Filter
return {
  about = "hide the functions whose total is below this share",
  argument = "PERCENT",
  needs = {},
  apply = function(profile, percent)
    if not tonumber(percent) then
      return nil, "expected a number, not " .. pk.text.quote(percent)
    end
    local least = profile.total * tonumber(percent) / 100
    local kept = profile:functions():where(function(row)
      return (row.total or row.self) >= least
    end)
    return profile:rewrite { only = kept }
  end,
}
