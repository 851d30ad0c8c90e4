--- What reports and the command need from the operating system.

local core = require "profkit.core"
local util = require "profkit.base.util"

local GZIP_BLOCK = 1 << 16

---@class profkit.System
local system = {
  ---The number of columns of a file that is a terminal; otherwise nothing.
  terminal_width = core.terminal_width,
  ---Seconds on a clock that never goes back.
  now = core.now,
  ---"file", "directory" or "other", the time of the last change, and the path without links.
  inspect = core.inspect,
}

---Passes `produce` a function that writes to `file`. A failed write raises.
---@param file file*
---@param name string
---@param produce fun(sink: fun(piece: string))
local function stream(file, name, produce)
  local function check(done, problem)
    if not done then
      util.raise("%s: cannot write: %s", name, problem)
    end
  end
  produce(function(piece)
    check(file:write(piece))
  end)
  check(file:flush())
end

---@param path string
---@param produce fun(sink: fun(piece: string))
local function replace(path, produce)
  local kind, _, real = core.inspect(path)
  -- A device or a pipe cannot be replaced, only written to. A link is kept, and its file replaced.
  local in_place = kind ~= nil and not (kind == "file" and real)
  local draft = in_place and path
    or ("%s.%x%p.tmp"):format(real or path, math.floor(core.now() * 1e9), produce)
  local _ <close> = util.deferred(function()
    if not in_place then
      os.remove(draft)
    end
  end)
  local file <close>, problem = io.open(draft, "wb")
  if file then
    stream(file, path, produce)
    problem = select(2, file:close())
      or not in_place and select(2, core.replace(draft, real or path))
  end
  if problem then
    util.raise("%s: cannot write: %s", path, problem:match ".*: (.*)" or problem)
  end
end

---Writes what `produce` passes to its argument. A named file is written whole or not at all.
---@param target string|file*
---@param produce fun(sink: fun(piece: string))
---@return true? written
---@return string? message
function system.write(target, produce)
  return util.attempt(function()
    if type(target) == "string" then
      replace(target, produce)
    else
      stream(target, "output", produce)
    end
    return true
  end)
end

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
  local source <close> = assert(io.tmpfile())
  local output <close> = assert(io.tmpfile())
  local errors <close> = assert(io.tmpfile())
  assert(source:write(input or ""))
  assert(source:seek "set")
  local status, problem = core.run(source, output, errors, table.unpack(command))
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
