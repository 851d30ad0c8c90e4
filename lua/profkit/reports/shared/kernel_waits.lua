--- A thread always waits in one of a few functions of the kernel, which say little of why.

---The footnote for a list of functions that such a wait leads.
---@param profile profkit.Profile
---@param first table? the first row
---@return string?
return function(profile, first)
  if profile.metric == "wall" and first and (first.module or ""):find "^%[kernel" then
    return "--hide module=kernel charges the waits to the calls that made them."
  end
end
