--- Reads a trace. Spans go to the scanner as they come; samples wait for the end of the file, as
--- their stacks and the names of their threads may come last.

local directory = (...):match "^.*%."
local Chunks = require(directory .. "chunks")
local add_samples = require(directory .. "samples")
local hermes = require(directory .. "hermes")
local left_out = require(directory .. "left_out")
local values = require(directory .. "values")

local text = values.text

---@param pid string?
---@param tid string?
---@return string
local function thread_key(pid, tid)
  return ("s4s4"):pack(pid or "", tid or "")
end

---Whether a span named `Total ...` is one of clang's, which add up the other spans of a name.
---@param event table
---@return boolean
local function is_summary(event)
  return values.member(event.args, "count") ~= nil and values.member(event.args, "avg ms") ~= nil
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

---@param input profkit.Input
---@return profkit.Profile? profile
---@return string? message
return function(input)
  local builder <close> = input:builder { metrics = { { name = "time", unit = "ns" } } }
  local json <close> = input:scan_json(builder)
  local spans <close> = input:scan_spans(builder)
  local tracks, threads, names = {}, {}, { process_name = {}, thread_name = {} }
  local chunks, unread, unread_members = Chunks.new(builder), {}, {}

  local function track_of(event)
    local pid = text(event.pid)
    local tid = text(event.tid) or pid
    local key = thread_key(pid, tid)
    if not tracks[key] then
      tracks[key] = spans:track()
      threads[tracks[key]] = { pid = pid, tid = tid }
    end
    return tracks[key]
  end

  local function labels_of(ids)
    local thread = names.thread_name[thread_key(ids.pid, ids.tid)]
      or names.thread_name[thread_key(ids.tid)] -- uftrace gives a thread's id as the pid
    local process = names.process_name[thread_key(ids.pid)]
    return { process = process or ids.pid, thread = thread or ids.tid }
  end

  local function read_span(event)
    local name = text(event.name) or ""
    local fn
    if name ~= "" or event.ph ~= "E" then
      fn = builder:fn { name = name ~= "" and name or "(unnamed)" }
    end
    return { phase = event.ph, track = track_of(event), fn = fn }
  end

  local function read_event(event)
    if type(event) ~= "table" or event[1] then
      json:reject "an event"
    end
    local phase = event.ph
    if phase == "X" and (text(event.name) or ""):find "^Total " then
      return { may_be_summary = true }
    elseif phase == "X" or phase == "B" or phase == "E" then
      return read_span(event)
    elseif phase == "M" then
      return names[event.name] and { phase = phase }
    elseif Chunks.NAMES[event.name] and (phase == "P" or event.name == "CpuProfile") then
      return { phase = "P" }
    end
    return next(event) and { left_out = left_out.kind(phase) } -- some writers end with {}
  end

  local function read_name(event)
    local tid = event.name == "thread_name" and text(event.tid) or nil
    local name = text(values.member(event.args, "name"))
    names[event.name][thread_key(text(event.pid), tid)] = name ~= "" and name or nil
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
      if event and event.may_be_summary then
        local whole = json:record()
        event = not is_summary(whole) and read_span(whole)
      end
      local phase = event and event.phase
      if phase == "M" then
        read_name(json:record())
      elseif phase == "P" then
        chunks:add(json:record())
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
        unread[event.left_out] = (unread[event.left_out] or 0) + 1
      end
    end
  end

  local has_events = json:kind() == "array"
  local hermes_runs, unread_samples, stack_frames = {}, 0, nil
  if has_events then
    read_events(true)
  else
    for key in json:members() do
      if key == "traceEvents" then
        has_events = true
        read_events(false)
      elseif key == "samples" and json:kind() == "array" then
        hermes_runs, unread_samples = hermes.read_samples(json)
      elseif key == "stackFrames" and json:kind() == "object" then
        stack_frames = hermes.read_frames(json, input, builder)
      elseif key == "systemTraceEvents" and has_content(input, json) then
        table.insert(unread_members, key)
      end
    end
  end
  json:finish()
  if not has_events then
    json:miss '"traceEvents"'
  end

  local runs, unread_chunks = chunks:runs()
  for _, run in ipairs(stack_frames and hermes_runs or {}) do
    runs[#runs + 1], run.nodes = run, stack_frames
  end
  if #hermes_runs > 0 and stack_frames then
    unread_chunks = unread_chunks + unread_samples
  elseif #hermes_runs > 0 or unread_samples > 0 then
    table.insert(unread_members, "samples")
  end
  unread[left_out.kind "P"] = (unread[left_out.kind "P"] or 0) + unread_chunks

  if #runs > 0 then
    add_samples(runs, labels_of, input, builder)
  elseif #threads == 0 then
    builder:warn(input.name .. ": no event is a span of time (X, B or E), so the profile is empty")
  end
  local labels = {}
  for track, ids in ipairs(threads) do
    labels[track] = labels_of(ids)
  end
  spans:finish(labels)
  local list = left_out.list(unread, unread_members)
  if list then
    local message =
      "%s: only spans (X, B and E events) and JavaScript samples are read; left out: %s"
    builder:warn(message:format(input.name, list))
  end
  return builder:finish { metric = #runs > 0 and "cpu" or nil }
end
