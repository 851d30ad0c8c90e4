--- Temporary files, in the directory that TMPDIR names.

local core = require "profkit.core"
local util = require "profkit.base.util"

---An empty file to write and read. It has no name, and is gone once it is closed.
---@return file*
return function()
  local directory = (os.getenv "TMPDIR" or ""):match ".+" or "/tmp"
  local file, problem = core.create_temporary(directory)
  if not file then
    util.raise("cannot make a temporary file in %s (see TMPDIR): %s", directory, problem)
  end
  return file --[[@as file*]]
end
