--- Samples LuaJIT with its own timer.
---
--- A tick is delivered when Lua next runs, and its state is "C" for a C function and for the host
--- alike. What tells them apart is where it lands: the host's lands where Lua is entered or resumed.
--- After a C function has yielded, LuaJIT even leaves the state at "interpreted" while the host runs.

local parts = ...

local KINDS = { N = "compiled", I = "interpreted", C = "c", G = "collector", J = "compiler" }
local MEMORY = 0.9 -- the factor by which earlier samples fade, in the mean time of a tick
local MAX_DRIFT = 0.05 -- seconds by which the coarse clock of the process may lag that of a thread

local file, marks = parts.file, parts.marks
local clock, floor, loaded, running = os.clock, math.floor, package.loaded, coroutine.running

---Whether a stack is on the first line of the Lua function that the host called.
---@param r table
---@param calls table[] leaf first
---@return boolean
local function has_just_begun(r, calls)
  local leaf = calls[1]
  return (#calls == 1 or #calls == 2 and r.known[calls[2].func].is_c)
    and leaf.currentline == loaded["jit.util"].funcinfo(leaf.func, 1).currentline
end

---@param r table
---@param thread thread
---@param kind string
---@param seconds number
local function sample(r, thread, kind, seconds)
  local frames, calls = parts.stacks.read(r, thread)
  local may_be_host = calls[1] and (kind == "c" or kind == "interpreted" and marks.has_yielded)
  marks.has_yielded = false
  if may_be_host and marks.doors[calls[1].func] then
    file.write_sample(r, {}, "host", seconds)
  elseif may_be_host and r.is_in_host and has_just_begun(r, calls) then
    file.write_sample(r, {}, marks.has_entries and "host" or "unplaced", seconds)
  else
    parts.aborts.write(r, kind == "interpreted" and calls[1] and calls[1].func)
    local labels = marks.labels_of(thread ~= r.main_thread and thread or nil)
    file.write_sample(r, frames, kind, seconds, labels)
  end
end

---A tick names the main thread, which Lua 5.1 has no other way to get. So this waits on it for one.
---@param r table
local function find_main_thread(r)
  local deadline = clock() + 2 * r.interval + MAX_DRIFT
  r.find_main_thread, r.is_finding_main_thread = nil, true
  repeat
  until r.main_thread or clock() > deadline
  r.is_finding_main_thread = false
end

---Gives a function that returns this thread's CPU time since it was last called.
---@return fun(): number
local function stopwatch()
  local thread_clock = parts.clocks.thread() or clock
  local process_time, thread_time = clock(), thread_clock()
  return function()
    local last_process_time, last_thread_time = process_time, thread_time
    process_time, thread_time = clock(), thread_clock()
    local elapsed, in_process = thread_time - last_thread_time, process_time - last_process_time
    local has_changed_thread = elapsed < 0 or elapsed > in_process + MAX_DRIFT
    return has_changed_thread and in_process or elapsed
  end
end

---@param r table
local function start(r)
  local profiler, lap = loaded["jit.profile"], stopwatch()
  -- Ticks are lost under load, and other threads cause some, so the clock says what one is worth: the
  -- mean of late, as the time since the last sample would favour C, whose ticks arrive late. Time in
  -- entries and time outside them have an account each, which makes the split between them exact.
  local inside, outside = { time = 0, ticks = 0 }, { time = 0, ticks = 0 }
  local account = outside
  function r.leave_for_host()
    account.time = account.time + lap()
    account = outside
  end
  function r.return_from_host()
    account.time = account.time + lap()
    account = inside
  end
  local function on_tick(thread, ticks, vm_state)
    if r.is_finding_main_thread then
      r.main_thread = thread
      lap()
    elseif not r.is_writing and ticks > 0 then
      local time, count = account.time + lap(), account.ticks + ticks
      account.time, account.ticks = time * MEMORY, count * MEMORY
      file.protected(r, sample, thread, KINDS[vm_state], time * ticks / count)
      lap()
    end
  end
  r.find_main_thread = find_main_thread
  parts.aborts.start(r)
  -- Only in line mode does a compiled loop that makes no calls stop for a sample.
  profiler.start(("li%d"):format(floor(r.interval * 1000 + 0.5)), on_tick)
  r.cleanups[#r.cleanups + 1] = profiler.stop
  if not running() and marks.labels_of(nil) then
    find_main_thread(r)
  end
end

---@return string?
local function obstacle()
  if not (pcall(require, "jit.profile") and pcall(require, "jit.util")) then
    return "this LuaJIT has no jit.profile, which came with 2.1"
  end
end

return { name = "timer", obstacle = obstacle, start = start }
