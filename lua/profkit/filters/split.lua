--- Puts each stack under a frame that is named for the value of one of its labels.

local pk = require "profkit"

---@type profkit.Filter
return {
  about = "make the value of a label, such as thread, the root frame",
  needs = {},
  argument = "KEY",
  apply = function(profile, key)
    if profile.shape == "flat" then
      return nil, "this filter needs call stacks, and a flat profile has none; try where_label"
    end
    local result = profile:as_stacks():rewrite {
      labels = function(labels)
        return labels[key] or ("(no %s)"):format(key)
      end,
    }
    if profile:labels()[key] then
      return result
    end
    local message = "no cost has the label %s; the report labels lists them"
    return result:with_warning(message:format(pk.text.quote(key)))
  end,
}
