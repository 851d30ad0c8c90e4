--- profkit's agent: a sampling profiler in one file, for LuaJIT 2.1 and Lua 5.1 to 5.5.
---
---     local agent = dofile "profkit_agent.lua"
---     agent.start { output = "game.profile" }
---     update = agent.entry(update) -- optional: for each function that the host calls
---     agent.label { level = "cave" } -- optional: tags what this coroutine costs from now on
---     agent.stop() -- optional: each sample is written as it is taken
---
--- Then: profkit summary game.profile

local agent = {}

local FORMAT_VERSION = 2
local OPTIONS = { output = true, rate = true, clock = true, loads = true }

local getinfo, open, floor, max = debug.getinfo, io.open, math.floor, math.max
local next, rawget, rawset, tostring, type = next, rawget, rawset, tostring, type
local globals, loaded = _G, package.loaded

---What the parts share: each other, and the `recording` that is under way.
---@type table
local parts = { agent = agent, MAX_DEPTH = 256, is_own = { [getinfo(1, "S").source] = true } }

---Loads a part from beside this file. `profkit agent` puts the parts' text in the place of the calls.
---@param name string
---@return function
local function part(name)
  local source = getinfo(1, "S").source:gsub("%.lua$", "/" .. name .. ".lua")
  parts.is_own[source] = true
  return assert(loadfile(source:sub(2)))
end

---@param condition any
---@param message string?
function parts.check(condition, message)
  if not condition then
    error("profkit agent: " .. message, 3)
  end
end

---Replaces a library's function until the recording stops.
---@param r table
---@param library table
---@param name any
---@param replacement function
function parts.replace(r, library, name, replacement)
  local original = rawget(library, name)
  rawset(library, name, replacement)
  r.cleanups[#r.cleanups + 1] = function()
    if rawget(library, name) == replacement then
      rawset(library, name, original)
    end
  end
end

parts.clocks = part "clocks"(parts)
parts.file = part "file"(parts)
parts.names = part "names"(parts)
parts.stacks = part "stacks"(parts)
parts.marks = part "marks"(parts)
parts.aborts = part "aborts"(parts)
parts.timer = part "timer"(parts)
parts.hook = part "hook"(parts)
parts.openresty = part "openresty"(parts)
parts.neovim = part "neovim"(parts)

local check, add_record, flush = parts.check, parts.file.add_record, parts.file.flush

---An object that stops the recording when the Lua state is closed.
---@param r table
---@return any
local function stop_on_close(r)
  local function finalize()
    if parts.recording == r then
      agent.stop()
    end
  end
  local newproxy = rawget(globals, "newproxy") -- tables have no finalizers in Lua 5.1
  if not newproxy then
    return setmetatable({}, { __gc = finalize })
  end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalize
  return proxy
end

---The stand-alone interpreter sets `arg`, and runs everything under one C function of its own.
---@return boolean
local function is_in_host()
  local level = 1
  while getinfo(level + 1, "l") do
    level = level + 1
  end
  return getinfo(level, "S").what ~= "C" or type(rawget(globals, "arg")) ~= "table"
end

---Starts sampling, `rate` times in a second of CPU time.
---@param options { output: string, rate?: number, clock?: (fun(): number), loads?: boolean }
function agent.start(options)
  check(not parts.recording, "it has already started")
  check(
    type(options) == "table" and type(options.output) == "string",
    'name a file, as in start { output = "app.profile" }'
  )
  for name in next, options do
    check(OPTIONS[name], "the options are output, rate, clock and loads, not " .. tostring(name))
  end
  local rate, jit, clock = options.rate or 250, loaded.jit, options.clock or parts.clocks.wall()
  check(type(rate) == "number" and rate >= 1 and rate <= 1000, "rate must be from 1 to 1000")
  local now = clock or os.clock
  local origin = type(now) == "function" and now()
  check(type(origin) == "number", "clock must be a function that gives seconds")
  check(not options.loads or parts.neovim.is_here(), "loads needs Neovim 0.7 or later")
  local sampler = jit and parts.timer or parts.hook
  local obstacle = sampler.obstacle()
  check(not obstacle, obstacle)
  local file, problem = open(options.output, "wb")
  check(file, "cannot write " .. tostring(problem))

  local r = {
    output = options.output,
    file = file,
    interval = jit and floor(1000 / rate + 0.5) / 1000 or 1 / rate,
    microseconds = function()
      return max(now() - origin, 0) * 1e6
    end,
    is_in_host = is_in_host(),
    cleanups = {},
    records = {},
    ids = { ["function"] = { count = 0 }, labels = { count = 0 } }, -- by definition
    children = {},
    node_count = 0,
    chunks = {},
    namesakes = {},
    known = setmetatable({}, { __mode = "k" }),
  }
  add_record(r, "profkit-agent %d", FORMAT_VERSION)
  add_record(r, "runtime %s", jit and jit.version or _VERSION)
  add_record(r, "sampler %s %.0f", sampler.name, r.interval * 1e6)
  add_record(r, "clock %s", clock and "wall" or "cpu")
  if parts.neovim.is_here() then
    add_record(r, "host neovim")
  end
  flush(r)
  check(not r.failure, "cannot write " .. tostring(r.failure))
  r.finalizer, parts.recording = stop_on_close(r), r
  if r.is_in_host then
    parts.replace(r, coroutine, "yield", parts.marks.yielding(coroutine.yield))
  end
  parts.openresty.start(r)
  sampler.start(r)
  if options.loads then
    parts.neovim.start(r)
  end
end

---Stops sampling, if it has started. Gives true, or nil and why the file is incomplete.
---@return true?
---@return string?
function agent.stop()
  local r = parts.recording
  if not r then
    return true
  end
  for i = #r.cleanups, 1, -1 do
    r.cleanups[i]()
  end
  parts.recording = nil
  if r.failure then
    add_record(r, "caveat the recording ended early: %s", (r.failure:gsub("%c", " ")))
  end
  flush(r)
  r.file:close()
  if r.failure then
    return nil, r.failure
  end
  return true
end

agent.label, agent.span = parts.marks.label, parts.marks.span
agent.entry, agent.yielding = parts.marks.entry, parts.marks.yielding

return agent
