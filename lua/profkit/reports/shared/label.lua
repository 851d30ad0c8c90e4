--- The text in a flame graph's frame. The browser is sent short names, and label.js only fits them.

local pk = require "profkit"

local label = {}

local MIN_ROOM, MAX_WIDTH = 3, 1000
local BREAK = "\u{200b}" -- a zero-width space
-- After a dot, these mark a compiler's copy of the function before it.
local SUFFIXES = { isra = true, constprop = true, part = true, cold = true }

---A name without its arguments, and with a break after each qualifier that may be dropped.
---@param name string printable
---@return string
function label.short_name(name)
  if not name:find "[:./\\<([]" then
    return name
  end
  local short = pk.names.simplify(pk.text.shorten(name, MAX_WIDTH)):gsub("(%w)%b[]", "%1")
  local stop = short:find(" ", 1, true) or #short
  short = short:gsub("%f[:./\\]()([:./\\]+)()", function(start, separator, at)
    if short:find("^func%d", at) or SUFFIXES[short:match("^[%w_]*", at)] then
      stop = 0
    elseif at <= stop and short:find("^[%w_)]", start - 1) and short:find("^[%a_(~]", at) then
      return separator .. BREAK
    end
  end)
  return short
end

---Drops the arguments, then qualifiers from the left, then the end, until a name fits.
---@param name string printable
---@param short string its short name
---@param room integer columns
---@return string
function label.fit(name, short, room)
  if room < MIN_ROOM then
    return ""
  elseif pk.text.width(name) <= room then
    return name
  end
  while pk.text.width(short) > room and short:find(BREAK) do
    short = short:match(BREAK .. "(.*)")
  end
  return pk.text.shorten((short:gsub(BREAK, "")), room)
end

return label
