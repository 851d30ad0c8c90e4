--- Wherever several files may be named, a directory stands for the runs in it.

local core = require "profkit.core"
local util = require "profkit.base.util"

local directories = {}

---A new list of names in which numbers count by their value: `run-2` comes before `run-10`.
---@param names string[]
---@return string[]
function directories.in_natural_order(names)
  local key = util.memo(function(name)
    return name:gsub("%d+", function(digits)
      return ("0"):rep(20 - #digits) .. digits
    end) .. "\0" .. name
  end)
  local sorted = util.joined(names, {})
  table.sort(sorted, function(a, b)
    return core.precedes(key(a), key(b))
  end)
  return sorted
end

---The files directly in a directory, but for hidden ones. A broken link is kept, so that loading it
---reports the missing run.
---@param path string
---@return string[]
local function files_in(path)
  local prefix, files = path:gsub("/*$", "/", 1), {}
  for _, name in ipairs(directories.in_natural_order(core.list_directory(path))) do
    if not name:find "^%." and (core.stat(prefix .. name) or "file") == "file" then
      files[#files + 1] = prefix .. name
    end
  end
  if not files[1] then
    local message = "%s: a directory stands for the files in it, and this one has none that can be read; "
      .. "name its subdirectories, or record some runs into it"
    util.raise(message, path)
  end
  return files
end

---A new list in which each directory is replaced by its files. Other items stay as they are.
---@generic T
---@param items T[]
---@return T[]
function directories.expanded(items)
  local list = {}
  for _, item in ipairs(items) do
    local is_path = type(item) == "string" and item ~= "-" and not item:find "\0"
    local files = is_path and core.stat(item) == "directory" and files_in(item) or { item }
    table.move(files, 1, #files, #list + 1, list)
  end
  return list
end

return directories
