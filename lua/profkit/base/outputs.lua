--- Keeps an output from overwriting an input. The command announces its outputs before it reads
--- anything, and whatever opens an input checks it against them. A report is also checked against
--- the sources of its profile, which covers the library.

local core = require "profkit.core"
local util = require "profkit.base.util"

local outputs = {
  ---The last write failed only because its reader had gone, as `head` does.
  has_lost_reader = false,
}

---The outputs that exist already, by the identity of each file.
---@type table<string, { name: string, format?: string }>
local announced = {}

---@param target string|file*
---@param format string? a profile in this format may be replaced, if read/replacing.lua finds no loss
function outputs.announce(target, format)
  local identity = core.identity(target)
  if identity and announced[identity] then
    util.raise("%s is named as two outputs; give each its own file", announced[identity].name)
  elseif identity then
    local is_named = type(target) == "string"
    announced[identity] = { name = is_named and target or "standard output", format = format }
  end
end

---@param name string
---@param reason string?
function outputs.refuse(name, reason)
  local detail = reason and (" (%s)"):format(reason) or ""
  util.raise("%s is both an input and the output%s; name another output", name, detail)
end

---Raises if an input is one of the outputs.
---@param source string|file* as `pk.open` takes it
---@param format string? the input's, if it is a profile
function outputs.check(source, format)
  local file = source == "-" and io.stdin or source
  local output = next(announced) and announced[core.identity(file)]
  if output and not (format and format == output.format) then
    local name = type(file) == "string" and file or "standard input"
    outputs.refuse(name, output.name ~= name and output.name or nil)
  end
end

---The files that have been read, and which was last read under each input name. The option `name` may
---make that differ from its path.
---@type table<string, true>, table<string, string>
local was_read, identity_of = {}, {}

---@param name string as in a profile's `sources`
---@param file string|file*
function outputs.note_input(name, file)
  local identity = core.identity(file)
  if identity then
    was_read[identity], identity_of[name] = true, name ~= file and identity or nil
  end
end

---@param path string
---@return boolean
function outputs.has_been_read(path)
  return was_read[core.identity(path)] or false
end

---How many of a profile's sources are this file, by any path or link.
---@param path string
---@param sources string[]
---@return integer
function outputs.count_among(path, sources)
  local identity = core.identity(path)
  return #util.filter(sources, function(name)
    return (identity_of[name] or not name:find "\0" and core.identity(name)) == identity
  end)
end

return outputs
