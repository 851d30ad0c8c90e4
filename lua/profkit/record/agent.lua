--- profkit's agent: a sampling profiler in one file, for LuaJIT 2.1 and Lua 5.1 to 5.5.
---
---     local agent = dofile "profkit_agent.lua"
---     agent.start { output = "game.profile" }
---     agent.stop() -- optional: each sample is written as it is taken
---
--- Then: profkit summary game.profile

local agent = {}

local FORMAT_VERSION = 1
local MAX_DEPTH = 256
local MAX_MEMBERS = 200 -- of a table that is searched for a function
local HOOK_COUNT = 2003 -- instructions; a prime, so that hooks do not keep step with a loop
local LONG_GAP = 0.001 -- seconds between two hooks that so few instructions do not explain

local LEAF_OF_VM_STATE = { C = "(C code)", G = "(garbage collector)", J = "(JIT compiler)" }
local ANONYMOUS = "(anonymous)"
local GAP = "(C code or collector)"

local CAVEATS = {
  timer = "(C code) is charged to the Lua that ran next, and includes the host's own work;"
    .. " CPU time of other threads inflates whatever was running",
  hook = "this Lua is sampled by counting instructions, so time in C and in the collector may"
    .. " fall on code nearby; coroutines that were made before the start are not seen",
}

-- The program may replace or remove any of these while it is sampled.
local getinfo, gethook, sethook = debug.getinfo, debug.gethook, debug.sethook
local getlocal, getupvalue, dump = debug.getlocal, debug.getupvalue, string.dump
local clock, open, concat, floor = os.clock, io.open, table.concat, math.floor
local next, pcall, rawget, tostring, type = next, pcall, rawget, tostring, type
local globals, loaded, running = _G, package.loaded, coroutine.running

local OWN_SOURCE = getinfo(1, "S").source

---@type table? the one under way
local recording

-- Names

---@param text string
---@return string
local function quote(text)
  local escaped = text:gsub('[%c"\\]', function(character)
    return ("\\%03d"):format(character:byte())
  end)
  return '"' .. escaped .. '"'
end

---@param source string as in debug.getinfo
---@return string? text nothing if it is not to be had
local function read_source(source)
  local path, love = source:match "^@(.*)", rawget(globals, "love")
  if not path then
    return source:sub(1, 1) ~= "=" and source or nil
  elseif type(love) == "table" and love.filesystem and path:sub(1, 1) ~= "/" then
    return (love.filesystem.read(path))
  end
  local file = not path:find "^/dev/" and open(path, "rb")
  if file then
    local text = file:seek "set" and file:read "*a" -- a pipe's text is the program's
    file:close()
    return text or nil
  end
end

---By line, the names of the functions that are declared there.
---@param text string
---@return table<integer, string[]>
local function declared_names(text)
  local names, number = {}, 0
  for line in (text:sub(1, 1) == "\27" and "" or text):gmatch "([^\r\n]*)\r?\n?" do
    number = number + 1
    local code = line:find("function", 1, true)
        and line:gsub("([\"']).-%1", '""'):gsub("%-%-[^[].*", "")
      or ""
    for at, name in code:gmatch "()%f[%w_]function%f[^%w_]%s*([%w_.:]*)%s*%(" do
      local list = names[number] or {}
      names[number] = list
      list[#list + 1] = name ~= "" and name
        or code:sub(at > 100 and at - 100 or 1, at - 1):match "([%a_][%w_.]*)%s*=%s*$"
        or ANONYMOUS
    end
  end
  return names
end

---The shortest name under which a loaded module has a function.
---@param fn function
---@return string?
local function library_name(fn)
  local best
  for module, members in next, loaded do
    if type(module) == "string" and type(members) == "table" then
      for key, member in next, members do
        if type(key) == "string" and type(member) == "function" and member == fn then
          local name = module == "_G" and key or module .. "." .. key
          if not best or #name < #best or (#name == #best and name < best) then
            best = name
          end
        end
      end
    end
  end
  return best
end

-- The file

---@param r table the recording
---@param format string
local function add_record(r, format, ...)
  r.records[#r.records + 1] = format:format(...)
end

---Writes at once, so that the file is whole however the process ends.
---@param r table
local function flush(r)
  r.records[#r.records + 1] = ""
  local written, problem = r.file:write(concat(r.records, "\n"))
  if written then
    written, problem = r.file:flush()
  end
  r.records = {}
  if not written then
    r.failure = r.failure or ("%s: %s"):format(r.output, tostring(problem))
  end
end

---The id of a function, which is defined in the file when it is first seen.
---@param r table
---@param name string
---@param place string? what follows the name in its record
---@return integer
local function function_id(r, name, place)
  local definition = quote(name) .. (place or "")
  if not r.functions[definition] then
    r.function_count = r.function_count + 1
    r.functions[definition] = r.function_count
    add_record(r, "function %d %s", r.function_count, definition)
  end
  return r.functions[definition]
end

---The id of the call path that is `parent` (0 for none) and then a function at a line.
---@param r table
---@param parent integer
---@param fn integer
---@param line integer
---@return integer
local function node_id(r, parent, fn, line)
  local children, key = r.children[parent] or {}, fn * 2 ^ 24 + line
  if not children[key] then
    r.node_count = r.node_count + 1
    r.children[parent], children[key] = children, r.node_count
    add_record(r, "node %d %d %d %d", r.node_count, parent, fn, line)
  end
  return children[key]
end

-- Stacks

---@param thread thread? by default the one that is running
---@param level integer
---@param what string
---@return table?
local function call_info(thread, level, what)
  if thread then
    return getinfo(thread, level, what)
  end
  return (getinfo(level + 1, what)) -- not a tail call, so that this function is always a level
end

---The names of the variables that hold a function, or a table with it, among the calls on a stack.
---@param thread thread?
---@param fn function
---@return table<string, true>
local function holders(thread, fn)
  local names = {}
  local function note(name, value)
    if type(value) == "function" and value == fn then
      names[name] = true
    elseif type(value) == "table" then
      local count = 0
      for key, member in next, value do
        count = count + 1
        if count > MAX_MEMBERS then
          break
        elseif type(key) == "string" and type(member) == "function" and member == fn then
          names[key] = true
        end
      end
    end
    return name
  end
  for level = 0, MAX_DEPTH do
    local call, index = call_info(thread, level, "Sf"), 1
    if not call then
      break
    elseif call.source ~= OWN_SOURCE then
      while
        thread and note(getlocal(thread, level, index))
        or not thread and note(getlocal(level, index))
      do
        index = index + 1
      end
      index = 1
      while call.func and note(getupvalue(call.func, index)) do
        index = index + 1
      end
    end
  end
  return names
end

---The name of a function whose line does not tell it. What holds the function counts for more than
---the name that its caller used: after a tail call, LuaJIT gives that of the function replaced.
---@param thread thread?
---@param info table from debug.getinfo
---@param declared string[] those on its line; none without its source
---@return string?
local function name_by_value(thread, info, declared)
  local exported, held = library_name(info.func), holders(thread, info.func)
  if declared[1] then
    local key = exported and exported:match "[^.]*$"
    for i = 1, #declared do
      local own = declared[i]:match "[^.:]*$"
      if held[own] or own == key then
        return declared[i]
      end
    end
    return nil
  end
  local first
  for name in next, held do
    if name:find "^[%a_]" and (not first or name < first) then
      first = name
    end
  end
  local called_as = (info.name or ""):match "^[%a_].*"
  return exported or held[called_as] and called_as or first or called_as
end

---@param r table
---@param thread thread?
---@param info table from debug.getinfo
---@return integer
local function lua_function(r, thread, info)
  local chunk = r.chunks[info.source]
  if not chunk then
    chunk = { names = declared_names(read_source(info.source) or "") }
    chunk.file = (info.source:match "^[@=](.*)" or info.short_src):gsub("^%./", "")
    r.chunks[info.source] = chunk
  end
  local place, declared =
    (" %s %d"):format(quote(chunk.file), info.linedefined), chunk.names[info.linedefined] or {}
  if info.what == "main" or #declared == 1 then
    return function_id(r, declared[1] or "(main chunk)", place)
  end
  -- Several functions start on this line, as all do in stripped bytecode: their code tells them apart.
  local name = name_by_value(thread, info, declared) or ANONYMOUS
  local namesakes, code = r.namesakes[name .. place] or { count = 0 }, dump(info.func)
  if not namesakes[code] then
    namesakes.count = namesakes.count + 1
    r.namesakes[name .. place], namesakes[code] = namesakes, namesakes.count
  end
  return function_id(
    r,
    namesakes[code] > 1 and ("%s #%d"):format(name, namesakes[code]) or name,
    place
  )
end

---Asking for a function's source and name is slow, so the answer is remembered.
---@param r table
---@param thread thread?
---@param info table from debug.getinfo
---@return { id: integer?, is_c: boolean } known without an id for the agent's own functions
local function remember(r, thread, info)
  local known = { is_c = info.what == "C" }
  if known.is_c or info.linedefined < 0 then
    known.id = function_id(r, library_name(info.func) or info.name or "(C function)", " C")
  elseif info.source ~= OWN_SOURCE then
    known.id = lua_function(r, thread, info)
  end
  r.known[info.func] = known
  return known
end

---The frames of a stack, root first, without the agent's and the host's at the bottom.
---@param r table
---@param thread thread? by default the one that is running
---@return { fn: integer, line: integer }[]
local function read_stack(r, thread)
  local calls, is_cut = {}, true
  for level = 0, MAX_DEPTH do
    local call = call_info(thread, level, "fl")
    if not call then
      is_cut = false
      break
    elseif call.func == r.callback then -- all so far is the sampler itself
      calls = {}
    elseif call.func then -- Lua 5.1 gives none for a tail call
      call.level, calls[#calls + 1] = level, call
    end
  end
  local frames = {}
  if is_cut then
    frames[1] = { fn = function_id(r, "(truncated)"), line = 0 }
  end
  for i = #calls, 1, -1 do
    local call = calls[i]
    local known = r.known[call.func] or remember(r, thread, call_info(thread, call.level, "Snf"))
    local is_host = known.is_c and i == #calls and not is_cut
    if known.id and not is_host then
      frames[#frames + 1] = { fn = known.id, line = call.currentline > 0 and call.currentline or 0 }
    end
  end
  return frames
end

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

---@param r table
---@param frames table[]
---@param leaf string? the name of one more frame
---@param seconds number
local function write_sample(r, frames, leaf, seconds)
  local node = 0
  for i = 1, #frames do
    node = node_id(r, node, frames[i].fn, frames[i].line)
  end
  if leaf then
    node = node_id(r, node, function_id(r, leaf), 0)
  end
  add_record(r, "sample %d %.0f", node, seconds * 1e6)
  flush(r)
end

---An error would be raised in the program, and on LuaJIT would end it.
---@param r table
---@param action function
local function protected(r, action, ...)
  if not r.failure then
    local finished, problem = pcall(action, r, ...)
    if not finished then
      r.failure = tostring(problem)
    end
  end
end

-- LuaJIT's timer

---Ticks are lost and merged under load, so a sample weighs what the clock says.
---@param r table
---@param thread thread
---@param vm_state string
local function sample_on_tick(r, thread, vm_state)
  local elapsed = clock() - r.last_time
  if elapsed > 0 then
    write_sample(r, read_stack(r, thread), LEAF_OF_VM_STATE[vm_state], elapsed)
    r.last_time = clock()
  end
end

---@param r table
local function start_timer(r)
  local profiler = loaded["jit.profile"]
  -- Only in line mode does a compiled loop that makes no calls stop for a sample.
  profiler.start(("li%d"):format(floor(r.interval * 1000 + 0.5)), function(thread, _, vm_state)
    protected(r, sample_on_tick, thread, vm_state)
  end)
  r.stop = profiler.stop
end

-- The count hook of other Luas

---Nothing ran a hook during a long gap, so it goes to what was on the stack both before and after.
---@param r table
---@param gap number
local function sample_on_hook(r, gap)
  local frames = read_stack(r)
  if gap > LONG_GAP then
    write_sample(r, common_frames(r.last_frames or frames, frames), GAP, gap)
  else
    write_sample(r, frames, nil, r.unsampled)
    r.unsampled = 0
  end
  r.last_frames, r.last_time = frames, clock()
end

local function hook()
  local r = recording
  if not r then
    return sethook()
  end
  local now = clock()
  local gap = now - r.last_time
  r.last_time, r.unsampled = now, r.unsampled + (gap > LONG_GAP and 0 or gap)
  if gap > LONG_GAP or r.unsampled >= r.interval then
    protected(r, sample_on_hook, gap)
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
---@param create function coroutine.create or coroutine.wrap
---@return function
local function with_hook(r, create)
  return function(body)
    if recording ~= r or type(body) ~= "function" then
      return create(body)
    end
    return create(function(...)
      r.first_count = (r.first_count + 1237) % HOOK_COUNT
      sethook(first_hook, "", r.first_count + 1)
      return body(...)
    end)
  end
end

---@param r table
local function start_hook(r)
  local exit, thread = os.exit, running()
  local replacements = {
    { coroutine, "create", with_hook(r, coroutine.create) },
    { coroutine, "wrap", with_hook(r, coroutine.wrap) },
    {
      os,
      "exit",
      function(...)
        agent.stop()
        return exit(...)
      end,
    },
  }
  for _, entry in next, replacements do
    local library, name = entry[1], entry[2]
    entry.original, library[name] = library[name], entry[3]
  end
  function r.stop()
    if running() == thread and not has_own_hook() then
      add_record(
        r,
        "caveat another debug hook took the place of the agent's, so samples are missing"
      )
    elseif running() == thread then
      sethook()
    end
    local gap = clock() - r.last_time
    if gap > LONG_GAP then
      protected(r, write_sample, {}, GAP, gap)
    end
    for _, entry in next, replacements do
      if entry[1][entry[2]] == entry[3] then
        entry[1][entry[2]] = entry.original
      end
    end
  end
  r.callback, r.unsampled, r.first_count = hook, 0, 0
  sethook(hook, "", HOOK_COUNT)
end

-- The interface

---An object that stops the recording when the Lua state is closed.
---@param r table
---@return any
local function stop_on_close(r)
  local function finalize()
    if recording == r then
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

---@param condition any
---@param message string
local function check(condition, message)
  if not condition then
    error("profkit agent: " .. message, 3)
  end
end

---Starts sampling, `rate` times in a second of CPU time.
---@param options { output: string, rate?: number }
function agent.start(options)
  check(not recording, "it has already started")
  check(
    type(options) == "table" and type(options.output) == "string",
    'name a file, as in start { output = "app.profile" }'
  )
  for name in next, options do
    check(
      name == "output" or name == "rate",
      "the options are output and rate, not " .. tostring(name)
    )
  end
  local rate, jit = options.rate or 250, loaded.jit
  check(type(rate) == "number" and rate >= 1 and rate <= 1000, "rate must be from 1 to 1000")
  local has_timer = jit ~= nil
  if has_timer then
    check((pcall(require, "jit.profile")), "this LuaJIT has no jit.profile, which came with 2.1")
  else
    check(not gethook() or has_own_hook(), "a debugger or another profiler has set a hook")
  end
  local file, problem = open(options.output, "wb")
  check(file, "cannot write " .. tostring(problem))

  local r = {
    output = options.output,
    file = file,
    interval = has_timer and floor(1000 / rate + 0.5) / 1000 or 1 / rate,
    records = {},
    functions = {},
    function_count = 0,
    children = {},
    node_count = 0,
    chunks = {},
    namesakes = {},
    known = setmetatable({}, { __mode = "k" }),
  }
  local sampler = has_timer and "timer" or "hook"
  add_record(r, "profkit-agent %d", FORMAT_VERSION)
  add_record(r, "runtime %s", jit and jit.version or _VERSION)
  add_record(r, "sampler %s %.0f", sampler, r.interval * 1e6)
  add_record(r, "caveat %s", CAVEATS[sampler])
  flush(r)
  check(not r.failure, "cannot write " .. tostring(r.failure))
  r.finalizer, r.last_time, recording = stop_on_close(r), clock(), r
  if has_timer then
    start_timer(r)
  else
    start_hook(r)
  end
end

---Stops sampling, if it has started. Gives true, or nil and why the file is incomplete.
---@return true?
---@return string?
function agent.stop()
  local r = recording
  if not r then
    return true
  end
  r.stop()
  recording = nil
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

return agent
