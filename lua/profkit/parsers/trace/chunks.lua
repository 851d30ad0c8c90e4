--- V8's samples in a trace. A `Profile` event starts a run on its own thread. `ProfileChunk` events
--- with its pid and id continue it, from any thread. Old Chrome has it all in one `CpuProfile`.

local directory = (...):match "^.*%."
local call_frames = require "profkit.parsers.shared.call_frames"
local values = require(directory .. "values")

local list, member, time = values.list, values.member, values.time

---What is kept of one event.
---@class profkit.trace.Chunk
---@field ts number
---@field place integer among those of its id
---@field starts boolean it starts a run
---@field pid? string
---@field tid? string
---@field start? number on V8's clock, as is `ending`
---@field ending? number
---@field shift number from V8's clock to the trace's
---@field nodes profkit.trace.Node[]|false false if they are damaged
---@field samples any[]
---@field deltas any[]
---@field lines any[]

---@class profkit.trace.Chunks
---@field private read_frame function
---@field private keeps_lines boolean
---@field private groups profkit.trace.Chunk[][] those of one pid and id
---@field private groups_by_key table<string, profkit.trace.Chunk[]>
local Chunks = { NAMES = { Profile = true, ProfileChunk = true, CpuProfile = true } }
Chunks.__index = Chunks

---@param builder profkit.Builder
---@return profkit.trace.Chunks
function Chunks.new(builder)
  local chunks = { read_frame = call_frames.reader(builder), keeps_lines = builder.keeps_lines }
  chunks.groups, chunks.groups_by_key = {}, {}
  return setmetatable(chunks, Chunks)
end

---@param id any
---@return boolean
local function is_id(id)
  return type(id) == "number" and id == id
end

---@private
---@param given any[]
---@return profkit.trace.Node[]|false
function Chunks:read_nodes(given)
  local nodes, parents = {}, {}
  for _, node in ipairs(given) do
    for _, child in ipairs(list(node, "children")) do
      if is_id(child) then
        parents[child] = node.id
      end
    end
  end
  for i, node in ipairs(given) do
    local frame, first_line = self.read_frame(node)
    if frame == nil or not is_id(node.id) then
      return false
    end
    local parent = is_id(node.parent) and node.parent or parents[node.id]
    nodes[i] = { id = node.id, parent = parent, frame = frame, first_line = first_line }
  end
  return nodes
end

---@param event table whole, and with one of NAMES
function Chunks:add(event)
  local pid, is_whole = values.text(event.pid), event.name == "CpuProfile"
  local key = ("s4s4"):pack(pid or "", values.text(event.id) or "")
  local group = self.groups_by_key[key]
  if not group then
    group = {}
    self.groups[#self.groups + 1], self.groups_by_key[key] = group, group
  end
  local data = member(event.args, "data")
  local profile = member(data, "cpuProfile")
  local timing = is_whole and profile or data
  local ts, start = time(event.ts), time(member(timing, "startTime"))
  group[#group + 1] = {
    ts = ts or 0,
    place = #group + 1,
    starts = event.name ~= "ProfileChunk",
    pid = pid,
    tid = values.text(event.tid) or pid,
    start = start or ts,
    ending = time(member(timing, "endTime")),
    shift = not is_whole and ts and start and ts - start or 0,
    nodes = self:read_nodes(list(profile, "nodes")),
    samples = list(profile, "samples"),
    deltas = list(timing, "timeDeltas"),
    lines = self.keeps_lines and list(timing, "lines") or {},
  }
end

---Deltas run on from one chunk to the next. Gives nothing if some chunk is damaged.
---@param chunks profkit.trace.Chunk[]
---@param first profkit.trace.Chunk the one that starts them
---@return profkit.trace.Run?
local function join(chunks, first)
  local now = (first.start or 0) + first.shift ---@type number?
  local nodes, ids, times, lines, count = {}, {}, {}, {}, 0
  local run = { pid = first.pid, tid = first.tid, start = now }
  run.nodes, run.ids, run.times, run.lines = nodes, ids, times, lines
  for _, chunk in ipairs(chunks) do
    if not chunk.nodes or #chunk.samples ~= #chunk.deltas then
      return nil
    end
    table.move(chunk.nodes --[[@as table]], 1, #chunk.nodes, #nodes + 1, nodes)
    for i, id in ipairs(chunk.samples) do
      local delta = time(chunk.deltas[i])
      now = delta and time(now + delta)
      if not now then
        return nil
      end
      count = count + 1
      ids[count], times[count], lines[count] = id, now, chunk.lines[i]
    end
    run.ending = chunk.ending and time(chunk.ending + first.shift) or run.ending
  end
  return run
end

---Threads write their events apart, so the file's order is not that of time. An id may be used again.
---@param group profkit.trace.Chunk[]
---@return { first: profkit.trace.Chunk?, [integer]: profkit.trace.Chunk }[]
local function split_at_starts(group)
  table.sort(group, function(a, b)
    return a.ts < b.ts or (a.ts == b.ts and a.place < b.place)
  end)
  local parts = { {} }
  for _, chunk in ipairs(group) do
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
      local run = chunks.first and join(chunks, chunks.first)
      if not run then
        left_out = left_out + #chunks
      elseif #run.ids > 0 then
        runs[#runs + 1] = run
      end
    end
  end
  return runs, left_out
end

return Chunks
