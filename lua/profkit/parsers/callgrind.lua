--- The callgrind format, from valgrind, cachegrind, Xdebug and many converters.

local module = ...
local pk = require "profkit"

---@type profkit.Parser
local callgrind = { about = "callgrind files, as from valgrind, cachegrind or Xdebug" }

function callgrind.detect(head)
  local has_line = pk.text.has_line
  return has_line(head, "# callgrind format", "fn=[^\n]*\n[%d+*-]")
    or (has_line(head, "events:") and has_line(head, "f[ln]=", "positions:", "cmd:"))
end

function callgrind.parse(input, options)
  return require(module .. ".read")(input, options)
end

return callgrind
