--- Says what an export drops that a .profkit file would keep. It needs no times or spans to be loaded.

---This goes to `options.warn` and not through `out:warn`, after which an export may not replace its
---own input. Whether that file would lose something is decided from the file, in read/replacing.lua.
---@param profile profkit.Profile
---@param options table those of the report
---@param format { name: string, keeps_labels?: boolean }
return function(profile, options, format)
  local lost = { (profile.duration or 0) > 0 and "time" or nil }
  lost[#lost + 1] = profile.has_spans and "spans" or nil
  lost[#lost + 1] = not format.keeps_labels and next(profile:labels()) and "labels" or nil
  if lost[1] and options.warn then
    local last = table.remove(lost)
    local list = lost[1] and table.concat(lost, ", ") .. " and " .. last or last
    local message = "the %s format drops this profile's %s; a .profkit file keeps everything"
    options.warn(message:format(format.name, list))
  end
end
