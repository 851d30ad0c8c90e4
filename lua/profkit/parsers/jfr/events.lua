--- What each type of event costs, and what it is labelled with.

local directory = (...):match "^.*%."
local KINDS = require(directory .. "kinds")
local Settings = require(directory .. "settings")
local core = require "profkit.core"
local gaps = require(directory .. "gaps")
local held = require(directory .. "held")
local limits = require "profkit.base.limits"
local names = require(directory .. "names")
local pk = require "profkit"
local scan = require(directory .. "scanner")
local wall = require(directory .. "wall")

local BEFORE = "(before the recording)"
local CLASS_FIELDS = { "objectClass", "monitorClass", "parkedClass", "thrownClass", "loadedClass" }
local LIVE = { name = "live", unit = "bytes", kind = "sampled", level = true }
---The label of each field that names another thread.
local OTHER_THREADS = { previousOwner = "previous_owner", notifier = "waker" }
local OTHER = { rank = math.huge, is_timed = true }
---The most ns between two chunks of one recording.
local MAX_GAP = 100000000

---@class profkit.jfr.Meaning: profkit.JfrMeaning
---@field thread_id integer
---@field thread_name? string
---@field is_virtual boolean

---Chunks that follow one another. A file holds several if they were joined with `cat`.
---@class profkit.jfr.Recording
---@field start integer in ns
---@field ends number
---@field ticks integer at the start of its last chunk
---@field settings profkit.jfr.Settings
---@field parents table<integer, integer> of the threads that began within it, by id; 0 for none
---@field lists_threads? boolean it tells of every thread that begins
---@field held table<string, profkit.jfr.Held[]> by type
---@field tracks table<string, integer> by metric and thread
---@field wall_source? profkit.jfr.WallSource
---@field cpu_samples? string the type of event that stands for running, in `wall`
---@field has_frees? boolean
---@field written table<string, number> by type: the cost of the events that were not held

---@class profkit.jfr.Reader
---@field input profkit.Input
---@field builder profkit.Builder
---@field recording? profkit.jfr.Recording
---@field timeline profkit.core.JfrTimeline
---@field recorded? integer
---@field chunks integer
---@field metrics table<string, profkit.Metric> by type, as of this chunk
---@field units table<string, string> by the name of a metric
---@field sums table<string, { count: integer, cost: number }> by the name of a metric
---@field tallies table<string|integer, profkit.jfr.Tally> by type, and in order
---@field lost table<string, number> by the type that told of it
local Reader = {}
Reader.__index = Reader

---@param name string of a type of event
---@return "all"|"first of thread"|nil
local function which_to_hold(name)
  local settle = (KINDS[name] or OTHER).settle
  return settle and (settle == "first_weights" and "first of thread" or "all")
end

---@param event profkit.JfrType
---@return table<string, string>
local function roles(event)
  local fields, kind = event.fields, KINDS[event.name] or OTHER
  local chosen = {
    time = "startTime",
    duration = fields.timeSpan and "timeSpan" or "duration",
    weight = (gaps.LOSSES[event.name] or kind).weight,
    multiplier = kind.multiplier,
    stack = "stackTrace",
    thread = fields.sampledThread and "sampledThread" or "eventThread",
    detail = not kind.is_timed and "state" or nil,
    other_thread = kind.wall and (fields.notifier and "notifier" or "previousOwner"),
    address = kind.block and "address",
    method = event.name == "jdk.MethodTrace" and "method" or nil,
  }
  for _, name in ipairs(CLASS_FIELDS) do
    chosen.detail = fields[name] and name or chosen.detail
  end
  return chosen
end

---Every event that a program defines has a duration, so one that is always 0 means nothing.
---@param event profkit.JfrType
---@param found profkit.JfrFindings
---@return profkit.Metric? metric
---@return string? role that of the field with the cost
local function define_metric(event, found)
  local name, kind = event.name, KINDS[event.name] or OTHER
  if kind.is_timed and found.has_duration and (found.has_stack or event.roles.method) then
    return { name = name, unit = "ns" }, "duration"
  elseif kind.is_timed then
    return found.has_stack and { name = name, unit = "count" } or nil
  elseif kind.unit and event.roles.weight then
    return { name = name, unit = kind.unit, kind = "sampled" }, "weight"
  end
  -- Older JDKs give no sizes. Under a name of its own, the count is never taken for bytes.
  name = kind.unit and name .. ".count" or name
  return { name = name, unit = "count", kind = "sampled", period = 1 },
    event.roles.weight and "weight"
end

---A program's own types; and of the JVM's and async-profiler's, only those that are known to be about the program.
---@param event profkit.JfrType
---@param found profkit.JfrFindings
---@return boolean
local function is_span(event, found)
  local kind = KINDS[event.name]
  if kind then
    return found.has_duration and kind.is_span or false
  end
  return found.has_duration and not (event.name:find "^jdk%." or event.name:find "^profiler%.")
end

---@param message string
function Reader:warn(message)
  self.builder:warn(self.input.name .. ": " .. message)
end

---Counts samples towards their metric's period.
---@param name string of the metric
---@param count integer
---@param cost number
function Reader:add_to_sum(name, count, cost)
  local sum = self.sums[name] or { count = 0, cost = 0.0 }
  self.sums[name], sum.count, sum.cost = sum, sum.count + count, sum.cost + cost
end

---Charges the events that were held back.
function Reader:end_recording()
  local builder, recording = self.builder, self.recording
  self.timeline:end_recording()
  for _, tally in ipairs(recording and self.tallies or {}) do
    ---@cast recording -nil
    local events = recording.held[tally.name]
    local settle = events and held[KINDS[tally.name].settle]
    for _, event in
      ipairs(settle and settle(events, recording, recording.written[tally.name]) or {})
    do
      local meaning = event.meaning
      local detail = { labels = meaning.labels, time = event.time, duration = event.duration }
      if event.is_before then
        builder:stack({ BEFORE }, { [meaning.metric] = event.cost }, detail)
      else
        builder:charge(event.node, { [meaning.metric] = event.cost }, detail)
        self:add_to_sum(builder.metrics[meaning.metric].name, 1, event.cost)
      end
    end
  end
end

---@param chunk profkit.JfrChunk
---@return integer? # the depth at which stacks are cut with no mark
function Reader:begin_chunk(chunk)
  local recording = self.recording
  if
    not recording
    or chunk.ticks < recording.ticks
    or math.abs(chunk.start - recording.ends) > MAX_GAP
  then
    self:end_recording()
    -- stylua: ignore
    recording = {
      start = chunk.start, ends = 0, ticks = 0, settings = Settings.new(), parents = {}, held = {}, written = {},
      tracks = {},
    }
  end
  self.recording, self.chunks = recording, self.chunks + 1
  recording.ends, recording.ticks = 1.0 * chunk.start + chunk.duration, chunk.ticks
  recording.settings = Settings.read(chunk) or recording.settings
  recording.wall_source = wall.source(chunk, recording.settings) or recording.wall_source
  recording.cpu_samples = recording.cpu_samples or wall.cpu_samples(chunk)
  recording.has_frees = recording.has_frees or chunk.counts["profiler.Free"] ~= nil
  self.recorded = self.recorded or chunk.start > 0 and chunk.start // 1000000000 or nil
  local starts = chunk.events("jdk.ThreadStart", "thread", "eventThread", "parentThread")
  for _, start in ipairs(starts) do
    recording.parents[start.thread or start.eventThread or 0] = start.parentThread or 0
  end
  recording.lists_threads = recording.lists_threads
    or starts[1] ~= nil
    or recording.settings:is_enabled "jdk.ThreadStart"
  return recording.settings:max_depth()
end

---@param event profkit.JfrType
---@param found profkit.JfrFindings
---@return boolean is_measured
---@return string? role
function Reader:measure(event, found)
  if (KINDS[event.name] or OTHER).block == "free" then
    return true
  end
  local name, metric, role = event.name, define_metric(event, found)
  local known = self.metrics[name]
  if not metric and not known then
    return false
  elseif not known then
    local tally = { name = name, count = 0, truncated = 0, unresolved = 0 }
    self.tallies[name], self.tallies[#self.tallies + 1] = tally, tally
  elseif known.unit == "ns" and not known.kind and event.roles.duration then
    return true, "duration" -- though in this chunk none may last any time
  elseif not metric then
    metric = { name = name, unit = "count" }
  end
  ---@cast metric -nil
  if (self.units[metric.name] or metric.unit) ~= metric.unit then
    metric.name = metric.name .. (metric.unit == "count" and ".count" or ".duration")
  end
  self.metrics[name], self.units[metric.name] = metric, metric.unit
  return true, role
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
  local message = "%s has several intervals; its samples are weighed by time, and 1 stands for %s"
  self:warn(message:format(metric.name, pk.units.format(metric.interval, "ns")))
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
---@param meaning profkit.jfr.Meaning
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
---@param meaning profkit.jfr.Meaning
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
---@return profkit.jfr.Meaning
function Reader:meaning(event, texts, thread_id)
  local builder, recording = self.builder, self.recording --[[@as profkit.jfr.Recording]]
  local metric, kind = self.metrics[event.name], KINDS[event.name] or OTHER
  local labels = labels_of(event, texts)
  local handle = self:handle(labels)
  -- stylua: ignore
  local meaning = { ---@type profkit.jfr.Meaning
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

---@param event profkit.JfrType
---@param one profkit.jfr.Held
function Reader:hold(event, one)
  local list = self.recording.held[event.name] or {}
  self.recording.held[event.name], list[#list + 1], one.chunk = list, one, self.chunks
  self:add_to_sum(self.metrics[event.name].name, -1, 0) -- it counts if it is charged
  self.input:check_memory()
end

---@param event profkit.JfrType
---@param found profkit.JfrFindings
function Reader:done(event, found)
  local name, tally, written = event.name, self.tallies[event.name], self.recording.written
  if gaps.LOSSES[name] then
    self.lost[name] = (self.lost[name] or 0) + found.weight
  end
  if tally then
    tally.count, written[name] = tally.count + found.count, (written[name] or 0.0) + found.weight
    tally.truncated = tally.truncated + found.truncated
    tally.unresolved = tally.unresolved + found.unresolved
    for _, metric in ipairs { self.metrics[name].name, (KINDS[name] or OTHER).sum } do
      self:add_to_sum(metric, found.count, found.weight)
    end
  end
end

---@param list { name: string }[] metrics, or tallies
---@return table[] # a copy, with the one to show first at the front
function Reader:ranked(list)
  local function order(item)
    local sum = self.sums[item.name]
    return (KINDS[item.name] or OTHER).rank, sum and sum.count or 0
  end
  local copy = table.move(list, 1, #list, 1, {})
  table.sort(copy, function(a, b)
    local a_rank, a_count = order(a)
    local b_rank, b_count = order(b)
    if a_rank ~= b_rank then
      return a_rank < b_rank
    end
    return a_count > b_count or a_count == b_count and pk.text.precedes(a.name, b.name)
  end)
  return copy
end

---@return boolean # whether the file was whole
function Reader:scan()
  local builder, record_of = self.builder, names.methods()
  local function bound(method)
    return function(...)
      return method(self, ...)
    end
  end
  local is_whole = scan(self.input, builder, {
    timeline = self.timeline,
    no_stack = builder:fn { name = builder.NO_STACK },
    truncated = builder:fn { name = names.TRUNCATED },
    hold = which_to_hold,
    roles = roles,
    begin = bound(self.begin_chunk),
    measure = bound(self.measure),
    is_span = is_span,
    method = function(method)
      local record = record_of(method)
      return builder:fn(record),
        self.recording.settings:max_depth() ~= nil and names.is_entry(record.name)
    end,
    meaning = bound(self.meaning),
    held = bound(self.hold),
    done = bound(self.done),
  })
  self:end_recording()
  return is_whole
end

---@param input profkit.Input
---@return profkit.Profile?
---@return string?
return function(input)
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  local timeline <close> = core.jfr_timeline(input.stream, builder.store, limits.memory)
  -- stylua: ignore
  local reader = setmetatable({
    input = input, builder = builder, chunks = 0, metrics = {}, units = {}, sums = {}, tallies = {}, lost = {},
    timeline = timeline,
  }, Reader)
  local is_whole = reader:scan()
  if #builder.metrics == 0 and is_whole then
    return nil, "the recording has no event with a stack; record for longer, with settings=profile"
  elseif #builder.metrics == 0 then
    input:fail "the file is cut off before its first stacks; stop the recording, or use jcmd PID JFR.dump"
  elseif not is_whole and not input:is_cut() then
    builder:cut(input:locate "the file is cut off; only the events up to its last flush were read")
  end
  for _, metric in ipairs(builder.metrics) do
    local sum = reader.sums[metric.level and "profiler.Malloc" or metric.name]
    if metric.kind == "sampled" and not metric.period and sum and sum.cost > 0 then
      metric.period = sum.cost / sum.count -- a comparison needs it for the sampling error
    end
  end
  gaps.warn(reader.input, function(message)
    reader:warn(message)
  end, reader:ranked(reader.tallies), reader.lost)
  return builder:finish {
    metric = reader:ranked(builder.metrics)[1].name,
    recorded = reader.recorded,
  }
end
