--- Chunks that follow one another. A file holds several recordings if they were joined with `cat`.

local directory = (...):match "^.*%."
local KINDS = require(directory .. "kinds")
local Settings = require(directory .. "settings")
local held = require(directory .. "held")
local wall = require(directory .. "wall")

local BEFORE = "(before the recording)"
---The most ns between two chunks of one recording.
local MAX_GAP = 100000000

---@class profkit.jfr.Recording
---@field start integer in ns
---@field ends number
---@field ticks integer at the start of its last chunk
---@field chunks integer
---@field settings profkit.jfr.Settings
---@field parents table<integer, integer> of the threads that began within it, by id; 0 for none
---@field lists_threads? boolean it tells of every thread that begins
---@field held table<string, profkit.jfr.Held[]> by type
---@field tracks table<string, integer> by metric and thread
---@field wall_source? profkit.jfr.WallSource
---@field cpu_samples? string the type of event that stands for running, in `wall`
---@field has_frees? boolean
---@field written table<string, number> by type: the cost of the events that were not held
local Recording = {}
Recording.__index = Recording

---@param start integer
---@return profkit.jfr.Recording
function Recording.new(start)
  -- stylua: ignore
  return setmetatable({
    start = start, ends = 0, ticks = 0, chunks = 0, settings = Settings.new(), parents = {}, held = {},
    written = {}, tracks = {},
  }, Recording)
end

---@param chunk profkit.JfrChunk
---@return boolean
function Recording:is_continued_by(chunk)
  return chunk.ticks >= self.ticks and math.abs(chunk.start - self.ends) <= MAX_GAP
end

---@param chunk profkit.JfrChunk
function Recording:add(chunk)
  self.chunks, self.ends, self.ticks =
    self.chunks + 1, 1.0 * chunk.start + chunk.duration, chunk.ticks
  self.settings = Settings.read(chunk) or self.settings
  self.wall_source = wall.source(chunk, self.settings) or self.wall_source
  self.cpu_samples = self.cpu_samples or wall.cpu_samples(chunk)
  self.has_frees = self.has_frees or chunk.counts["profiler.Free"] ~= nil
  local starts = chunk:events("jdk.ThreadStart", "thread", "eventThread", "parentThread")
  for _, start in ipairs(starts) do
    self.parents[start.thread or start.eventThread or 0] = start.parentThread or 0
  end
  self.lists_threads = self.lists_threads
    or starts[1] ~= nil
    or self.settings:is_enabled "jdk.ThreadStart"
end

---@param name string of a type of event
---@param event profkit.jfr.Held
function Recording:hold(name, event)
  self.held[name], event.chunk = self.held[name] or {}, self.chunks
  table.insert(self.held[name], event)
end

---Charges the events that were held back.
---@param builder profkit.Builder
---@param metrics profkit.jfr.Metrics
function Recording:charge_held(builder, metrics)
  for _, tally in ipairs(metrics.tallies) do
    local events, settle = self.held[tally.name], held[KINDS[tally.name].settle]
    for _, event in ipairs(events and settle(events, self, self.written[tally.name]) or {}) do
      local meaning = event.meaning
      local detail = { labels = meaning.labels, time = event.time, duration = event.duration }
      if event.is_before then
        builder:stack({ BEFORE }, { [meaning.metric] = event.cost }, detail)
      else
        builder:charge(event.node, { [meaning.metric] = event.cost }, detail)
        metrics:add_to_sum(builder.metrics[meaning.metric].name, 1, event.cost)
      end
    end
  end
end

return Recording
