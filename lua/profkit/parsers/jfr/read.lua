--- Turns the chunks of a file into a profile: it tells the scanner where each event's cost goes, and
--- with which labels.

local directory = (...):match "^.*%."
local Metrics = require(directory .. "metrics")
local Recording = require(directory .. "recording")
local arguments = require(directory .. "arguments")
local core = require "profkit.core"
local names = require(directory .. "names")
local pk = require "profkit"
local scan = require(directory .. "scanner")
local wall = require(directory .. "wall")
local warn_of_gaps = require(directory .. "gaps")

local LIVE = { name = "live", unit = "bytes", kind = "sampled", level = true }
---The label of each field that names another thread.
local OTHER_THREADS = { previousOwner = "previous_owner", notifier = "waker" }

---@class profkit.jfr.Reader
---@field input profkit.Input
---@field builder profkit.Builder
---@field timeline profkit.core.JfrTimeline
---@field metrics profkit.jfr.Metrics
---@field recording profkit.jfr.Recording from the first chunk on
---@field recorded? integer
---@field record_of fun(method: profkit.JfrText): table
---@field lost table<string, number> by the type that told of it
local Reader = {}
Reader.__index = Reader

---A program's own types; and of the JVM's and async-profiler's, only those that are known to be about the program.
---@param event profkit.JfrType
---@param found profkit.JfrFindings
---@return boolean
local function is_span(event, found)
  local is_own = not (event.kind.name or event.name:find "^jdk%." or event.name:find "^profiler%.")
  return found.has_duration and (event.kind.is_span or is_own)
end

---What one sample counts for: 1, unless its interval is not the one that its metric began with.
---@param metric profkit.Metric
---@return number
function Reader:share_of(metric)
  local interval = metric.period == 1 and self.recording.settings:interval(metric.name) or nil
  metric.interval = metric.interval or interval
  if not interval or interval == metric.interval then
    return 1
  end
  local message =
    "%s: %s has several intervals; its samples are weighed by time, and 1 stands for %s"
  self.builder:warn(
    message:format(self.input.name, metric.name, pk.units.format(metric.interval, "ns"))
  )
  return interval / metric.interval
end

---@param event profkit.JfrType
---@param texts table<string, profkit.JfrText> by role
---@return table<string, string>
local function labels_of(event, texts)
  local labels = { thread = names.thread(texts.thread) }
  if event.roles.detail and event.roles.detail.name == "state" then
    labels.state = texts.detail()
  else
    local class = texts.detail "name"
    labels.class = class and names.class(class)
  end
  if event.roles.other_thread then
    labels[OTHER_THREADS[event.roles.other_thread.name]] = names.thread(texts.other_thread)
  end
  return labels
end

---@param labels table<string, string>
---@return integer?
function Reader:handle(labels)
  return next(labels) and self.builder:labels(labels) --[[@as integer]]
end

---A thread's time in a metric. Only in `wall` does all of it count.
---@param metric integer
---@param meaning profkit.JfrMeaning
---@param is_whole boolean?
---@return integer
function Reader:track(metric, meaning, is_whole)
  local tracks, key = self.recording.tracks, metric .. " " .. meaning.thread_id
  tracks[key] = tracks[key]
    or self.timeline:add_track(
      metric,
      is_whole and self.builder:node(nil, wall.REST) or nil,
      self:handle { thread = meaning.thread_name }
    )
  return tracks[key]
end

---A wait has no `activity` in its own metric, as `check` would then leave all of that out.
---@param meaning profkit.JfrMeaning
---@param part profkit.jfr.WallPart
---@param labels table<string, string>
function Reader:add_to_wall(meaning, part, labels)
  local metric = self.builder:metric(wall.METRIC)
  labels.activity = part.activity
  meaning.use, meaning.second_factor, meaning.track_labels =
    part.use, part.factor, self:handle(labels)
  meaning.track = part.use and self:track(metric, meaning, true)
  if not part.use or part.use == "sample" then
    meaning.second_metric, meaning.labels = metric, meaning.track_labels
  end
end

---@param event profkit.JfrType
---@param texts table<string, profkit.JfrText> by role
---@param thread_id integer
---@return profkit.JfrMeaning
function Reader:meaning(event, texts, thread_id)
  local builder, recording = self.builder, self.recording
  local metric, kind = self.metrics.by_type[event.name], event.kind
  local labels = labels_of(event, texts)
  local handle = self:handle(labels)
  -- stylua: ignore
  local meaning = { ---@type profkit.JfrMeaning
    labels = handle, track_labels = handle, share = 1, second_factor = 1,
    thread_id = thread_id, thread_name = labels.thread, is_virtual = texts.thread "virtual" ~= nil,
  }
  if not metric or not event.roles.stack then
    meaning.use = kind.block == "free" and "free" or nil
    return meaning
  elseif
    event.name == "jdk.ExecutionSample" and recording.settings:is_wall_sample(labels.state)
  then
    metric = { name = "profiler.WallClockSample", unit = "count", kind = "sampled", period = 1 }
  end
  meaning.metric = builder:metric(metric)
  meaning.share = self:share_of(builder.metrics[meaning.metric])
  local part = wall.part(metric, labels.state, recording)
  if part then
    self:add_to_wall(meaning, part, labels)
  elseif kind.is_timed and not kind.wall and metric.unit == "ns" and thread_id ~= 0 then
    meaning.use, meaning.track = "nested", self:track(meaning.metric, meaning)
  elseif kind.block and metric.unit == "bytes" and recording.has_frees and event.roles.address then
    meaning.use, meaning.second_metric = "block", builder:metric(LIVE)
  elseif kind.sum and metric.unit == "bytes" then
    meaning.second_metric = builder:metric { name = kind.sum, unit = "bytes", kind = "sampled" }
  end
  return meaning
end

function Reader:end_recording()
  if self.recording then
    self.timeline:end_recording()
    self.recording:charge_held(self.builder, self.metrics)
  end
end

---Tells the scanner which types of event have a cost, and which are spans.
---@param chunk profkit.JfrChunk
function Reader:choose_costs(chunk)
  for event, found in chunk:findings() do
    if event.roles.stack then
      local is_measured, role = self.metrics:measure(event, found)
      if is_measured then
        chunk.scanner:measure(event.row, role, role and event.roles[role].nanoseconds or 1)
      end
    end
    if is_span(event, found) then
      local name = self.builder:fn { name = event.name }
      chunk.scanner:keep_spans(event.row, name, arguments.fields_before(event))
    end
  end
end

---@param chunk profkit.JfrChunk
function Reader:read_chunk(chunk)
  if not (self.recording and self.recording:is_continued_by(chunk)) then
    self:end_recording()
    self.recording = Recording.new(chunk.start)
  end
  local recording, metrics = self.recording, self.metrics
  recording:add(chunk)
  self.recorded = self.recorded or chunk.start > 0 and chunk.start // 1000000000 or nil
  local max_depth = recording.settings:max_depth()
  chunk.scanner:limit_depth(max_depth or 0)
  self:choose_costs(chunk)
  chunk:write_samples {
    method = function(method)
      local record = self.record_of(method)
      return self.builder:fn(record), max_depth ~= nil and names.is_entry(record.name)
    end,
    meaning = function(...)
      return self:meaning(...)
    end,
    held = function(event, held)
      recording:hold(event.name, held)
      metrics:add_to_sum(metrics.by_type[event.name].name, -1, 0) -- it counts if it is charged
      self.input:check_memory()
    end,
  }
  self.timeline:end_chunk()
  for event, found in chunk:findings() do
    metrics:count(event, found)
    recording.written[event.name] = (recording.written[event.name] or 0.0) + found.weight
    if event.kind.lost then
      self.lost[event.name] = (self.lost[event.name] or 0) + found.weight
    end
  end
end

---@param input profkit.Input
---@return profkit.Profile?
---@return string?
return function(input)
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  local timeline <close> = core.jfr_timeline(input.stream, builder.store)
  local metrics = Metrics.new()
  -- stylua: ignore
  local reader = setmetatable({
    input = input, builder = builder, timeline = timeline, metrics = metrics, record_of = names.methods(), lost = {},
  }, Reader)
  local is_whole = scan(input, builder, timeline, function(chunk)
    reader:read_chunk(chunk)
  end)
  reader:end_recording()
  if #builder.metrics == 0 and is_whole then
    return nil, "the recording has no event with a stack; record for longer, with settings=profile"
  elseif #builder.metrics == 0 then
    input:fail "the file is cut off before its first stacks; stop the recording, or use jcmd PID JFR.dump"
  elseif not is_whole and not input:is_cut() then
    builder:cut(input:locate "the file is cut off; only the events up to its last flush were read")
  end
  metrics:set_periods(builder.metrics)
  warn_of_gaps(input, builder, metrics:ranked(metrics.tallies), reader.lost)
  return builder:finish {
    metric = metrics:ranked(builder.metrics)[1].name,
    recorded = reader.recorded,
  }
end
