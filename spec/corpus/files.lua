--- The profiles under some directories: those with answers beside them, or else every file.

local helper = require "spec.support.helper"

return function(directories)
  local paths = {}
  for _, directory in ipairs(directories) do
    local listing =
      helper.shell(("find -L %s -type f | LC_ALL=C sort"):format(helper.quote(directory)))
    local has_answers = listing:find "%.expected%.json\n"
    for path in listing:gmatch "[^\n]+" do
      if not has_answers or listing:find(path .. ".expected.json\n", 1, true) then
        paths[#paths + 1] = path
      end
    end
  end
  assert(#paths > 0, "expected directories that hold profiles")
  return paths
end
