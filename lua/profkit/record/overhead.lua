--- Measures what tracing adds to a call. That varies with the machine's speed, so it is given in
--- paces: a pace is the time of an errand, which a session runs again and again as it traces.

local core = require "profkit.core"

---@class profkit.Overhead
---@field inside number paces that land in the function called
---@field outside number and in its caller
---@field pace number nanoseconds, when this was measured

local overhead = {}

local ROUNDS, CALLS = 11, 400

local function lua_callee(value)
  return value
end

local function loop(callee, count)
  for i = 1, count do
    callee(i)
  end
end

---@param calls integer
function overhead.errand(calls)
  loop(lua_callee, calls)
end

---@param callee function
---@param is_cpu boolean
---@return number nanoseconds of a call that is not traced
local function plain(callee, is_cpu)
  local started = core.nanoseconds(is_cpu)
  loop(callee, 2 * CALLS)
  return (core.nanoseconds(is_cpu) - started) / (2 * CALLS)
end

---@param session profkit.core.Session
---@param callee function
---@param bare number what the call costs anyway, which is left in, half on each side
---@return profkit.Overhead?
local function traced(session, callee, bare)
  session:set_errand(overhead.errand)
  session:resume()
  loop(callee, CALLS)
  session:pause()
  local state = session:state()
  for node = 1, state.pace and state.nodes or 0 do
    local parent, _, ticks, calls = session:node_at(node)
    if calls == CALLS then
      local function paces(total)
        return math.max(total / CALLS - bare / 2 / state.tick, 0) / state.pace
      end
      local outside = select(3, session:node_at(parent))
      return { inside = paces(ticks), outside = paces(outside), pace = state.pace * state.tick }
    end
  end
end

---@param rounds profkit.Overhead[]
---@param field string
---@return number
local function median(rounds, field)
  table.sort(rounds, function(a, b)
    return a[field] < b[field]
  end)
  return rounds[1] and rounds[(#rounds + 1) // 2][field] or 0
end

---@param callee function
---@param is_cpu boolean
---@return profkit.Overhead
local function measure(callee, is_cpu)
  local rounds = {}
  for _ = 1, ROUNDS do
    local bare = plain(callee, is_cpu)
    local session = core.session(function() end, "trace", is_cpu, 1, 0, math.huge)
    local finished, result = pcall(traced, session, callee, bare)
    session:close()
    if not finished then
      error(result, 0)
    end
    rounds[#rounds + 1] = result
  end
  return {
    inside = median(rounds, "inside"),
    outside = median(rounds, "outside"),
    pace = median(rounds, "pace"),
  }
end

---@param is_cpu boolean
---@return { lua: profkit.Overhead, c: profkit.Overhead }
function overhead.measure(is_cpu)
  return { lua = measure(lua_callee, is_cpu), c = measure(math.abs, is_cpu) }
end

return overhead
