--- What the program tells the agent: labels, spans, and where the host hands over to Lua.
--- All of it may be called while nothing is recorded.

local parts = ...

local check, file = parts.check, parts.file
local getinfo, running = debug.getinfo, coroutine.running
local next, setmetatable, tostring, type = next, setmetatable, tostring, type

local WEAK_KEYS = { __mode = "k" }
local MAIN = {} -- stands for the main thread, for which Lua 5.1's coroutine.running gives nil

local marks = {
  ---The wrappers that are on top of the stack only just after the host has run.
  doors = setmetatable({}, WEAK_KEYS),
  has_entries = false,
  has_yielded = false, -- since the last sample
}

---By coroutine: its `labels`, a table that is replaced and never changed; its open `spans`, as a
---set; and the `entries` among those, outermost first.
local states = setmetatable({}, WEAK_KEYS)

---@return table
local function current_state()
  local thread, r = running() or MAIN, parts.recording
  if thread == MAIN and r and r.find_main_thread then
    r.find_main_thread(r)
  end
  local state = states[thread]
  if not state then
    state = { spans = setmetatable({}, WEAK_KEYS), entries = {} }
    states[thread] = state
  end
  return state
end

---@param thread thread? nil for the main one
---@return table<string, string>?
function marks.labels_of(thread)
  local state = states[thread or MAIN]
  return state and state.labels
end

---@param labels table<string, string>?
---@param changes table<string, any>
---@return table<string, string>
local function changed(labels, changes)
  local result = {}
  for key, value in next, labels or result do
    result[key] = value
  end
  for key, value in next, changes do
    result[key] = value and tostring(value) or nil
  end
  return result
end

---@param labels any
---@return boolean
local function are_labels(labels)
  if type(labels) ~= "table" then
    return false
  end
  for key in next, labels do
    if type(key) ~= "string" then
      return false
    end
  end
  return true
end

---Tags what the running coroutine costs from now on. `false` removes a label.
---@param labels table<string, string|number|false>
function marks.label(labels)
  check(are_labels(labels), 'label takes a table, as in label { route = "/cart" }')
  local state = current_state()
  state.labels = changed(state.labels, labels)
end

---@param r table
---@param span table
local function write_span(r, span)
  local duration, name = r.microseconds() - span.start, span.name
  local fn = type(name) == "function" and parts.names.id_of(r, name)
    or file.function_id(r, type(name) == "string" and name or "(entry)")
  local labels = span.labels and changed(span.state.labels, span.labels) or span.state.labels
  local node, set = file.node_id(r, 0, fn, 0), file.labels_id(r, labels)
  file.add_record(r, "span %d %.0f %d %.0f", node, duration > 0 and duration or 0, set, span.start)
  file.flush(r)
end

local Span = {}
Span.__index = Span

---Ends a span, and takes its labels off. A second call does nothing.
function Span:close()
  local state, r = self.state, parts.recording
  if state.spans[self] then
    state.spans[self] = nil
    if r and r == self.recording then
      file.protected(r, write_span, self)
    end
    if self.labels then
      local earlier = {}
      for key in next, self.labels do
        earlier[key] = self.outer and self.outer[key] or false
      end
      state.labels = changed(state.labels, earlier)
    end
  end
end
Span.__close = Span.close

---@param state table
---@param name string|function
---@return table
local function open_span(state, name)
  local r = parts.recording
  local span = { state = state, name = name, outer = state.labels, recording = r }
  state.spans[span], span.start = true, r and r.microseconds()
  return setmetatable(span, Span)
end

---Starts to time one call or request. The labels also tag its cost.
---@param name string
---@param labels table<string, string|number>?
---@return { close: fun(span: table) }
function marks.span(name, labels)
  check(
    type(name) == "string" and are_labels(labels or {}),
    'span takes a name and labels, as in span("request", { route = "/cart" })'
  )
  local state = current_state()
  local span = open_span(state, name)
  if labels then
    span.labels, state.labels = changed(nil, labels), changed(state.labels, labels)
  end
  return span
end

---Tells the sampler that control passes to or from the host.
---@param event "leave_for_host"|"return_from_host"
local function announce(event)
  local r = parts.recording
  if r and r[event] then
    file.protected(r, r[event])
  end
end

---Ends the spans of a coroutine that the host is about to abandon.
function marks.close_all()
  for span in next, current_state().spans do
    span:close()
  end
  marks.has_yielded = true
  announce "leave_for_host"
end

---Forgets the entries past a depth, with the labels that were set in them.
---@param state table
---@param depth integer
local function unwind(state, depth)
  for i = #state.entries, depth + 1, -1 do
    local span = state.entries[i]
    state.labels, state.spans[span], state.entries[i] = span.outer, nil, nil
  end
end

---@param span table
---@param depth integer how many entries are around it
local function leave(span, depth, ...)
  span:close()
  unwind(span.state, depth)
  if depth == 0 then
    announce "leave_for_host"
  end
  return ...
end

---No error is caught here, which would lose its traceback. So an entry that seems to be open may
---have been ended by one, and the stack tells.
---@param handler function
local function enter(handler, ...)
  local state, depth = current_state(), 0
  if state.entries[1] then
    local level, call = 2, getinfo(2, "f")
    while call do
      depth, level = depth + (call.func == enter and 1 or 0), level + 1
      call = getinfo(level, "f")
    end
    unwind(state, depth)
  end
  if depth == 0 then
    announce "return_from_host"
  end
  local span = open_span(state, handler)
  state.entries[depth + 1] = span
  return leave(span, depth, handler(...))
end

---Wraps a function that the host calls. Each call is a span, and labels set in it end with it.
---@generic F: function
---@param handler F
---@return F
function marks.entry(handler)
  check(type(handler) == "function", "entry takes a function, as in handler = entry(handler)")
  local function door(...)
    return enter(handler, ...)
  end
  marks.doors[door], marks.has_entries = true, true
  return door
end

local function resumed(is_in_entry, ...)
  if is_in_entry then
    announce "return_from_host"
  end
  return ...
end

---Wraps a function that yields to the host, so that what the host does meanwhile is its own.
---@generic F: function
---@param yield F
---@return F
function marks.yielding(yield)
  check(type(yield) == "function", "yielding takes a function, as in sleep = yielding(sleep)")
  local function door(...)
    local state = states[running() or MAIN]
    local is_in_entry = state and state.entries[1]
    if is_in_entry then
      announce "leave_for_host"
    end
    marks.has_yielded = true
    return resumed(is_in_entry, yield(...))
  end
  marks.doors[door] = true
  return door
end

return marks
