--- Writes a file whole or not at all: into a temporary file beside it, which is then renamed.

local core = require "profkit.core"
local outputs = require "profkit.base.outputs"
local util = require "profkit.base.util"

---Output is garbage once written, and would pile up to the size of the profile.
local MOST_GARBAGE = 4 << 20
local MAX_LINKS = 40

---@alias profkit.Producer fun(sink: fun(piece: string))

---Raises unless a call of `io` or `os` succeeded.
---@generic T
---@param name string
---@param result T?
---@param problem string?
---@return T
local function check(name, result, problem)
  if not result then
    problem = tostring(problem)
    util.raise("%s: cannot write: %s", name, problem:match ".*: (.*)" or problem)
  end
  return result
end

---@param file file*
---@param name string
---@param produce profkit.Producer
local function stream(file, name, produce)
  local function check_written(result, problem)
    outputs.has_lost_reader = not result and core.has_lost_reader(file)
    check(name, result, problem)
  end
  local garbage = 0
  produce(function(piece)
    local written, problem = file:write(piece)
    if not written then
      check_written(written, problem)
    end
    garbage = garbage + #piece
    if garbage > MOST_GARBAGE and collectgarbage "isrunning" then
      garbage = 0
      collectgarbage "step"
    end
  end)
  check_written(file:flush())
end

---@param file file*
---@param name string
---@param produce profkit.Producer
local function stream_and_close(file, name, produce)
  local _ <close> = file
  stream(file, name, produce)
  check(name, file:close())
end

---Follows links, also to a file that does not exist yet.
---@param path string
---@return string? path
---@return integer? descriptor instead, for `/dev/stdout` and the like
local function follow_links(path)
  local _, _, descriptors = core.inspect "/dev/fd"
  for _ = 1, MAX_LINKS do
    local directory, name = path:match "^(.-)([^/]*)$"
    if
      name:find "^%d+$"
      and descriptors
      and select(3, core.inspect(directory .. ".")) == descriptors
    then
      return nil, math.tointeger(name)
    end
    local target = core.read_link(path)
    if not target then
      return path
    end
    path = target:find "^/" and target or directory .. target
  end
end

---@param name string
---@param produce profkit.Producer
local function write_named(name, produce)
  local path, descriptor = follow_links(name)
  if descriptor then
    return stream_and_close(check(name, core.open_descriptor(descriptor)), name, produce)
  elseif not path or (core.inspect(name) or "file") ~= "file" then -- a device cannot be replaced
    return stream_and_close(check(name, io.open(name, "wb")), name, produce)
  end
  local directory, time = path:match "^.*/" or "", math.floor(core.now() * 1e9)
  local temporary = ("%s.profkit-%x%p"):format(directory, time, produce)
  local registration = core.note_draft(temporary) -- so that a signal removes it
  local _ <close> = util.deferred(function()
    os.remove(temporary)
    core.forget_draft(registration)
  end)
  stream_and_close(check(name, core.create_draft(temporary, path)), name, produce)
  check(name, os.rename(temporary, path))
end

---Writes what `produce` passes to its argument. A named file is written whole or not at all.
---@param target string|file*
---@param produce profkit.Producer
---@return true? written
---@return string? message
return function(target, produce)
  outputs.has_lost_reader = false
  return util.attempt(function()
    if type(target) == "string" then
      write_named(target, produce)
    else
      stream(target, "output", produce)
    end
    return true
  end)
end
