--- Fits a function's name into a frame, as label.js does once scripts run.

local pk = require "profkit"

local FEWEST, LONGEST = 3, 1000
-- After a dot, these mark a compiler's copy of the function before it.
local SUFFIXES = { isra = true, constprop = true, part = true, cold = true }

---@param name string printable
---@param room integer characters
---@return string
return function(name, room)
  if room < FEWEST then
    return ""
  elseif pk.text.width(name) <= room then
    return name
  end
  -- Arguments go first, then the qualifiers from the left.
  local short = pk.names.simplify(pk.text.shorten(name, LONGEST)):gsub("(%w)%b[]", "%1")
  while pk.text.width(short) > room do
    local rest = short:match "^[^ ]-[%w_)][:./\\]+([%a_(~].*)"
    if not rest or rest:find "^func%d" or SUFFIXES[rest:match "^%a*"] then
      break
    end
    short = rest
  end
  return pk.text.shorten(short, room)
end
