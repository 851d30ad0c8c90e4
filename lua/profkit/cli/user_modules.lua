--- Runs the user's scripts, plugins and modules. The command runs no file that the user did not name,
--- so its own search paths leave out the current directory. That is searched last, and only once the
--- user's code is running, which may require modules from it.

local registries = require "profkit.base.registry"
local util = require "profkit.base.util"

local user_modules = {
  ---The paths that the command was started with.
  given = { path = package.path, cpath = package.cpath },
  ---The Lua files that have been run. They are noted so that no output is written over one of them.
  scripts = {},
}

local LUA_SEARCHER, C_SEARCHER = 2, 3

---The Lua path for the user's code, once there is any.
---@type string?
local user_path

---An entry of package.searchers.
---@param name string
---@return function|string loader or where it was not found
---@return any
local function search(name)
  local path, cpath = package.path, package.cpath
  local _ <close> = util.deferred(function()
    package.path, package.cpath = path, cpath
  end)
  package.path, package.cpath = user_path or "", user_modules.given.cpath
  for _, searcher in ipairs { LUA_SEARCHER, C_SEARCHER } do
    local loader, file = package.searchers[searcher](name)
    if type(loader) == "function" then
      return loader, file
    end
  end
  return "no such file in the current directory"
end

---Lets `require` find modules in the current directory from now on.
---@param directory string? and in this one, which ends in a slash
function user_modules.allow(directory)
  if not user_path then
    package.searchers = util.joined(package.searchers, { search })
  end
  user_path = (user_path or user_modules.given.path)
    .. (directory and ";" .. directory .. "?.lua" or "")
end

---Registers the entry that the command line names, if only the current directory has it.
---No other file is taken from there.
---@param kind "parsers"|"reports"|"profilers"
---@param name string?
function user_modules.register(kind, name)
  local module = name and name:find "^%a[%w_]*$" and ("profkit.%s.%s"):format(kind, name)
  if
    name
    and module
    and not registries[kind][name]
    and not registries.problems[kind][name]
    and package.searchpath(module, user_modules.given.path)
  then
    user_modules.allow()
    registries[kind][name] = require(module)
  end
end

---Runs a user's Lua file as a module, so that it can require its parts from the directory of its name.
---@param path string
---@return any result
---@return string name the file's, without its directory or `.lua`
function user_modules.run_script(path)
  local chunk, problem = loadfile(path, "t")
  if not chunk then
    error(problem, 0)
  end
  local directory, name = path:gsub("%.lua$", ""):match "^(.-)([^/]*)$"
  table.insert(user_modules.scripts, path)
  user_modules.allow(directory == "" and "./" or directory)
  return chunk(name, path), name
end

---Runs a plugin. If it returns an entry that it has not registered, that gets the file's name.
---@param path string
local function load_plugin(path)
  local entry, name = user_modules.run_script(path)
  local kind = require("profkit.registries.user_entries").kind_of(entry)
  if not kind then
    return
  end
  name = name:gsub("%-", "_")
  for _, known in pairs(registries[kind]) do
    if known == entry then
      return
    end
  end
  registries[kind][name] = entry
end

---Plugins add flags, so they run before the command line is parsed.
---@param words string[]
function user_modules.load_plugins(words)
  for i, word in ipairs(words) do
    local path = word == "--plugin" and words[i + 1] or word:match "^%-%-plugin=(.*)"
    if word == "--" then
      break
    elseif path then
      load_plugin(path)
    end
  end
end

return user_modules
