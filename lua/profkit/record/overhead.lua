--- Measures what tracing adds to a call. That varies with the machine's speed, so overhead is a
--- multiple of a calibration loop's time, which is measured again while tracing.

local core = require "profkit.core"

---@class profkit.Overhead
---@field inside number the part that is charged to the function called
---@field outside number and in its caller
---@field loop_time number nanoseconds, when this was measured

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
function overhead.calibration_loop(calls)
  loop(lua_callee, calls)
end

---@param callee function
---@param is_cpu boolean
---@return number nanoseconds of a call that is not traced
local function time_untraced(callee, is_cpu)
  local started = core.nanoseconds(is_cpu)
  loop(callee, 2 * CALLS)
  return (core.nanoseconds(is_cpu) - started) / (2 * CALLS)
end

---@param session profkit.core.Session
---@param callee function
---@param untraced number what the call costs anyway, which is left in, half on each side
---@return profkit.Overhead?
local function traced(session, callee, untraced)
  session:set_calibration_loop(overhead.calibration_loop)
  session:continue()
  loop(callee, CALLS)
  session:suspend()
  local state = session:state()
  for node = 1, state.loop_ticks and state.nodes or 0 do
    local ticks, calls = session:tally_at(node)
    if calls == CALLS then
      local function in_loops(total)
        return math.max(total / CALLS - untraced / 2 / state.tick, 0) / state.loop_ticks
      end
      local outside = session:tally_at((session:node_at(node)))
      return {
        inside = in_loops(ticks),
        outside = in_loops(outside),
        loop_time = state.loop_ticks * state.tick,
      }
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
  local settings = { mode = "trace", is_cpu = is_cpu, period = 1, byte_limit = math.huge }
  for _ = 1, ROUNDS do
    local untraced = time_untraced(callee, is_cpu)
    local session <close> = core.session(function() end, settings)
    rounds[#rounds + 1] = traced(session, callee, untraced)
  end
  return {
    inside = median(rounds, "inside"),
    outside = median(rounds, "outside"),
    loop_time = median(rounds, "loop_time"),
  }
end

---@param is_cpu boolean
---@return { lua: profkit.Overhead, c: profkit.Overhead }
function overhead.measure(is_cpu)
  return { lua = measure(lua_callee, is_cpu), c = measure(math.abs, is_cpu) }
end

return overhead
