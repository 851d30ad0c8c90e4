--- Why LuaJIT did not compile something: the traces that it gave up or had to stitch, and the loops
--- that it does not try. Events are queued, and are written with the next sample.

local parts = ...

local file = parts.file
local floor, max, min = math.floor, math.max, math.min
local loaded, pcall, type = package.loaded, pcall, type

---The usual reasons by number, for a host that has no jit.vmdef.
local REASONS = {
  [2] = "trace too long",
  [5] = "blacklisted",
  [7] = "NYI: bytecode %s",
  [8] = "leaving loop in root trace",
  [9] = "inner loop in root trace",
  [10] = "loop unroll limit reached",
  [12] = "JIT compilation disabled for function",
  [13] = "call unroll limit reached",
  [15] = "NYI: unsupported variant of FastFunc %s",
  [16] = "NYI: return to lower frame",
}
local NYI_BYTECODE = 7
local JUMP_MODE, JUMP_BIAS = 13, 0x8000

---What LuaJIT turns a loop or a function's first instruction into, once it will not try again.
local IS_GIVEN_UP = { IFORL = true, IITERL = true, ILOOP = true, IFUNCF = true, IFUNCV = true }

local util, vmdef ---@type table, table

---@param op integer
---@return string?
local function bytecode_name(op)
  return vmdef.bcnames and vmdef.bcnames:sub(op * 6 + 1, op * 6 + 6):match "%S+"
end

---A place, as `luajit -jv` writes it.
---@param fn function
---@param pc integer?
---@return string
local function place(fn, pc)
  local info = util.funcinfo(fn, pc)
  return info.loc or vmdef.ffnames and vmdef.ffnames[info.ffid] or "a C function"
end

---@param code any
---@param detail any
---@return string
local function reason_for(code, detail)
  local text = (vmdef.traceerr or REASONS)[code]
  if not text then
    return type(code) == "number" and ("trace error %d"):format(code) or "an error"
  end
  local name = code == NYI_BYTECODE and bytecode_name(detail)
  if name then -- later versions give the name, where earlier ones give only the number
    return text:find "%%s" and text:format(name) or ("%s (%s)"):format(text:format(detail), name)
  end
  return text:format(type(detail) == "function" and place(detail) or detail)
end

---Where a trace starts, and the bytecodes `from` and `to` of its loop; without those, it stands for
---the whole function. A side trace stands for its parent's loop, or outside that for its own line.
---@param fn function
---@param pc integer
---@param parent table? the start of the trace that this one branches from
---@return table
local function start_at(fn, pc, parent)
  if parent then
    if parent.fn == fn and not parent.from then
      return { fn = fn, pc = pc }
    end
    local is_inside = parent.fn == fn and parent.from <= pc and pc <= parent.to
    local loop = is_inside and parent or { from = pc, to = pc }
    return { fn = fn, pc = pc, from = loop.from, to = loop.to }
  end
  local instruction, mode = util.funcbc(fn, pc)
  if instruction and bytecode_name(instruction % 256) == "ITERN" then
    return start_at(fn, pc + 1) -- the jump of a loop over pairs
  elseif not instruction or floor(mode / 128) % 16 ~= JUMP_MODE then
    return { fn = fn, pc = pc }
  end
  local target = pc + 1 + floor(instruction / 65536) % 65536 - JUMP_BIAS
  return { fn = fn, pc = pc, from = min(pc, target), to = max(pc, target - 1) }
end

---@param r table
---@param event { kind: string, start: table, reason: string?, ending: function? }
local function write_event(r, event)
  local start = event.start
  local info = util.funcinfo(start.fn, start.pc)
  local id = info.bytecodes and parts.names.id_of(r, start.fn)
  if not id then
    return
  end
  local line = max(info.currentline, 0)
  if event.kind == "trace" then
    if r.aborted[id .. ":" .. line] then
      r.aborted[id .. ":" .. line] = nil
      file.add_record(r, "trace %d %d", id, line)
    end
    return
  end
  local first, last = info.linedefined, max(info.lastlinedefined, line)
  if start.from then
    first, last = line, line
    for pc = start.from, start.to do
      local other = max(util.funcinfo(start.fn, pc).currentline, 0)
      first, last = min(first, other), max(last, other)
    end
  end
  local ending = event.ending and util.funcinfo(event.ending).bytecodes and event.ending
  local ending_id = ending and parts.names.id_of(r, ending) or id
  local text = ("%s %d %d %d %d %d "):format(event.kind, id, line, first, last, ending_id)
    .. file.quote(event.reason)
  if event.kind == "abort" then
    r.aborted[id .. ":" .. line] = true
  elseif r.aborted[text] then
    return
  else
    r.aborted[text] = true
  end
  file.add_record(r, "%s", text)
end

---No event tells of jit.off, or of what was blacklisted before the start, but the bytecode does.
---@param r table
---@param fn function
local function find_untried(r, fn)
  if not loaded.jit.status() then
    return write_event(
      r,
      { kind = "untried", start = { fn = fn, pc = 0 }, reason = "the JIT is off" }
    )
  end
  for pc = 0, (util.funcinfo(fn).bytecodes or 0) - 1 do
    if IS_GIVEN_UP[bytecode_name(util.funcbc(fn, pc) % 256) or ""] then
      local reason = "blacklisted before the recording, or jit.off"
      write_event(r, { kind = "untried", start = start_at(fn, pc), reason = reason })
    end
  end
end

local aborts = {}

---@param r table
---@param interpreted function|false|nil one that a sample has just found in the interpreter
function aborts.write(r, interpreted)
  local events = r.events
  r.events = {}
  for i = 1, #events do
    write_event(r, events[i])
  end
  local id = interpreted and r.known[interpreted].id
  if interpreted and id then
    -- Looks again after 2, 4, 8... samples, as a later loop of the function may only now have run.
    local seen = r.interpreted[id] or { count = 0, next = 1 }
    r.interpreted[id], seen.count = seen, seen.count + 1
    if seen.count == seen.next then
      seen.next = seen.next * 2
      find_untried(r, interpreted)
    end
  end
end

---@param r table
function aborts.start(r)
  local attach, starts, current = loaded.jit.attach, {}, nil
  util, vmdef = loaded["jit.util"], pcall(require, "jit.vmdef") and loaded["jit.vmdef"] or {}
  r.events, r.aborted, r.interpreted = {}, {}, {}

  local function note(what, trace, fn, pc, code, detail)
    local event
    if what == "start" then
      current = start_at(fn, pc, code and (starts[code] or {}))
    elseif what == "flush" then
      starts = {}
    elseif what == "abort" and current then
      local reason, at = reason_for(code, detail), place(fn, pc)
      reason = at == place(current.fn, current.pc) and reason or reason .. " at " .. at
      event = { kind = "abort", reason = reason, ending = fn }
    elseif what == "stop" and current then
      local link = util.traceinfo(trace).linktype
      starts[trace] = current
      event = link == "stitch" and { kind = "stitch", reason = "stitch " .. place(fn) }
        or link ~= "interpreter" and { kind = "trace" }
    end
    if event then
      event.start, r.events[#r.events + 1] = current, event
    end
  end
  local function on_trace(...)
    local finished, problem = pcall(note, ...)
    r.failure = r.failure or not finished and problem or nil
  end

  if attach then -- it is missing from a build with no compiler
    attach(on_trace, "trace")
    r.cleanups[#r.cleanups + 1] = function()
      attach(on_trace)
      file.protected(r, aborts.write)
    end
  end
end

return aborts
