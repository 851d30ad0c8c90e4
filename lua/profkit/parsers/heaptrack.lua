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
local LINE_ENDS = lpeg.Ct(((1 - lpeg.P "\n") ^ 0 * lpeg.Cp() * "\n") ^ 0)

---The next few thousand lines, and where each whole one ends; or nil. Lines are so short and so many
---that it is far quicker not to make a string of each.
---@param input profkit.Input
---@return string?
---@return integer[]
local function read_block(input)
  local block, rest = input:read(BLOCK_SIZE), input:line()
  if rest and not input:is_unterminated() then
    block = block .. rest .. "\n"
  end
  input:tick()
  input:check_memory()
  return block ~= "" and block or nil, LINE_ENDS:match(block)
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

---@type profkit.Parser
local heaptrack = { about = "heaptrack's recordings of the heap" }

function heaptrack.detect(head)
  return ("\n" .. head:sub(1, 4096)):find "\nv %x+ ?%x*%s+[AXxIs]%s"
end

function heaptrack.parse(input)
  local builder <close> = input:builder { metrics = METRICS, shape = "stacks" }
  local version = read_header(input, builder)

  local sites, events <close> = require(module .. ".sites").new(builder), pk.memo()
  local read_entry = require(module .. ".tables")(builder, version, sites)
  local now, is_whole = 0, false

  ---Reads a line that is not in the memo. Gives its event if it is one, and false if it is damaged.
  local function read_line(line)
    local sign, kind = line:match "^([+-]) (%x%x?%x?%x?%x?%x?%x?%x?)[ \r]*$"
    local event = sign and sites:event(tonumber(kind, 16), sign == "-")
    if event then
      events:add(line, event)
    elseif builder.keeps_time and line:find "^c %x+[ \r]*$" then
      local before = now
      now = math.max(now, tonumber(line:sub(3), 16))
      sites:charge_allocations(before, now)
    elseif line:find "^[c#XIRSA]" or not line:find "%S" then
      is_whole = is_whole or line:find "^# strings: " ~= nil
    elseif not read_entry(line:find "[ \r]$" and line:match "^.*[^ \r]" or line) then
      return false
    end
    return event
  end

  local find, changes, counts, counted = events.find, sites.changes, sites.counts, sites.counted
  local heap, peak, is_at_peak, lines_before = 0, 0, false, input:position()
  for block, ends in read_block, input do
    local first = 1
    for i = 1, #ends do
      local after = ends[i]
      local event = find(events, block, first, after) or read_line(block:sub(first, after - 1))
      if event then
        heap = heap + changes[event]
        if heap > peak then
          peak, is_at_peak = heap, true
        elseif is_at_peak then
          sites:apply_counts(peak)
          is_at_peak = false
        end
        local count = counts[event]
        counts[event] = count + 1
        if count == 0 then
          counted[#counted + 1] = event
        end
      elseif event == false then
        local message = "%s:%d: expected a record that refers only to those above it, not %s"
        local line = pk.text.quote(block:sub(first, after - 1))
        return nil, message:format(input.name, lines_before + i, line)
      end
      first = after + 1
    end
    lines_before = lines_before + #ends
  end

  sites:apply_counts(peak)
  sites:charge_allocations(now, now)
  if not sites:charge_held() then
    return nil, "the file is damaged: more is freed than was allocated"
  end
  input.may_lack_newline = true
  if not is_whole then
    builder:cut(input.name .. ": the file is cut off, so 'leaked' is what was held at that point")
  end
  return builder:finish()
end

return heaptrack
