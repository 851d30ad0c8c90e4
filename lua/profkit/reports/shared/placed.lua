--- For reports that go by files: folded stacks have none, but often have them in their names.

---The profile after the filter `places` if no function has a file and that gives some one.
---@param profile profkit.Profile
---@return profkit.Profile
return function(profile)
  local function has_files(candidate)
    return #candidate:functions():where "file~." > 0
  end
  local costliest = profile:top(1)[1]
  if not costliest or costliest.file or has_files(profile) then
    return profile
  end
  local placed = profile:places()
  return has_files(placed) and placed or profile
end
