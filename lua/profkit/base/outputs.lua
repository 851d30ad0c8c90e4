--- Keeps the command from overwriting a file that it reads. It announces its outputs before it
--- reads anything, and whatever opens an input checks it against them.

local core = require "profkit.core"
local util = require "profkit.base.util"

local outputs = {}

---Those that exist already, by identity.
---@type table<string, { name: string, format?: string }>
local announced = {}

---@param target string|file*
---@param format string? a profile in this format may be replaced, as when a run is added to a sum
function outputs.announce(target, format)
  local identity = core.identity(target)
  if identity and announced[identity] then
    util.raise("%s is named as two outputs; give each its own file", announced[identity].name)
  elseif identity then
    local is_named = type(target) == "string"
    announced[identity] = { name = is_named and target or "standard output", format = format }
  end
end

---Raises if an input is one of the outputs.
---@param source string|file* as `pk.open` takes it
---@param format string? the input's, if it is a profile
function outputs.check(source, format)
  local file = source == "-" and io.stdin or source
  local output = next(announced) and announced[core.identity(file)]
  if output and not (format and format == output.format) then
    local name = type(file) == "string" and file or "standard input"
    local also = output.name == name and "" or (" (%s)"):format(output.name)
    util.raise("%s is both an input and the output%s; name another output", name, also)
  end
end

return outputs
