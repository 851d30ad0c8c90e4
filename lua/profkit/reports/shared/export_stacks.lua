--- A profile of any shape as the stacks that an export needs, with a warning if that loses or
--- invents anything.

local nonzero = require "profkit.reports.shared.nonzero"

-- An export spells out every stack, so a recursion takes the square of its depth. It is too large
-- if it is past both of these.
local MOST_FRAMES, MOST_FRAMES_PER_NODE = 10000000, 1000

---@param stacks profkit.Profile
---@return integer? frames how many an export would have, if that is too many
local function excess(stacks)
  local nodes = stacks:columns("nodes", { lines = true })
  local sampled <close> = stacks:columns("samples", { lines = true }).node
  local frames = nodes.depth:gather((sampled:distinct())):sum()
  return frames > math.max(MOST_FRAMES, MOST_FRAMES_PER_NODE * nodes.count) and frames or nil
end

---@param stacks profkit.Profile
---@param out profkit.Out
---@return profkit.Profile
local function bounded(stacks, out)
  local frames = excess(stacks)
  if not frames then
    return stacks
  end
  local folded = stacks:rewrite { fold_recursion = true }
  local problem = ("the stacks are too deep for this format (%d frames in all)"):format(frames)
  if excess(folded) then
    error(problem .. "; write callgrind, or cut them with --prune or --hide", 0)
  end
  out:warn(problem .. ", so recursion is folded, as by --fold-recursion")
  return folded
end

---@param profile profkit.Profile
---@return boolean
local function has_figures(profile)
  local functions = profile:columns "functions"
  return #functions.calls:where() > 0 or #nonzero(functions.total - functions.self) > 0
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
  return bounded(stacks, out)
end
