--- For reports that go by files: folded stacks have none, but often have them in their names.

local pk = require "profkit"

local SEARCHED = 1000 -- of the costliest functions

---The profile after the filter `places` if no function has a file and that gives some one.
---@param profile profkit.Profile
---@return profkit.Profile
return function(profile)
  local has_place = false
  for _, row in ipairs(profile:top(SEARCHED)) do
    if row.file then
      return profile
    end
    has_place = has_place or (pk.names.place(row.name) or row).file ~= nil
  end
  return has_place and #profile:functions():where "file~." == 0 and profile:places() or profile
end
