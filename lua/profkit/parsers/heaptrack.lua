--- heaptrack's recordings. Each line is a letter and hexadecimal numbers. Nearly all are events:
--- `+ KIND` allocates a block, `- KIND` frees one, and `c TIME` is the clock, in milliseconds.
--- Among them are the tables that give each kind its size and stack; see heaptrack/tables.lua.

local module = ...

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

---What a tally's events come to.
---@param tally profkit.heaptrack.Tally
---@param tables profkit.heaptrack.Tables
---@return profkit.Column nodes
---@return profkit.Column held bytes
---@return profkit.Column allocated bytes
---@return profkit.Column allocations
local function costs_of(tally, tables)
  local kinds, held, events = tally:add_up()
  local sizes <close> = kinds:map(tables.sizes)
  local blocks <close> = (events + held):map(function(twice)
    return twice // 2
  end)
  return kinds:map(tables.nodes):group(sizes * held, sizes * blocks, blocks)
end

---@type profkit.Parser
local heaptrack = { about = "heaptrack's recordings of the heap" }

function heaptrack.detect(head)
  return ("\n" .. head:sub(1, 4096)):find "\nv %x+ ?%x*%s+[AXxIs]%s"
end

function heaptrack.parse(input)
  local builder <close> = input:builder { metrics = METRICS, shape = "stacks" }
  local version, command = read_header(input, builder)
  local tables = require(module .. ".tables")(input, builder, version)
  local Stretch = require(module .. ".stretch")
  local run, tick, start, clock, is_whole = Stretch.new(), Stretch.new(), 0, 0, false

  ---The file does not say when in a tick the heap was largest. That is put in the middle, so that
  ---memory which is freed within the tick still shows.
  local function end_tick()
    local from, to = start * 1000, clock * 1000
    local middle = tick.top > 0 and (from + to) // 2 or from
    local function add(node, cost, first, last)
      builder:samples { node = node, cost = cost, time = first, duration = last - first, unit = "us" }
    end
    for _, half in ipairs { { tick.rising, from, middle }, { tick.falling, middle, to } } do
      if half[1].kinds[1] then
        local nodes, held, bytes, blocks = costs_of(half[1], tables)
        add(nodes, { [ALLOCATED] = bytes, [ALLOCATIONS] = blocks }, from, to)
        add(nodes, { [LIVE] = held }, half[2], half[3])
      end
    end
    run:extend(tick)
    tick, start = Stretch.new(), clock
  end

  local letters = { ["+"] = 1, ["-"] = -1, t = tables.add_trace, a = tables.add_kind }
  function letters.c(time)
    clock = math.min(math.max(clock, time), LATEST)
    return builder.keeps_time
  end
  local function other(line)
    is_whole = is_whole or line:find "^# strings: " ~= nil
    -- The last number of an unterminated line may have lost digits.
    if line:find "%S" and not line:find "^[c#XIRSA]" and not input:is_unterminated() then
      tables.add_line(line)
    end
  end
  for signs, kinds in input:scan_numbers { letters = letters, other = other, hexadecimal = true } do
    local sizes <close> = tables.sizes_of(kinds, signs)
    tick:add_events(kinds, signs, sizes)
    if builder.keeps_time and clock > start then
      end_tick()
    end
  end
  end_tick()

  local before, at_peak = costs_of(run.rising, tables)
  builder:samples { node = before, cost = { [PEAK] = at_peak } }
  run.rising:take(run.falling)
  local nodes, held = costs_of(run.rising, tables)
  if (held:min() or 0) < 0 then
    return nil, "the file is damaged: more is freed than was allocated"
  end
  builder:samples { node = nodes, cost = { [LEAKED] = held } }
  if tables.nodes[0] then -- the run lasts as long as the clock, whenever it allocated
    builder:samples {
      node = tables.nodes[0],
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
