--- A set of labels as one string, which the core interns like any other.

local util = require "profkit.base.util"

local labels = {}

---Equal sets give equal strings. Values are kept as text.
---@param set table<string, string|number>
---@return string
function labels.encode(set)
  local parts = {}
  for i, key in ipairs(util.sorted_keys(set)) do
    parts[i] = ("<s4s4"):pack(key, tostring(set[key]))
  end
  return table.concat(parts)
end

---@param encoded string?
---@return table<string, string>
function labels.decode(encoded)
  local set, at = {}, 1
  while encoded and at <= #encoded do
    local key, value, after = ("<s4s4"):unpack(encoded, at)
    set[key], at = value, after
  end
  return set
end

return labels
