--- What reports and the command need from the operating system.

local core = require "profkit.core"
local temporary = require "profkit.base.temporary"

local GZIP_BLOCK = 1 << 19 -- enough work to be worth a thread

---@class profkit.System
local system = {
  ---The number of columns of a file that is a terminal; otherwise nothing.
  terminal_width = core.terminal_width,
  ---Seconds on a clock that never goes back.
  now = core.now,
  ---"file", "directory" or "other", the time of the last change, and the path without links.
  inspect = core.inspect,
  write = require "profkit.base.write",
}

---Compresses what `produce` passes to its argument, and passes the gzip file on to `sink`.
---@param sink fun(piece: string)
---@param produce fun(sink: fun(piece: string))
function system.gzip(sink, produce)
  local deflater <close> = core.deflater()
  local pieces, size = {}, 0
  produce(function(piece)
    pieces[#pieces + 1], size = piece, size + #piece
    if size >= GZIP_BLOCK then
      sink(deflater:write(table.concat(pieces)))
      pieces, size = {}, 0
    end
  end)
  sink(deflater:write(table.concat(pieces), true))
end

---Runs a program with no shell in between, and gives what it prints.
---@param command string[] the program, then its arguments
---@param input string?
---@return string? output
---@return string? message what it said on failing, or why it could not start
---@return boolean? missing true if it could not start
function system.run(command, input)
  local source <close> = temporary()
  local output <close> = temporary()
  local errors <close> = temporary()
  assert(source:write(input or ""))
  assert(source:seek "set")
  local status, problem = core.process.run(command, source, output, errors)
  if not status then
    return nil, problem, true
  elseif status ~= 0 then
    local said = errors:seek "set" and errors:read(2000) or ("exit status " .. status)
    return nil, ("%s failed: %s"):format(command[1], (said:gsub("%s+$", ""))), false
  end
  assert(output:seek "set")
  return output:read "a"
end

return system
