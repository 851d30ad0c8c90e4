--- The clocks that standard Lua lacks, as functions that give seconds, where there is a way to them.

local CLOCK_IDS = { Linux = { wall = 1, thread = 3 }, OSX = { wall = 6, thread = 16 } }

local globals, loaded = _G, package.loaded
local pcall, rawget, require, tonumber, type = pcall, rawget, require, tonumber, type

---@param name "wall"|"thread"
---@return (fun(): number)?
local function system_clock(name)
  local ids = loaded.jit and CLOCK_IDS[loaded.jit.os]
  if not (ids and pcall(require, "ffi")) then
    return nil
  end
  local ffi = loaded.ffi
  -- Under a name of its own, so that the program's declaration does not clash with it.
  ffi.cdef 'int profkit_clock_gettime(int, long *) __asm__("clock_gettime");'
  local read, timespec, id = ffi.C.profkit_clock_gettime, ffi.typeof "long[2]", ids[name]
  return function()
    local time = timespec() -- not shared, as a sample may interrupt this
    read(id, time)
    return tonumber(time[0]) + tonumber(time[1]) * 1e-9
  end
end

local clocks = {}

---@return (fun(): number)?
function clocks.wall()
  local vim = rawget(globals, "vim")
  local loop = type(vim) == "table" and (vim.uv or vim.loop)
  if not loop then
    return system_clock "wall"
  end
  local hrtime = loop.hrtime
  return function()
    return hrtime() * 1e-9
  end
end

---The CPU time of the calling thread alone.
---@return (fun(): number)?
function clocks.thread()
  return system_clock "thread"
end

return clocks
