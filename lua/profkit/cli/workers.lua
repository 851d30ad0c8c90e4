--- Loads files in several processes. Each worker takes every Nth file and sends its profiles down a
--- pipe. They are read in the order of the files, so all that follows is as with one process.

local Profile = require "profkit.model.profile"
local outputs = require "profkit.base.outputs"
local processes = require("profkit.core").workers
local util = require "profkit.base.util"

---A plain value as a Lua expression.
---@param value any
---@return string
local function encode(value)
  if type(value) ~= "table" then
    return ("%q"):format(value)
  end
  local fields = {}
  for key, item in pairs(value) do
    fields[#fields + 1] = ("[%s]=%s"):format(encode(key), encode(item))
  end
  return "{" .. table.concat(fields, ",") .. "}"
end

---@param pipe file*
---@param profile profkit.Profile?
---@param problem string?
---@param cause string?
local function send(pipe, profile, problem, cause)
  local store, fields = nil, { problem = problem, cause = cause }
  if profile then
    store, fields = Profile.take_apart(profile)
  end
  assert(pipe:write(("s4"):pack(encode(fields))))
  assert(not store or processes.send(store, pipe))
  assert(pipe:flush())
end

---@param pipe file*
---@param path string
---@return profkit.Profile? profile
---@return string? message
---@return string? cause
local function receive(pipe, path)
  local head = pipe:read(4) or ""
  local expression = #head == 4 and pipe:read((("I4"):unpack(head)))
  local chunk = expression and load("return " .. expression, "=", "t", {})
  local fields = chunk and chunk() or nil
  if fields and fields.problem then
    return nil, fields.problem, fields.cause
  end
  local store = fields and processes.receive(pipe)
  if fields and store then
    return Profile.new(store, fields)
  end
  util.raise("%s: the worker that was loading it has died; try --jobs 1", path)
end

---Starts the workers.
---@param paths string[]
---@param count integer
---@param load_file fun(path: string): profkit.Profile?, string?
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
          send(pipe, util.attempt(load_file, paths[index]))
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
