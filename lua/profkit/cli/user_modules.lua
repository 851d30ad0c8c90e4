--- The command runs no file that the user did not name, so its own search paths leave out the current
--- directory. That is searched last, and only once the user's code is running, which may require
--- modules from it.

local registries = require "profkit.base.registry"
local util = require "profkit.base.util"

local user_modules = {
  ---The paths that the command was started with.
  given = { path = package.path, cpath = package.cpath },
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

return user_modules
