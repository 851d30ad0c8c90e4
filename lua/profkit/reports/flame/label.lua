--- Fits a function's name into a frame, as label.js does once scripts run.

local pk = require "profkit"

local FEWEST, LONGEST = 3, 1000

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
  local short = pk.names.simplify(pk.text.shorten(name, LONGEST))
  while pk.text.width(short) > room do
    local rest = short:match "^[^ ]-[%w_)][:./\\]+([%a_(~].*)"
    if not rest then
      break
    end
    short = rest
  end
  return pk.text.shorten(short, room)
end
