--- heaptrack's recordings. Each line is a letter and hexadecimal numbers. Four tables are numbered
--- as their entries appear, among the events:
---
---   s LENGTH TEXT                            a string, from 1; no length before file version 3
---   i ADDRESS MODULE FUNCTION FILE LINE ...  an address, from 1; inlined functions come first
---   t ADDRESS PARENT                         a trace, from 1: its parent and one more call
---   a SIZE TRACE                             a kind of block, from 0
---   + KIND, - KIND                           a block is allocated, or freed
---   c TIME                                   the clock, in milliseconds

local pk = require "profkit"

local NEWEST_VERSION = 3
local HEADER = "v %x+ ?%x*\r?\n[%axms] "
local METRICS = {
  { name = "peak", unit = "bytes" },
  { name = "leaked", unit = "bytes" },
  { name = "allocated", unit = "bytes" },
  { name = "allocations" },
}
local RAW = "this is heaptrack's raw data, which has no names; "
  .. "pass it through heaptrack_interpret, or record without --raw"

---heaptrack leaves out these frames, so that their callers have the cost.
local IS_OPERATOR_NEW = {
  ["operator new(unsigned long)"] = true,
  ["operator new[](unsigned long)"] = true,
  ["operator new(unsigned int)"] = true,
  ["operator new[](unsigned int)"] = true,
}

---A trace that allocates. `held_at_peak` is brought up to date only when `held` changes, so a new
---peak costs nothing; until then, `peak` is an older one and `held` is the answer.
---@class profkit.heaptrack.Site
---@field node integer
---@field held integer bytes
---@field held_at_peak integer
---@field peak integer the size of the whole heap at that peak
---@field allocated integer bytes since the last charge
---@field allocations integer

---The frames of an `i` line, outermost first; nil if it names a string that is not there.
---@param builder profkit.Builder
---@param strings table<integer, string>
---@param line string
---@return integer[]?
local function frames_at(builder, strings, line)
  local fields, frames = {}, {}
  for digits in line:gmatch " (%x+)" do
    fields[#fields + 1] = tonumber(digits, 16)
  end
  for i = 3, math.max(#fields, 3), 3 do
    local module, name, file = fields[2] or -1, fields[i] or 0, fields[i + 1] or 0
    if math.max(module, name, file) > #strings or math.min(module, name, file) < 0 then
      return nil
    elseif not IS_OPERATOR_NEW[strings[name]] then
      local fn =
        { name = strings[name] or "[unknown]", file = strings[file], module = strings[module] }
      local number = fields[i + 2] or 0
      table.insert(
        frames,
        1,
        builder:at(builder:fn(fn), number > 0 and number < 1 << 31 and number or nil)
      )
    end
  end
  return frames
end

---Gives a function that reads one line of the tables, and tells whether it was sound. A kind of block
---is entered under the very text of its events, so that those need no parsing.
---@param builder profkit.Builder
---@param version integer
---@param sites profkit.heaptrack.Site[] filled in
---@param events { kind: table<string, integer>, size: integer[], site: profkit.heaptrack.Site[] }
---@return fun(letter: string, line: string): boolean
local function table_reader(builder, version, sites, events)
  local strings, addresses, site_of = {}, { [0] = {} }, {}
  local nodes = { [0] = false } ---@type table<integer, integer|false>
  local string_pattern = version >= 3 and "^s %x+ ?(.*)" or "^s ?(.*)"
  return function(letter, line)
    if letter == "s" then
      local text = line:match(string_pattern)
      strings[#strings + 1] = text
      return text ~= nil
    elseif letter == "i" then
      local frames = line:find "^i[ %x]+$" and frames_at(builder, strings, line)
      addresses[#addresses + 1] = frames
      return frames ~= nil
    end
    local first, second = line:match "^[ta] (%x+) (%x+) *$"
    local node = first and nodes[tonumber(second, 16)]
    if node == nil then
      return false
    elseif letter == "t" then
      local frames = addresses[tonumber(first, 16)]
      for _, frame in ipairs(frames or {}) do
        node = builder:node(node or nil, frame)
      end
      nodes[#nodes + 1] = node
      return frames ~= nil
    end
    node = node or builder:node(nil, builder.NO_STACK)
    if not site_of[node] then
      site_of[node] =
        { node = node, held = 0, held_at_peak = 0, peak = 0, allocated = 0, allocations = 0 }
      sites[#sites + 1] = site_of[node]
    end
    local kind = #events.size + 1
    events.size[kind], events.site[kind] = tonumber(first, 16), site_of[node]
    events.kind[("+ %x"):format(kind - 1)], events.kind[("- %x"):format(kind - 1)] = kind, -kind
    return #first < 15 -- so sums of sizes are far from overflow
  end
end

---Charges what these sites have allocated, and empties the list.
---@param builder profkit.Builder
---@param active profkit.heaptrack.Site[]
---@param from integer ms
---@param to integer
local function charge_allocations(builder, active, from, to)
  local when = { time = from * 1e6, duration = (to - from) * 1e6 }
  for i, site in ipairs(active) do
    builder:charge(site.node, { 0, 0, site.allocated, site.allocations }, when)
    active[i], site.allocated, site.allocations = nil, 0, 0
  end
end

---@type profkit.Parser
local heaptrack = { about = "heaptrack's recordings of the heap" }

function heaptrack.detect(head)
  return pk.text.has_line(head:sub(1, 4096), HEADER)
end

function heaptrack.parse(input)
  local builder <close> = pk.builder { metrics = METRICS, shape = "stacks" }
  input:skip_text_above(builder, function(line)
    return line:find "^v %x+ ?%x*%s*$"
  end)
  local header = input:line() or input:fail "expected heaptrack's first line, such as 'v 10400 3'"
  local version = tonumber(header:match "^v %x+ (%x+)" or "1", 16) --[[@as integer]]
  if version > NEWEST_VERSION then
    input:fail "this version of the file is too new; convert it with: heaptrack_print -f FILE -F out.folded"
  end

  local kind_of, size_of, site_of, sites, active = {}, {}, {}, {}, {}
  local read_entry =
    table_reader(builder, version, sites, { kind = kind_of, size = size_of, site = site_of })
  local heap, peak, charged_until, now, is_whole = 0, 0, 0, 0, false
  for line in input:lines() do
    local kind = kind_of[line]
    if kind then
      local site = site_of[kind > 0 and kind or -kind]
      if site.peak ~= peak then
        site.peak, site.held_at_peak = peak, site.held
      end
      if kind > 0 then
        local size, count = size_of[kind], site.allocations
        if count == 0 then
          active[#active + 1] = site
        end
        site.held, site.allocated, site.allocations =
          site.held + size, site.allocated + size, count + 1
        heap = heap + size
        if heap > peak then
          peak = heap
        end
      else
        local size = size_of[-kind]
        site.held, heap = site.held - size, heap - size
      end
    else
      local letter = line:sub(1, 1)
      if line:find "^c %x+ *$" then
        now = math.max(now, tonumber(line:sub(3), 16))
        if builder.keeps_time then
          charge_allocations(builder, active, charged_until, now)
          charged_until = now
        end
      elseif line:find "^[xm] " then
        return nil, RAW
      elseif line:find "^[#XIRSA]" or not line:find "%S" then
        is_whole = is_whole or line:find "^# strings: " ~= nil
      elseif not read_entry(letter, line) then
        input:reject(line, "a record that refers only to those above it", builder)
      end
    end
  end

  charge_allocations(builder, active, charged_until, now)
  for _, site in ipairs(sites) do
    builder:charge(site.node, { site.peak == peak and site.held_at_peak or site.held, site.held })
  end
  if not is_whole then
    builder:warn(input.name .. ": the file is cut off, so 'leaked' is what was held at that point")
  end
  return builder:finish()
end

return heaptrack
