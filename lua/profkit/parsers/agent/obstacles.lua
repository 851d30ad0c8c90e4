--- Picks, of all that kept LuaJIT from compiling, what best explains the time on one line.

local RANKS = { abort = 1, stitch = 2, untried = 3 }

---@param a profkit.AgentObstacle
---@param b profkit.AgentObstacle?
---@return boolean
local function explains_better(a, b)
  if not b then
    return true
  elseif a.last - a.first ~= b.last - b.first then
    return a.last - a.first < b.last - b.first -- the innermost loop
  elseif a.kind ~= b.kind then
    return RANKS[a.kind] < RANKS[b.kind]
  end
  return a.count > b.count
end

---@param obstacles profkit.AgentObstacle[]
---@return fun(fn: integer, line: integer): profkit.AgentObstacle?
return function(obstacles)
  local begun_in, ended_in = {}, {}
  for _, obstacle in ipairs(obstacles) do
    if not obstacle.is_overcome then
      begun_in[obstacle.fn] = begun_in[obstacle.fn] or {}
      table.insert(begun_in[obstacle.fn], obstacle)
      if
        obstacle.ending ~= obstacle.fn and explains_better(obstacle, ended_in[obstacle.ending])
      then
        ended_in[obstacle.ending] = obstacle
      end
    end
  end
  return function(fn, line)
    local best
    for _, obstacle in ipairs(begun_in[fn] or {}) do
      if obstacle.first <= line and line <= obstacle.last and explains_better(obstacle, best) then
        best = obstacle
      end
    end
    -- A caller's abort in this function says more than that it is no longer tried.
    return (not best or best.kind == "untried") and ended_in[fn] or best
  end
end
