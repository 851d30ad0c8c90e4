--- Finds installed extensions: the modules profkit.KIND.NAME on Lua's path. They run without being
--- named, so only the absolute directories of the path are searched: files in or under the current
--- directory may be anybody's.

local core = require "profkit.core"
local util = require "profkit.base.util"

local extensions = {}

---By kind: what was found, and on which path.
---@type table<string, { path: string, files: table<string, string> }>
local known = {}

---@param kind string
---@param is_built_in table<string, true>
---@return table<string, string> files by name; the first on the path wins, as with `require`
local function search(kind, is_built_in)
  local files = {}
  for root, suffix in (";" .. package.path):gmatch ";(/[^;?]*)%?([^;?]*)" do
    local directory = ("%sprofkit/%s/"):format(root, kind)
    for _, item in ipairs(core.list_directory(directory)) do
      local name = item:match "^[%w_]+"
      local file = name and not (files[name] or is_built_in[name]) and directory .. name .. suffix
      if file and core.stat(file) == "file" then
        files[name] = file
      end
    end
  end
  return files
end

---The extensions of a kind, by name. Those in `package.preload` count, for a host that embeds them.
---@param kind string
---@param is_built_in table<string, true> the names to leave out
---@return table<string, string|function> # each one's file or loader
function extensions.find(kind, is_built_in)
  if not known[kind] or known[kind].path ~= package.path then
    known[kind] = { path = package.path, files = search(kind, is_built_in) }
  end
  local found, pattern = util.merged(known[kind].files), "^profkit%." .. kind .. "%.([%w_]+)$"
  for module, loader in pairs(package.preload) do
    local name = tostring(module):match(pattern)
    if name and not is_built_in[name] then
      found[name] = loader
    end
  end
  return found
end

---Runs an extension that `find` gave. `require` might take a namesake from the current directory.
---@param kind string
---@param name string
---@return any
function extensions.load(kind, name)
  local module, file = ("profkit.%s.%s"):format(kind, name), known[kind].files[name]
  if package.loaded[module] == nil then
    local loader, problem = package.preload[module], nil
    if not loader then
      loader, problem = loadfile(file)
    end
    package.loaded[module] = (loader or error(problem, 0))(module, file)
  end
  return package.loaded[module]
end

return extensions
