--- V8's samples in a trace. A `Profile` event starts a run on its own thread. `ProfileChunk` events
--- with its pid and id continue it, from any thread. Old Chrome has it all in one `CpuProfile`.
--- A chunk's lists are short, so they wait as text, and those of a whole run are read together.

local directory = (...):match "^.*%."
local call_frames = require "profkit.parsers.shared.call_frames"
local pk = require "profkit"
local values = require(directory .. "values")

local member, time = values.member, values.time

local LISTS = { nodes = true, samples = true, timeDeltas = true, lines = true }

local chunks = { NAMES = { Profile = true, ProfileChunk = true, CpuProfile = true } }

---The text of a member that should be an array; an empty one if it is not.
---@param object any
---@param key string
---@return string
local function array_text(object, key)
  local text = member(object, key)
  return text and text:find "^%[" and text or "[]"
end

---What is kept of the scanner's current event, which has one of NAMES.
---@param json profkit.JsonScanner
---@param builder profkit.Builder
---@return profkit.trace.Chunk
function chunks.read(json, builder)
  local event = json:record(LISTS)
  local pid, is_whole = values.text(event.pid), event.name == "CpuProfile"
  local data = member(event.args, "data")
  local profile = member(data, "cpuProfile")
  local timing = is_whole and profile or data
  local ts, start = time(event.ts), time(member(timing, "startTime"))
  local shift = not is_whole and ts and start and ts - start or 0
  ---@class profkit.trace.Chunk
  local chunk = {
    key = values.key(pid, values.text(event.id)),
    ts = ts or 0,
    starts = event.name ~= "ProfileChunk",
    pid = pid,
    tid = values.text(event.tid) or pid,
    start = (start or ts or 0) + shift,
    ending = time(member(timing, "endTime")),
    shift = shift, -- from V8's clock, which `ending` is on, to the trace's
    nodes = array_text(profile, "nodes"),
    samples = array_text(profile, "samples"),
    timeDeltas = array_text(timing, "timeDeltas"),
    lines = builder.keeps_lines and array_text(timing, "lines") or nil,
  }
  return chunk
end

---One field of every chunk that has it.
---@param list profkit.trace.Chunk[]
---@param key string
---@return any[]
local function all_of(list, key)
  local all = {}
  for _, chunk in ipairs(list) do
    all[#all + 1] = chunk[key]
  end
  return all
end

---A number for each value of a list that says which chunk it is in, and where in that chunk.
---@param list { values: profkit.Column, lengths: profkit.Column, places: profkit.Column }
---@return profkit.Column
local function positions(list)
  local before = (list.lengths:sums() - list.lengths):gather(list.places)
  return list.places * (1 << 32) + pk.range(#list.values) - before
end

---Deltas run on from one chunk to the next. Gives nothing if some chunk is damaged.
---@param list { first: profkit.trace.Chunk, [integer]: profkit.trace.Chunk }
---@param json profkit.JsonScanner
---@param builder profkit.Builder
---@return profkit.trace.Run?
local function join(list, json, builder)
  local function numbers(key)
    local lists <close> = json:scan("[" .. table.concat(all_of(list, key), ",") .. "]")
    return (select(2, lists:columns { numbers = { "[]" }, repair = function() end }))
  end
  local read_frame, first_lines = call_frames.reader(builder)
  local first, has_frames = list.first, true
  local nodes <close> = json:scan(all_of(list, "nodes"))
  local frames, ids, parent_ids, children = nodes:columns {
    numbers = { "id", "parent", "children[]" },
    repair = function() end,
    keep = call_frames.KEYS,
    read = function(node)
      local frame = read_frame(node)
      has_frames = has_frames and frame ~= nil
      return frame
    end,
  }
  local samples, deltas = numbers "samples", numbers "timeDeltas"
  local surplus = samples.lengths - deltas.lengths
  local is_whole = has_frames and #ids:where() == #ids and surplus:min() == 0 and surplus:max() == 0
  is_whole = is_whole and values.are_times(deltas.values)
  if not (is_whole and values.are_times((deltas.values * 1.0):sums() + first.start)) then
    return nil
  end
  parent_ids = parent_ids:fill(ids:gather(children.places:gather(children.values:find(ids))))
  local run, endings =
    { pid = first.pid, tid = first.tid, start = first.start, is_v8 = true }, all_of(list, "ending")
  run.tree = { frames = frames, ids = ids, parent_ids = parent_ids }
  run.places, run.times = ids:find(samples.values), deltas.values:sums() + first.start
  run.ending = endings[1] and time(endings[#endings] + first.shift)
  if builder.keeps_lines then -- V8 leaves them out of a chunk that has none
    local given = numbers "lines"
    local lines = given.values:gather(positions(given):find(positions(samples)))
    run.lines = call_frames.own_lines(lines, frames:gather(run.places):map(first_lines))
  end
  return run
end

---Threads write their events apart, so the file's order is not that of time. An id may be used again.
---@param all profkit.trace.Chunk[]
---@param json profkit.JsonScanner
---@param builder profkit.Builder
---@return profkit.trace.Run[] runs those that have samples
---@return integer left_out the events that are damaged, or that nothing started
function chunks.runs(all, json, builder)
  local lists, latest, runs, left_out = {}, {}, {}, 0
  for _, place in pairs(pk.column(all_of(all, "ts")):order()) do
    local chunk = all[place]
    local list = latest[chunk.key]
    if not list or chunk.starts and list.first then
      list = {}
      lists[#lists + 1], latest[chunk.key] = list, list
    end
    list[#list + 1], list.first = chunk, chunk.starts and chunk or list.first
  end
  for _, list in ipairs(lists) do
    local run = list.first and join(list, json, builder)
    if not run then
      left_out = left_out + #list
    elseif #run.times > 0 then
      runs[#runs + 1] = run
    end
  end
  return runs, left_out
end

return chunks
