--- Loads files in several processes. Each worker takes every Nth file and sends its profiles down a
--- pipe. They are read in the order of the files, so all that follows is as with one process.

local outputs = require "profkit.base.outputs"
local processes = require("profkit.core").workers
local saved = require "profkit.model.saved"
local util = require "profkit.base.util"

---@param pipe file*
---@param profile profkit.Profile?
---@param problem string?
---@param cause string?
local function send(pipe, profile, problem, cause)
  assert(pipe:write(("<s4s4"):pack(problem or "", cause or "")))
  if profile then
    saved.write(profile, function(piece)
      assert(pipe:write(piece))
    end, true)
  end
  assert(pipe:flush())
end

---@param pipe file*
---@param path string
---@return profkit.Profile? profile
---@return string? message
---@return string? cause
local function receive(pipe, path)
  local function read_text()
    local size = ("<I4"):unpack(pipe:read(4))
    return size > 0 and pipe:read(size) or nil
  end
  local has_answer, problem = pcall(read_text)
  local cause = has_answer and read_text() or nil
  if has_answer and problem then
    return nil, problem, cause
  end
  local profile = has_answer and util.attempt(saved.read, pipe)
  if profile then
    return profile
  end
  util.raise("%s: the worker that was loading it has died; try --jobs 1", path)
end

---Starts the workers.
---@param paths string[]
---@param count integer
---@param load_file fun(path: string, index: integer): profkit.Profile?, string?
---@return { result: (fun(index: integer): profkit.Profile?, string?, string?), stop: fun() } # ask for each file, in order
return function(paths, count, load_file)
  local pipes, children = {}, {}
  for worker = 1, count do
    local pipe, child = processes.fork()
    if not pipe then
      util.raise("cannot start a worker: %s; try --jobs 1", child)
    elseif not child then
      pcall(function()
        for index = worker, #paths, count do
          send(pipe, util.attempt(load_file, paths[index], index))
        end
      end)
      processes.leave()
    end
    pipes[worker], children[worker] = pipe, child
  end
  local function stop()
    while #children > 0 do
      table.remove(pipes):close()
      processes.stop(table.remove(children))
    end
  end
  return setmetatable({
    stop = stop,
    result = function(index)
      outputs.note_input(paths[index], paths[index])
      return receive(pipes[(index - 1) % count + 1], paths[index])
    end,
  }, { __gc = stop })
end
