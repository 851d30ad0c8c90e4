--- Reads a trace. Spans go to the scanner as they come; samples wait for the end of the file, as
--- their stacks and the names of their threads may come last.

local directory = (...):match "^.*%."
local async = require(directory .. "async")
local chunks = require(directory .. "chunks")
local Hermes = require(directory .. "hermes")
local left_out = require(directory .. "left_out")
local add_samples = require(directory .. "samples")
local values = require(directory .. "values")

local text, thread_key = values.text, values.key

local EDGES = { B = 1, E = -1 }

---One field of each event's meaning.
---@param events profkit.Column
---@param key string
---@return profkit.Column
local function field(events, key)
  return events:map(function(event)
    return event[key]
  end)
end

---Perfetto gives a span that never ended a duration of -1; Chrome gives it none.
---@param durations profkit.Column
---@return profkit.Column
local function known(durations)
  return (durations:min() or 0) >= 0 and durations
    or durations:map(function(duration)
      return duration >= 0 and duration
    end)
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
  local hermes, all_chunks, unread, unread_members = Hermes.new(json, builder), {}, {}, {}

  local groups_of, keys_of = async.matcher()
  local has_async = false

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

  ---@param name string?
  ---@param is_end boolean such an event needs no name
  local function function_of(name, is_end)
    name = name ~= "" and name or nil
    return (name or not is_end) and builder:fn { name = name or "(unnamed)" } or nil
  end

  local function read_span(event)
    local fn = function_of(text(event.name), event.ph == "E")
    return { track = track_of(event), fn = fn, edge = EDGES[event.ph] }
  end

  ---Where spans are not kept, only its time counts.
  local function read_async(event, name)
    local meaning = { track = track_of(event), edge = async.EDGES[event.ph], group = 0 }
    if builder.keeps_spans then
      meaning.fn = function_of(name, meaning.edge == -1)
      meaning.group, meaning.own_group = groups_of(event)
    end
    has_async = true
    return meaning
  end

  local function read_step()
    local event = json:record()
    local name, step = text(event.name) or "", text(values.member(event.args, "step"))
    return read_async(event, ("%s:%s"):format(name, step or "step"))
  end

  local function read_unless_summary()
    local event = json:record()
    return not is_summary(event) and read_span(event)
  end

  local function read_name()
    local event = json:record()
    local tid = event.name == "thread_name" and text(event.tid) or nil
    local name = text(values.member(event.args, "name"))
    names[event.name][thread_key(text(event.pid), tid)] = name ~= "" and name or nil
  end

  local function read_chunk()
    table.insert(all_chunks, chunks.read(json, builder))
  end

  ---What all events with these kept fields mean; or a function, where each needs a look of its own.
  local function read_event(event)
    if type(event) ~= "table" or event[1] then
      json:reject "an event"
    end
    local phase = event.ph
    if phase == "X" and (text(event.name) or ""):find "^Total " then
      return read_unless_summary
    elseif phase == "X" or EDGES[phase] then
      return read_span(event)
    elseif (phase == "T" or phase == "p") and builder.keeps_spans then
      return read_step
    elseif async.EDGES[phase] then
      return read_async(event, text(event.name))
    elseif phase == "M" then
      return names[event.name] and read_name
    elseif chunks.NAMES[event.name] and (phase == "P" or event.name == "CpuProfile") then
      return read_chunk
    end
    return next(event) and { left_out = left_out.kind(phase) } -- some writers end with {}
  end

  local function refuse_span(_, key, event)
    if event and event.track and (key == "ts" or not event.edge) then
      json:reject 'an event whose "ts" and "dur" are microseconds'
    end
  end

  local function read_events(is_bare)
    local blocks = json:blocks {
      numbers = { "ts", "dur" },
      places = 3,
      required = { "ts" },
      repair = refuse_span,
      keep = builder.keeps_spans and { "ph", "name", "pid", "tid", "cat", "scope" }
        or { "ph", "name", "pid", "tid" },
      texts = builder.keeps_spans and { "args", table.unpack(async.IDS) } or nil,
      read = read_event,
      unclosed = is_bare,
    }
    for events, times, durations, arguments, ids, global_ids, own_ids in blocks do
      local keys = has_async and field(events, "group") or nil
      if keys and builder.keeps_spans then
        keys = keys_of(keys, field(events, "own_group"), ids, global_ids, own_ids)
      end
      spans:add(
        field(events, "track"),
        field(events, "fn"),
        times,
        known(durations),
        field(events, "edge"),
        arguments,
        keys
      )
      local kinds, counts = field(events, "left_out"):group()
      for i, kind in pairs(kinds) do
        unread[kind] = (unread[kind] or 0) + counts[i]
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
      elseif key == "samples" and json:kind() == "array" then
        hermes:read_samples()
      elseif key == "stackFrames" and json:kind() == "object" then
        hermes:read_frames()
      elseif key == "systemTraceEvents" and has_content(input, json) then
        table.insert(unread_members, key)
      end
    end
  end
  json:finish()
  if not has_events then
    json:miss '"traceEvents"'
  end

  local runs, unread_chunks = chunks.runs(all_chunks, json, builder)
  local hermes_runs, unread_samples = hermes:runs()
  table.move(hermes_runs, 1, #hermes_runs, #runs + 1, runs)
  if #hermes_runs > 0 then
    unread_chunks = unread_chunks + unread_samples
  elseif unread_samples > 0 then
    table.insert(unread_members, "samples")
  end
  unread[left_out.kind "P"] = (unread[left_out.kind "P"] or 0) + unread_chunks

  if #runs > 0 then
    add_samples(runs, labels_of, input, builder)
  elseif #threads == 0 then
    builder:warn(input.name .. ": no event is a span of time (X, B or E), so the profile is empty")
  end
  if has_async and not builder.keeps_spans then
    local message = "%s: async events add no cost, and are not shown; latency and slowest show them"
    builder:warn(message:format(input.name))
  end
  local labels = {}
  for track, ids in ipairs(threads) do
    labels[track] = labels_of(ids)
  end
  spans:finish(labels)
  local list = left_out.list(unread, unread_members)
  if list then
    local message = "%s: only spans, async events and JavaScript samples are read; left out: %s"
    builder:warn(message:format(input.name, list))
  end
  return builder:finish { metric = #runs > 0 and "cpu" or nil }
end
