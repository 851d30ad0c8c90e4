--- The warning for a selector that picks no function, in the words that filters use.

---@param profile profkit.Profile
---@param wanted profkit.Selector
---@return string
return function(profile, wanted)
  local warnings = profile:hide(wanted).warnings
  return warnings[#warnings]
end
