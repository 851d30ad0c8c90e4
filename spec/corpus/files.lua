--- The profiles under some directories: those with answers beside them, or else all but notes.

local helper = require "spec.support.helper"

return function(directories)
  local paths = {}
  for _, directory in ipairs(directories) do
    local listing =
      helper.shell(("find -L %s -type f | LC_ALL=C sort"):format(helper.quote(directory)))
    local has_answers = listing:find "%.expected%.json\n"
    for path in listing:gmatch "[^\n]+" do
      if
        has_answers and listing:find(path .. ".expected.json\n", 1, true)
        or not (has_answers or path:find "%.md$")
      then
        paths[#paths + 1] = path
      end
    end
  end
  assert(#paths > 0, "expected directories that hold profiles")
  return paths
end
