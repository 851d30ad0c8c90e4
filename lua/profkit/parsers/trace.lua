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

---A process's or a thread's id as text. It may be a number or a string.
---@param id any
---@return string?
local function id_text(id)
  return math.type(id) and pk.units.exact(math.tointeger(id) or id)
    or (type(id) == "string" and id or nil)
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
    labels[track] = {
      process = names.process_name[thread_key(ids.pid)] or ids.pid,
      -- uftrace names a thread with its id as the pid, and no tid.
      thread = names.thread_name[thread_key(ids.pid, ids.tid)] or names.thread_name[thread_key(
        ids.tid
      )] or ids.tid,
    }
  end
  return labels
end

function trace.parse(input)
  local builder <close> = pk.builder { metrics = { { name = "time", unit = "ns" } } }
  local json <close> = input:scan_json(builder)
  local spans <close> = input:scan_spans(builder)
  local tracks, threads, names = {}, {}, { process_name = {}, thread_name = {} }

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
    end
    return phase == "M" and names[event.name] and { phase = phase }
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
  return builder:finish()
end

return trace
