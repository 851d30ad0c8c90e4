--- V8's samples in a trace. A `Profile` event starts a run on its own thread. `ProfileChunk` events
--- with its pid and id continue it, from any thread. Old Chrome has it all in one `CpuProfile`.
--- A chunk's lists are short, so they wait as text, and those of a whole run are read together.

local directory = (...):match "^.*%."
local call_frames = require "profkit.parsers.shared.call_frames"
local pk = require "profkit"
local values = require(directory .. "values")

local member, time = values.member, values.time

local LISTS = { nodes = true, samples = true, timeDeltas = true, lines = true }

---What is kept of one event, beside the text of each of LISTS.
---@class profkit.trace.Chunk
---@field ts number
---@field starts boolean it starts a run
---@field pid? string
---@field tid? string
---@field start number on the trace's clock
---@field ending? number on V8's clock
---@field shift number from V8's clock to the trace's

---@class profkit.trace.Chunks
---@field private json profkit.JsonScanner
---@field private builder profkit.Builder
---@field private groups table<string|integer, profkit.trace.Chunk[]> those of one pid and id, by key and in order
local Chunks = { NAMES = { Profile = true, ProfileChunk = true, CpuProfile = true } }
Chunks.__index = Chunks

---@param json profkit.JsonScanner
---@param builder profkit.Builder
---@return profkit.trace.Chunks
function Chunks.new(json, builder)
  return setmetatable({ json = json, builder = builder, groups = {} }, Chunks)
end

---The text of a member that should be an array; an empty one if it is not.
---@param object any
---@param key string
---@return string
local function array_text(object, key)
  local text = member(object, key)
  return text and text:find "^%[" and text or "[]"
end

---Keeps the scanner's current event, which has one of NAMES.
function Chunks:add()
  local event, groups = self.json:record(LISTS), self.groups
  local pid, is_whole = values.text(event.pid), event.name == "CpuProfile"
  local key = values.key(pid, values.text(event.id))
  if not groups[key] then
    groups[key] = {}
    table.insert(groups, groups[key])
  end
  local data = member(event.args, "data")
  local profile = member(data, "cpuProfile")
  local timing = is_whole and profile or data
  local ts, start = time(event.ts), time(member(timing, "startTime"))
  local shift = not is_whole and ts and start and ts - start or 0
  table.insert(groups[key], {
    ts = ts or 0,
    starts = event.name ~= "ProfileChunk",
    pid = pid,
    tid = values.text(event.tid) or pid,
    start = (start or ts or 0) + shift,
    ending = time(member(timing, "endTime")),
    shift = shift,
    nodes = array_text(profile, "nodes"),
    samples = array_text(profile, "samples"),
    timeDeltas = array_text(timing, "timeDeltas"),
    lines = self.builder.keeps_lines and array_text(timing, "lines") or nil,
  })
end

---One field of every chunk that has it.
---@param chunks profkit.trace.Chunk[]
---@param key string
---@return any[]
local function all_of(chunks, key)
  local all = {}
  for _, chunk in ipairs(chunks) do
    all[#all + 1] = chunk[key]
  end
  return all
end

---@private
---@param chunks profkit.trace.Chunk[]
---@param key string
---@return { values: profkit.Column, lengths: profkit.Column, places: profkit.Column } # nil for what is no number
function Chunks:read_numbers(chunks, key)
  local json <close> = self.json:scan("[" .. table.concat(all_of(chunks, key), ",") .. "]")
  return (select(2, json:columns { numbers = { "[]" }, repair = function() end }))
end

---Gives nothing if some node is damaged.
---@private
---@param chunks profkit.trace.Chunk[]
---@return profkit.trace.Tree?
---@return table<integer, integer>? first_lines by frame
function Chunks:read_tree(chunks)
  local json <close> = self.json:scan(all_of(chunks, "nodes"))
  local read_frame, first_lines = call_frames.reader(self.builder)
  local is_whole = true
  local frames, ids, parent_ids, children = json:columns {
    numbers = { "id", "parent", "children[]" },
    repair = function() end,
    keep = call_frames.KEYS,
    read = function(node)
      local frame = read_frame(node)
      is_whole = is_whole and frame ~= nil
      return frame
    end,
  }
  if is_whole and #ids:where() == #ids then
    parent_ids = parent_ids:fill(ids:gather(children.places:gather(children.values:find(ids))))
    return { frames = frames, ids = ids, parent_ids = parent_ids }, first_lines
  end
end

---A number for each value of a list that says which chunk it is in, and where in that chunk.
---@param list { values: profkit.Column, lengths: profkit.Column, places: profkit.Column }
---@return profkit.Column
local function positions(list)
  return list.places * (1 << 32)
    + pk.range(#list.values)
    - (list.lengths:sums() - list.lengths):gather(list.places)
end

---Deltas run on from one chunk to the next. Gives nothing if some chunk is damaged.
---@private
---@param chunks profkit.trace.Chunk[]
---@param first profkit.trace.Chunk the one that starts them
---@return profkit.trace.Run?
function Chunks:join(chunks, first)
  local tree, first_lines = self:read_tree(chunks)
  local ids, deltas = self:read_numbers(chunks, "samples"), self:read_numbers(chunks, "timeDeltas")
  local surplus = ids.lengths - deltas.lengths
  if not tree or surplus:min() ~= 0 or surplus:max() ~= 0 then
    return nil
  elseif
    not (
      values.are_times(deltas.values)
      and values.are_times((deltas.values * 1.0):sums() + first.start)
    )
  then
    return nil
  end
  local endings = all_of(chunks, "ending")
  local run = {
    pid = first.pid,
    tid = first.tid,
    start = first.start,
    times = deltas.values:sums() + first.start,
  }
  run.ending = endings[1] and time(endings[#endings] + first.shift)
  run.tree, run.places = tree, tree.ids:find(ids.values)
  if self.builder.keeps_lines then -- V8 leaves them out of a chunk that has none
    local lines, frames = self:read_numbers(chunks, "lines"), tree.frames:gather(run.places)
    run.lines = call_frames.own_lines(
      lines.values:gather(positions(lines):find(positions(ids))),
      frames:map(first_lines)
    )
  end
  return run
end

---Threads write their events apart, so the file's order is not that of time. An id may be used again.
---@param group profkit.trace.Chunk[]
---@return { first: profkit.trace.Chunk?, [integer]: profkit.trace.Chunk }[]
local function split_at_starts(group)
  local parts = { {} }
  for _, place in pairs(pk.column(all_of(group, "ts")):order()) do
    local chunk = group[place]
    if chunk.starts and parts[#parts].first then
      parts[#parts + 1] = {}
    end
    local part = parts[#parts]
    part[#part + 1], part.first = chunk, chunk.starts and chunk or part.first
  end
  return parts
end

---@return profkit.trace.Run[] runs those that have samples
---@return integer left_out the events that are damaged, or that nothing started
function Chunks:runs()
  local runs, left_out = {}, 0
  for _, group in ipairs(self.groups) do
    for _, chunks in ipairs(split_at_starts(group)) do
      local run = chunks.first and self:join(chunks, chunks.first)
      if not run then
        left_out = left_out + #chunks
      elseif #run.times > 0 then
        runs[#runs + 1] = run
      end
    end
  end
  return runs, left_out
end

return Chunks
