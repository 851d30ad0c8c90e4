--- Samples Lua 5.1 to 5.5, with a hook that counts instructions.

local parts = ...

local HOOK_COUNT = 2003 -- instructions; a prime, so that hooks do not keep step with a loop
local LONG_GAP = 0.001 -- seconds between two hooks that so few instructions do not explain

local file, marks = parts.file, parts.marks
local clock, gethook, sethook = os.clock, debug.gethook, debug.sethook
local running, type = coroutine.running, type

---The frames that two stacks start with.
---@param a table[]
---@param b table[]
---@return table[]
local function common_frames(a, b)
  local frames = {}
  for i = 1, #a do
    if not b[i] or a[i].fn ~= b[i].fn then
      break
    elseif a[i].line ~= b[i].line then
      frames[i] = { fn = a[i].fn, line = 0 }
      break
    end
    frames[i] = a[i]
  end
  return frames
end

---Nothing ran a hook during a long gap, so it goes to what was on the stack both before and after.
---@param r table
---@param gap number
local function sample(r, gap)
  local frames, labels = parts.stacks.read(r), marks.labels_of(running())
  if gap > LONG_GAP then
    file.write_sample(r, common_frames(r.last_frames or frames, frames), "gap", gap, labels)
  else
    file.write_sample(r, frames, "lua", r.unsampled, labels)
    r.unsampled = 0
  end
  r.last_frames, r.last_time = frames, clock()
end

---Counts the time since the last hook or mark as Lua's, unless it is a long gap.
---@param r table
---@return number gap
local function advance(r)
  local now = clock()
  local gap = now - r.last_time
  r.last_time, r.unsampled = now, r.unsampled + (gap > LONG_GAP and 0 or gap)
  return gap
end

local function hook()
  local r = parts.recording
  if not r then
    return sethook()
  elseif not r.is_writing then
    local gap = advance(r)
    -- One hook may fall between a mark and the host. A second shows that Lua is running after all.
    if r.hooks_since_leaving == 0 then
      r.unsampled, r.in_host = r.unsampled - (gap > LONG_GAP and 0 or gap), r.in_host + gap
      r.hooks_since_leaving = 1
      return
    end
    r.hooks_since_leaving = nil
    if gap > LONG_GAP or r.unsampled >= r.interval then
      file.protected(r, sample, gap)
    end
  end
end

local function first_hook()
  sethook(hook, "", HOOK_COUNT)
  return hook()
end

---@return boolean
local function has_own_hook()
  return gethook() == hook or gethook() == first_hook
end

---A coroutine needs a hook of its own. The first count varies, or short ones would never be seen.
---@param r table
local function hook_coroutine(r)
  r.first_count = (r.first_count + 1237) % HOOK_COUNT
  sethook(first_hook, "", r.first_count + 1)
end

---@param r table
---@param create function coroutine.create or coroutine.wrap
---@return function
local function with_hook(r, create)
  return function(body)
    if parts.recording ~= r or type(body) ~= "function" then
      return create(body)
    end
    return create(function(...)
      hook_coroutine(r)
      return body(...)
    end)
  end
end

---@param r table
local function leave_for_host(r)
  local gap = advance(r)
  if gap > LONG_GAP then
    sample(r, gap)
  end
  r.hooks_since_leaving = 0
end

---@param r table
local function return_from_host(r)
  if not gethook() then
    hook_coroutine(r) -- the host made this coroutine
  end
  if r.hooks_since_leaving then
    r.hooks_since_leaving, r.in_host = nil, r.in_host + clock() - r.last_time
    if r.in_host >= r.interval then
      file.write_sample(r, {}, "host", r.in_host)
      r.in_host = 0
    end
    r.last_time = clock()
  end
end

---@param r table
local function start(r)
  local exit, thread = os.exit, running()
  parts.replace(r, coroutine, "create", with_hook(r, coroutine.create))
  parts.replace(r, coroutine, "wrap", with_hook(r, coroutine.wrap))
  parts.replace(r, os, "exit", function(...)
    parts.agent.stop()
    return exit(...)
  end)
  r.cleanups[#r.cleanups + 1] = function()
    if running() == thread and not has_own_hook() then
      local caveat = "another debug hook took the place of the agent's, so samples are missing"
      file.add_record(r, "caveat %s", caveat)
    elseif running() == thread then
      sethook()
    end
    local gap = clock() - r.last_time
    if gap > LONG_GAP then
      file.protected(r, file.write_sample, {}, r.hooks_since_leaving and "host" or "gap", gap)
    end
  end
  r.leave_for_host, r.return_from_host = leave_for_host, return_from_host
  r.callback, r.unsampled, r.in_host, r.first_count, r.last_time = hook, 0, 0, 0, clock()
  sethook(hook, "", HOOK_COUNT)
end

---@return string?
local function obstacle()
  return gethook() and not has_own_hook() and "a debugger or another profiler has set a hook" or nil
end

return { name = "hook", obstacle = obstacle, start = start }
