--- A profile of any shape as the stacks that an export needs, with a warning if that loses or
--- invents anything.

---@param profile profkit.Profile
---@return boolean
local function has_figures(profile)
  for _, row in ipairs(profile:functions()) do
    if row.calls or (row.total and row.total ~= row.self) then
      return true
    end
  end
  return false
end

---@param profile profkit.Profile
---@param out profkit.Out
---@return profkit.Profile
return function(profile, out)
  local stacks = profile:as_stacks()
  if stacks.self_estimated then
    out:warn "the stacks are estimated from a call graph, and so are the costs that filters left"
  elseif profile.shape == "graph" then
    out:warn(
      "the stacks are estimated from a call graph: the total and self costs are kept,"
        .. " but not call counts (callgrind keeps the graph itself)"
    )
  elseif stacks.estimated then
    out:warn "the stacks are estimated from a call graph: the total and self costs are kept"
  elseif profile.shape == "flat" and has_figures(profile) then
    out:warn "only self costs are written (callgrind keeps call counts and inclusive costs too)"
  end
  return stacks
end
