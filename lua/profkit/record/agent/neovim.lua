--- Times each module that Neovim requires and each file that it sources, by the wall clock. Plugins
--- also work in `setup`, and some load their parts by `dofile`, so those are timed too.
--- No error is caught, which would lose its traceback. A load that one has ended is found later,
--- when it is no longer on the stack, and is taken to have ended when it was last seen.

local parts = ...

local file, quote = parts.file, parts.file.quote
local getinfo, running, status = debug.getinfo, coroutine.running, coroutine.status
local error, next, rawget, type = error, next, rawget, type

local vim, loaders = rawget(_G, "vim"), rawget(package, "loaders")

---@param r table
---@param path string
---@param plugin string
local function add_directory(r, path, plugin)
  r.directories[path] = true
  file.add_record(r, "directory %s %s", quote(path), quote(plugin))
end

---Says which plugin each directory on 'runtimepath' is, before any of its code runs.
---@param r table
local function write_directories(r)
  local runtimepath = not vim.in_fast_event() and vim.o.runtimepath
  if runtimepath and runtimepath ~= r.runtimepath then
    r.runtimepath = runtimepath
    for _, entry in next, vim.api.nvim_list_runtime_paths() do
      local path = entry:gsub("/+$", "")
      if not r.directories[path] and not path:find "/after$" then
        add_directory(r, path, path:match "[^/\\]*$")
      end
    end
  end
end

---Ends the open loads from the innermost to the one at a depth.
---@param r table
---@param depth integer
---@param ending number
local function close(r, depth, ending)
  for i = #r.loads, depth, -1 do
    local load = r.loads[i]
    local name, path = quote(load.name or ""), quote(load.file or "")
    file.add_record(r, "load %.0f %.0f %s %s", ending - load.start, load.start, name, path)
    r.loads[i] = nil
  end
  r.last_seen = ending
  if depth == 1 then
    file.flush(r)
  end
end

---@param load table
---@return boolean
local function has_failed(load)
  if not load.call then
    return false
  elseif load.thread ~= running() then
    return load.thread ~= nil and status(load.thread) == "dead"
  end
  local level, info = 1, getinfo(1, "f")
  while info and info.func ~= load.call do
    level, info = level + 1, getinfo(level + 1, "f")
  end
  return not info
end

---@param r table
local function drop_failed(r)
  while r.loads[1] and has_failed(r.loads[#r.loads]) do
    close(r, #r.loads, r.last_seen)
  end
end

---@param r table
---@param load table
local function open(r, load)
  drop_failed(r)
  write_directories(r)
  load.start = r.microseconds()
  r.loads[#r.loads + 1], r.last_seen = load, load.start
end

---Ends the innermost open load that has a value in a field.
---@param r table
---@param field string
---@param value any
local function finish(r, field, value)
  local now = r.microseconds()
  for depth = #r.loads, 1, -1 do
    if r.loads[depth][field] == value then
      close(r, depth + 1, r.last_seen)
      return close(r, depth, now)
    end
  end
end

local function pass(...)
  return ...
end

---Opens a load that Lua does. Its `call` is on the stack for as long as it is under way.
---@param r table
---@param load table
---@return table load
local function begin(r, load)
  load.thread = running()
  function load.call(fn, ...)
    return pass(fn(...))
  end
  if not r.loads[1] then
    vim.schedule(function()
      file.protected(r, drop_failed)
    end)
  end
  file.protected(r, open, load)
  return load
end

---@param r table
---@param load table
local function ended(r, load, ...)
  file.protected(r, finish, "call", load.call)
  return ...
end

---Calls a function as a load, unless it could yield, which would leave the load open meanwhile.
---@param r table
---@param load table
---@param fn function
local function call_as(r, load, fn, ...)
  local thread, is_main = running()
  if parts.recording ~= r or thread and not is_main then
    return fn(...)
  end
  return ended(r, load, begin(r, load).call(fn, ...))
end

---@param fn function
---@return string?
local function file_of(fn)
  return getinfo(fn, "S").source:match "^@(.*)"
end

---@param r table
---@param name string
---@param module any
local function time_setup(r, name, module)
  local setup = type(module) == "table" and rawget(module, "setup")
  if type(setup) == "function" and not parts.is_own[getinfo(setup, "S").source] then
    parts.replace(r, module, "setup", function(...)
      return call_as(r, { name = name .. ".setup", file = file_of(setup) }, setup, ...)
    end)
  end
end

---Takes the place of the first of package.loaders, and asks all the others itself. So the search is
---timed too, the others keep their places, and `require` stays as it is.
---@param r table
---@param first function
---@return function
local function timed_searcher(r, first)
  local function searcher(name)
    local caller = getinfo(2, "Sf")
    if parts.recording ~= r or not caller or caller.what ~= "C" or caller.func == pcall then
      return first(name) -- a plugin only wants to know if there is such a module
    end
    local load = begin(r, { name = name })
    local failures, is_behind = "", false
    for i = 1, #loaders do
      is_behind = is_behind or loaders[i] == searcher
      local found = is_behind and load.call(loaders[i] == searcher and first or loaders[i], name)
      if type(found) == "function" then
        load.file = file_of(found) or name:find "^vim%." and name:gsub("%.", "/") .. ".lua"
        return function(argument)
          local module = load.call(found, argument)
          file.protected(r, finish, "call", load.call)
          time_setup(r, name, module)
          return module
        end
      end
      failures = type(found) == "string" and failures .. found or failures
    end
    file.protected(r, finish, "call", load.call)
    if not is_behind then -- another searcher has wrapped this one
      return first(name)
    end
    error(("module '%s' not found:%s"):format(name, failures), 3)
  end
  return searcher
end

local neovim = {}

---@return boolean
function neovim.is_here()
  return type(vim) == "table" and vim.api ~= nil and vim.api.nvim_create_autocmd ~= nil
end

---@param r table
function neovim.start(r)
  r.loads, r.directories = {}, {}
  add_directory(r, "vim", "(runtime)")
  add_directory(r, vim.env.VIMRUNTIME, "(runtime)")
  add_directory(r, vim.fn.stdpath "config", "(config)")
  local group = vim.api.nvim_create_augroup("profkit_agent", {})
  local function on(event, action)
    local function callback(details)
      if parts.recording == r then
        action(details.match) -- its result would delete the autocommand
      end
    end
    vim.api.nvim_create_autocmd(event, { group = group, callback = callback })
  end
  local access = (vim.uv or vim.loop).fs_access
  on("SourcePre", function(path)
    if access(path, "R") then -- otherwise no SourcePost follows
      file.protected(r, open, { file = path })
    end
  end)
  on("SourcePost", function(path)
    file.protected(r, finish, "file", path)
  end)
  if vim.v.vim_did_enter == 0 then
    file.protected(r, open, { name = "(start-up)" })
    on("VimEnter", function()
      -- After the other handlers of this event, which were added later.
      vim.schedule(function()
        file.protected(r, finish, "name", "(start-up)")
      end)
    end)
  end
  on("VimLeave", parts.agent.stop)
  local dofile = dofile
  parts.replace(r, _G, "dofile", function(path)
    return call_as(
      r,
      type(path) == "string" and { file = path } or { name = "dofile" },
      dofile,
      path
    )
  end)
  parts.replace(r, loaders, 1, timed_searcher(r, loaders[1]))
  r.cleanups[#r.cleanups + 1] = function()
    file.protected(r, drop_failed)
    file.protected(r, close, 1, r.microseconds())
  end
end

return neovim
