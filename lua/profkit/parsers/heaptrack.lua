--- heaptrack's recordings. Each line is a letter and hexadecimal numbers. Nearly all are events:
--- `+ KIND` allocates a block, `- KIND` frees one, and `c TIME` is the clock, in milliseconds.
--- Among them are the tables that give each kind its size and stack; see heaptrack/tables.lua.

local module = ...
local lpeg = require "lpeg"
local pk = require "profkit"

local NEWEST_VERSION, BLOCK_SIZE = 3, 16 * 1024
local METRICS = {
  { name = "peak", unit = "bytes" },
  { name = "leaked", unit = "bytes" },
  { name = "allocated", unit = "bytes" },
  { name = "allocations" },
}
local WHOLE_LINES = lpeg.Ct((lpeg.C((1 - lpeg.P "\n") ^ 0) * "\n") ^ 0)

---A stack that allocates. `held_at_peak` is saved only when `held` is about to change, so a new peak
---costs nothing. Until then `peak` is an older one, and `held` is what it held at the newest.
---@class profkit.heaptrack.Site
---@field node integer
---@field held integer bytes
---@field held_at_peak integer
---@field peak integer the size of the whole heap then
---@field allocated integer bytes, since they were last charged
---@field allocations integer

---The next few thousand whole lines, or nil. Lines are so short that this halves the time to read them.
---@param input profkit.Input
---@return string[]?
local function read_lines(input)
  local block, rest = input:read(BLOCK_SIZE), input:line()
  if rest and not input:is_unterminated() then
    block = block .. rest .. "\n"
  end
  if block:find("\r", 1, true) or block:find(" \n", 1, true) then
    block = block:gsub("%f[ \r][ \r]+\n", "\n")
  end
  input:tick()
  input:check_memory()
  return block ~= "" and WHOLE_LINES:match(block) or nil
end

---Reads the first lines, and gives the file's version.
---@param input profkit.Input
---@param builder profkit.Builder
---@return integer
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
  return version
end

---Charges what these sites have allocated between two times in ms, and empties the list.
---@param builder profkit.Builder
---@param active profkit.heaptrack.Site[]
---@param from integer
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
  return ("\n" .. head:sub(1, 4096)):find "\nv %x+ ?%x*%s+[AXxIs]%s"
end

function heaptrack.parse(input)
  local builder <close> = pk.builder { metrics = METRICS, shape = "stacks" }
  local version = read_header(input, builder)

  -- A kind is entered under the very text of its two events, so that those need no parsing.
  local kind_of, size_of, site_of, site_at, sites = {}, {}, {}, {}, {}
  local read_entry = require(module .. ".tables")(builder, version, function(size, node)
    if not site_at[node] then
      site_at[node] =
        { node = node, held = 0, held_at_peak = 0, peak = 0, allocated = 0, allocations = 0 }
      sites[#sites + 1] = site_at[node]
    end
    local kind = #size_of + 1
    size_of[kind], site_of[kind] = size, site_at[node]
    kind_of[("+ %x"):format(kind - 1)], kind_of[("- %x"):format(kind - 1)] = kind, -kind
  end)

  local active, heap, peak, now, is_whole = {}, 0, 0, 0, false
  local lines_before = input:position()
  for lines in read_lines, input do
    for i = 1, #lines do
      local line = lines[i]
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
          site.allocated, site.allocations = site.allocated + size, count + 1
          site.held, heap = site.held + size, heap + size
          if heap > peak then
            peak = heap
          end
        else
          local size = size_of[-kind]
          site.held, heap = site.held - size, heap - size
        end
      elseif builder.keeps_time and line:find "^c %x+$" then
        local before = now
        now = math.max(now, tonumber(line:sub(3), 16))
        charge_allocations(builder, active, before, now)
      elseif line:find "^[c#XIRSA]" or not line:find "%S" then
        is_whole = is_whole or line:find "^# strings: " ~= nil
      elseif not read_entry(line) then
        local message = "%s:%d: expected a record that refers only to those above it, not %s"
        return nil, message:format(input.name, lines_before + i, pk.text.quote(line))
      end
    end
    lines_before = lines_before + #lines
  end

  charge_allocations(builder, active, now, now)
  for _, site in ipairs(sites) do
    if site.held < 0 then
      return nil, "the file is damaged: more is freed than was allocated"
    end
    builder:charge(site.node, { site.peak == peak and site.held_at_peak or site.held, site.held })
  end
  input.may_lack_newline = true
  if not is_whole then
    builder:warn(input.name .. ": the file is cut off, so 'leaked' is what was held at that point")
  end
  return builder:finish()
end

return heaptrack
