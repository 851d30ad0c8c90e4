--- heaptrack's recordings. Each line is a letter and hexadecimal numbers. Nearly all are events:
--- `+ KIND` allocates a block, `- KIND` frees one, and `c TIME` is the clock, in milliseconds.
--- Among them are the tables that give each kind its size and stack; see heaptrack/tables.lua.

local module = ...
local pk = require "profkit"

local NEWEST_VERSION = 3
local METRICS = {
  { name = "peak", unit = "bytes" },
  { name = "leaked", unit = "bytes" },
  { name = "allocated", unit = "bytes" },
  { name = "allocations" },
  { name = "live", unit = "bytes", level = true },
}
local PEAK, LEAKED, ALLOCATED, ALLOCATIONS, LIVE = 1, 2, 3, 4, 5
local LATEST = 1 << 40 -- in ms

---@class profkit.heaptrack.Heap
---@field size integer bytes
---@field peak integer the largest size so far
---@field held table<integer, integer> bytes, by node
---@field since_peak table<integer, integer> how much that has changed since the peak

---Reads the first lines.
---@param input profkit.Input
---@param builder profkit.Builder
---@return integer version
---@return string? command
local function read_header(input, builder)
  input:skip_text_above(builder, function(line)
    return line:find "^v %x+ ?%x*%s*$"
  end)
  local line = input:line() or ""
  if line == "" then
    input:fail "expected heaptrack's first line, such as 'v 10400 3'"
  end
  local version = tonumber(line:match "^v %x+ (%x+)" or "1", 16)
  local head = input:peek(64 * 1024)
  if version > NEWEST_VERSION then
    input:fail "this version is too new; convert it with: heaptrack_print -f FILE -F heap.folded"
  elseif head:find "^x " or head:find "\nm %x* ?%-\r?\n" then
    input:fail "this is raw data; pass it through heaptrack_interpret, or record without --raw"
  elseif head:find "^X " and head:find "\nI %x+ %x+\r?\n" then
    input:skip_to(function(next_line) -- the command may take several lines
      return next_line:find "^I %x+ %x+%s*$"
    end)
  end
  return version, head:match "^X ([^\r\n]*[^%s])"
end

---Adds a column of events to what each stack holds. Gives what they allocated, as samples,
---and how they changed the level.
---@param heap profkit.heaptrack.Heap
---@param kinds profkit.heaptrack.Kinds
---@param events profkit.Column
---@return profkit.Samples allocated
---@return profkit.Samples changed
local function apply(heap, kinds, events)
  local distinct, counts = events:group()
  local allocations = distinct:map(kinds.blocks) * counts
  local sizes = distinct:map(kinds.change)
  local nodes, changes, bytes, blocks =
    distinct:map(kinds.node):group(sizes * counts, sizes * allocations, allocations)
  local held, since_peak = heap.held, heap.since_peak
  for i = 1, #nodes do
    local node, change = nodes[i], changes[i]
    held[node], since_peak[node] = (held[node] or 0) + change, (since_peak[node] or 0) + change
  end
  heap.size = heap.size + changes:sum()
  local active = blocks:where(function(count)
    return count > 0
  end)
  return {
    node = nodes:gather(active),
    cost = { [ALLOCATED] = bytes:gather(active), [ALLOCATIONS] = blocks:gather(active) },
  }, { node = nodes, cost = { [LIVE] = changes } }
end

---The events since the clock last moved. They wait for it to move again, which gives their duration.
---@class profkit.heaptrack.Tick
---@field start integer ms
---@field highest integer the heap's largest size in it
---@field allocated profkit.Samples[]
---@field changed profkit.Samples[]
---@field rises integer how many of those lead up to the largest size

---The file does not say when in a tick the heap was largest. That is put in the middle, so that memory
---which is freed within the tick still shows.
---@param builder profkit.Builder
---@param tick profkit.heaptrack.Tick
---@param clock integer
local function add_tick(builder, tick, clock)
  local function add(samples, from, to)
    samples.time, samples.duration, samples.unit = from, to - from, "us"
    builder:samples(samples)
  end
  local from, to = tick.start * 1000, clock * 1000
  local middle = tick.rises > 0 and (from + to) // 2 or from
  for _, samples in ipairs(tick.allocated) do
    add(samples, from, to)
  end
  for i, samples in ipairs(builder.keeps_time and tick.changed or {}) do
    add(samples, i <= tick.rises and from or middle, i <= tick.rises and middle or to)
  end
end

---@type profkit.Parser
local heaptrack = { about = "heaptrack's recordings of the heap" }

function heaptrack.detect(head)
  return ("\n" .. head:sub(1, 4096)):find "\nv %x+ ?%x*%s+[AXxIs]%s"
end

function heaptrack.parse(input)
  local builder <close> = input:builder { metrics = METRICS, shape = "stacks" }
  local version, command = read_header(input, builder)
  local kinds, read_entry = require(module .. ".tables")(builder, version)
  local heap = { size = 0, peak = 0, held = {}, since_peak = {} }
  local clock, is_whole = 0, false

  local function event_of(line)
    local sign, kind = line:match "^([+-]) (%x%x?%x?%x?%x?%x?%x?%x?)[ \r]*$"
    local event = sign and 2 * tonumber(kind, 16) + (sign == "+" and 1 or 2)
    if input:is_unterminated() then -- its last number may have lost digits
      return nil
    elseif kinds.node[event] then
      return event
    elseif line:find "^c %x+[ \r]*$" then
      clock = math.min(math.max(clock, tonumber(line:sub(3), 16)), LATEST)
      return nil, builder.keeps_time
    elseif line:find "^[c#XIRSA]" or not line:find "%S" then
      is_whole = is_whole or line:find "^# strings: " ~= nil
    elseif not read_entry(line:find "[ \r]$" and line:match "^.*[^ \r]" or line) then
      input:reject(line, "a record that refers only to those above it", builder)
    end
  end

  local function new_tick()
    return { start = clock, highest = heap.size, allocated = {}, changed = {}, rises = 0 }
  end
  local tick = new_tick()
  local function add(events)
    local count = #tick.changed + 1
    tick.allocated[count], tick.changed[count] = apply(heap, kinds, events)
  end

  for events in input:scan_lines(event_of) do
    local changes <close> = events:map(kinds.change)
    local growth <close> = changes:sums()
    local most, place = growth:max()
    local has_top = most and heap.size + most > (builder.keeps_time and tick.highest or heap.peak)
    if has_top then
      local before <close> = events:slice(1, place)
      add(before)
      tick.highest, tick.rises = heap.size, #tick.changed
      if heap.size > heap.peak then
        heap.peak, heap.since_peak = heap.size, {}
      end
    end
    local after <close> = has_top and events:slice(place + 1)
    add(after or events)
    if clock > tick.start or not builder.keeps_time then
      add_tick(builder, tick, clock)
      tick = new_tick()
    end
  end
  add_tick(builder, tick, clock)

  local nodes = pk.column(kinds.node):distinct()
  local held = nodes:map(heap.held):fill(0)
  if (held:min() or 0) < 0 then
    return nil, "the file is damaged: more is freed than was allocated"
  end
  local at_peak = held - nodes:map(heap.since_peak):fill(0)
  local live = not builder.keeps_time and held or nil
  builder:samples { node = nodes, cost = { [PEAK] = at_peak, [LEAKED] = held, [LIVE] = live } }
  if nodes[1] then -- the run lasts as long as the clock, whenever it allocated
    builder:samples {
      node = nodes[1],
      cost = { [LIVE] = 0 },
      time = 0,
      duration = clock,
      unit = "ms",
    }
  end
  input.may_lack_newline = true
  if not is_whole then
    builder:cut(input.name .. ": the file is cut off, so 'leaked' is what was held at that point")
  end
  return builder:finish { command = command }
end

return heaptrack
