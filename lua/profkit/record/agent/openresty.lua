--- Marks the functions by which a handler yields to nginx, or ends without returning.

local parts = ...

local marks = parts.marks
local globals, loaded, getregistry = _G, package.loaded, debug.getregistry
local next, rawget, type = next, rawget, type

---@param r table
---@param library any
---@param names string
---@param wrap fun(original: function): function
local function wrap_all(r, library, names, wrap)
  for name in names:gmatch "%S+" do
    if type(library) == "table" and type(rawget(library, name)) == "function" then
      parts.replace(r, library, name, wrap(library[name]))
    end
  end
end

local function ending(original)
  return function(...)
    marks.close_all()
    return original(...)
  end
end

local function making_reader(original)
  return function(...)
    local reader, problem = original(...)
    return reader and marks.yielding(reader), problem
  end
end

---@param r table
local function start(r)
  local ngx = rawget(globals, "ngx")
  if type(ngx) ~= "table" then
    return
  end
  wrap_all(r, ngx, "exit exec redirect", ending)
  wrap_all(r, ngx, "sleep flush", marks.yielding)
  wrap_all(r, ngx.req, "read_body", marks.yielding)
  wrap_all(r, ngx.location, "capture capture_multi", marks.yielding)
  wrap_all(r, ngx.thread, "spawn wait", marks.yielding)
  wrap_all(r, loaded["ngx.semaphore"], "wait", marks.yielding)
  -- No socket can be made while a worker starts, but the registry has their methods.
  for key, methods in next, getregistry() do
    if type(key) == "userdata" and type(methods) == "table" and rawget(methods, "receive") then
      wrap_all(
        r,
        methods,
        "connect setpeername sslhandshake send receive receiveany",
        marks.yielding
      )
      wrap_all(r, methods, "receiveuntil", making_reader)
    end
  end
end

return { start = start }
