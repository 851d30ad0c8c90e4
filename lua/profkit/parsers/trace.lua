--- Chrome's trace events: an array of them, bare or as `traceEvents`. Only those that are spans of
--- a thread's time count: X, which is whole, and B and E, which begin and end one.

local pk = require "profkit"

---@type profkit.Parser
local trace = { about = "Chrome trace events, as from clang -ftime-trace, CMake or uftrace" }

function trace.detect(head)
  local paths = pk.json.paths(head)
  return paths.traceEvents == true
    or (paths["[].ph"] and (paths["[].ts"] or paths["[].pid"]))
    -- What comes before the events may fill the head.
    or paths.displayTimeUnit
    or paths["metadata.source"] == '"DevTools"'
end

---The events that are left out, by phase. Those of the first kinds hold costs, and so get a warning.
-- stylua: ignore
local LEFT_OUT = {
  { noun = "async event", phases = "beSTpF", has_cost = true },
  { noun = "sample event", phases = "P", has_cost = true },
  { noun = "memory dump", phases = "vV", has_cost = true },
  { noun = "instant event", phases = "iInR" },
  { noun = "counter event", phases = "C" },
  { noun = "flow event", phases = "stf" },
  { noun = "object event", phases = "NOD" },
  { noun = "clock or context event", phases = "c()=" },
  { noun = "unknown event", has_cost = true },
}
---The members beside `traceEvents` that hold costs.
local LEFT_OUT_MEMBERS = { samples = true, systemTraceEvents = true }

---@param event table
---@return table # an entry of LEFT_OUT
local function kind_left_out(event)
  -- Old versions of Chrome put a whole profile in an instant event.
  local phase = event.name == "CpuProfile" and "P" or event.ph
  for _, kind in ipairs(LEFT_OUT) do
    if type(phase) == "string" and #phase == 1 and (kind.phases or ""):find(phase, 1, true) then
      return kind
    end
  end
  return LEFT_OUT[#LEFT_OUT]
end

---Lists what was left out, if some of it held costs.
---@param counts table<table, integer> by entry of LEFT_OUT
---@param members string[]
---@return string?
local function list_left_out(counts, members)
  local parts, has_cost = {}, #members > 0
  for _, kind in ipairs(LEFT_OUT) do
    if counts[kind] then
      parts[#parts + 1] = pk.text.plural(counts[kind], kind.noun)
      has_cost = has_cost or kind.has_cost
    end
  end
  table.move(members, 1, #members, #parts + 1, parts)
  return has_cost and table.concat(parts, ", ") or nil
end

---A process's or a thread's id as text. It may be a number or a string.
---@param id any
---@return string?
local function id_text(id)
  if math.type(id) then
    return pk.units.exact(math.tointeger(id) or id)
  end
  return type(id) == "string" and id or nil
end

---@param pid string?
---@param tid string?
---@return string
local function thread_key(pid, tid)
  return ("s4s4"):pack(pid or "", tid or "")
end

---@param threads { pid: string?, tid: string? }[] by track
---@param names { process_name: table<string, string>, thread_name: table<string, string> }
---@return table<string, string>[]
local function labels_of(threads, names)
  local labels = {}
  for track, ids in ipairs(threads) do
    local thread = names.thread_name[thread_key(ids.pid, ids.tid)]
      or names.thread_name[thread_key(ids.tid)] -- uftrace gives a thread's id as the pid
    local process = names.process_name[thread_key(ids.pid)]
    labels[track] = { process = process or ids.pid, thread = thread or ids.tid }
  end
  return labels
end

---Whether the next value is an array or a string that is not empty, however large.
---@param input profkit.Input
---@param json profkit.JsonScanner
---@return boolean
local function has_content(input, json)
  if json:kind() == "array" then
    return json:elements()() ~= nil
  end
  return json:kind() == "string" and input:peek(2) ~= '""'
end

function trace.parse(input)
  local builder <close> = pk.builder { metrics = { { name = "time", unit = "ns" } } }
  local json <close> = input:scan_json(builder)
  local spans <close> = input:scan_spans(builder)
  local tracks, threads, names = {}, {}, { process_name = {}, thread_name = {} }
  local left_out, left_out_members = {}, {}

  local function track_of(event)
    local pid = id_text(event.pid)
    local tid = id_text(event.tid) or pid
    local key = thread_key(pid, tid)
    if not tracks[key] then
      tracks[key] = spans:track()
      threads[tracks[key]] = { pid = pid, tid = tid }
    end
    return tracks[key]
  end

  local function read_event(event)
    if type(event) ~= "table" or event[1] then
      json:reject "an event"
    end
    local phase = event.ph
    if phase == "X" or phase == "B" or phase == "E" then
      local name = id_text(event.name) or ""
      local fn
      if name ~= "" or phase ~= "E" then
        fn = builder:fn { name = name ~= "" and name or "(unnamed)" }
      end
      return { phase = phase, track = track_of(event), fn = fn }
    elseif phase == "M" then
      return names[event.name] and { phase = phase }
    end
    return next(event) and { left_out = kind_left_out(event) } -- some writers end with {}
  end

  local function read_name(event)
    local tid = event.name == "thread_name" and id_text(event.tid) or nil
    local name = type(event.args) == "table" and id_text(event.args.name) or ""
    names[event.name][thread_key(id_text(event.pid), tid)] = name ~= "" and name or nil
  end

  local function read_events(is_bare)
    local events = json:records {
      numbers = { "ts", "dur" },
      places = 3,
      keep = { "ph", "name", "pid", "tid" },
      read = read_event,
      unclosed = is_bare,
    }
    for event, time, duration in events do
      local phase = event and event.phase
      if phase == "M" then
        read_name(json:record())
      elseif phase and (not time or (phase == "X" and duration == false)) then
        json:reject 'an event whose "ts" and "dur" are microseconds'
      elseif phase == "X" then
        -- Perfetto gives a span that never ended a duration of -1; Chrome gives it none.
        spans:add(event.track, event.fn, time, duration and duration >= 0 and duration or nil)
      elseif phase == "B" then
        spans:enter(event.track, event.fn, time)
      elseif phase == "E" then
        spans:leave(event.track, time, event.fn)
      elseif event then
        left_out[event.left_out] = (left_out[event.left_out] or 0) + 1
      end
    end
  end

  local has_events = json:kind() == "array"
  if has_events then
    read_events(true)
  else
    for key in json:members() do
      if key == "traceEvents" then
        has_events = true
        read_events(false)
      elseif LEFT_OUT_MEMBERS[key] and has_content(input, json) then
        left_out_members[#left_out_members + 1] = ('the member "%s"'):format(key)
      end
    end
  end
  json:finish()
  if not has_events then
    json:miss '"traceEvents"'
  elseif #threads == 0 then
    builder:warn(input.name .. ": no event is a span of time (X, B or E), so the profile is empty")
  end
  spans:finish(labels_of(threads, names))
  local list = list_left_out(left_out, left_out_members)
  if list then
    builder:warn(
      ("%s: only spans (X, B and E events) are read; left out: %s"):format(input.name, list)
    )
  end
  return builder:finish()
end

return trace
