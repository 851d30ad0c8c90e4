--- Multiplies every cost, in every metric. Counts of calls stay as they are.

local pk = require "profkit"

---@type profkit.Filter
return {
  about = "multiply every cost",
  needs = {},
  argument = "FACTOR",
  apply = function(profile, factor)
    local number = tonumber(factor)
    if not number then
      return nil, "expected a number, not " .. pk.text.quote(factor)
    end
    return profile:rewrite { scale = number }
  end,
}
