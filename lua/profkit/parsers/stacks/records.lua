--- Makes a profile of the records that the readers find, and gives meaning to their frames.

local pk = require "profkit"

---Where kernel stacks start: on Linux for x86 and Arm, then on DTrace's systems.
-- stylua: ignore
local KERNEL_ROOTS = {
  "entry_SYS", "entry_INT80", "asm_", "ret_from_", "secondary_startup", "common_startup",
  "system_call", "page_fault", ".*_interrupt%f[^%w_]", "el[01][th]?_", "0?x?ffff%x%x%x%x%x%x%x%x%x",
  "unix`", "genunix`", "kernel[%w.]*`", "mach_kernel`", "vmlinux`",
}
local NO_MODULE = { ["[unknown]"] = true, unknown = true, inlined = true }

---The records of one metric: their `places` among all records, and their `values` and `labels`.
---@alias profkit.stacks.Series { metric: profkit.Metric, places: table, values: table, labels: table, [string]: any }

---A frame's text without its indent, or the number and address that some tools put first.
---@param line string
---@return string
local function symbol_of(line)
  local text = line:match "^%s*(.*%S)"
  text = text:match "^#%d+ +(.+)" or text
  local address, rest = text:match "^(0?x?%x%x%x%x+) +(.+)"
  return address and address:find "%d" and rest or text
end

---@param text string
---@return string
local function without_offset(text)
  return text:match "^(.+)%+%d+$" or text:match "^(.+)%+0x%x+$" or text
end

---Reads ``module`name+0x1f``, `name+31 (module)`, `name+0x1f [module]` or `name+31@file:line`.
---@param builder profkit.Builder
---@param text string
---@return integer
local function frame_of(builder, text)
  local function match(sign, pattern) -- most patterns are slow to fail, and the sign is quick
    if text:find(sign, 1, true) then
      return text:match(pattern)
    end
  end
  local placed, file, line = match("@", "^(.+)@([^@]+):(%d%d?%d?%d?%d?%d?%d?%d?)$")
  text = (placed or text):gsub("^%[inlined%] ", "")
  local module, name = match("`", "^([^`]+)`(.+)")
  if not name then
    name, module = match(" [", "^(.+) %[([^%s%]]+)%]$")
  end
  if not name then -- parentheses also end a name, so these must hold a path or follow an offset
    name, module = match(" (", "^(.+) %(([/[].*)%)$")
  end
  if not name then
    name, module = match(" (", "^(.+%+0?x?%x+) %((.+)%)$")
  end
  name = without_offset(name or text)
  if NO_MODULE[module] then
    module = nil
  end
  return builder:at(builder:fn { name = name, module = module, file = file }, tonumber(line))
end

---As `frame_of`, but symbols that differ only in a final offset, as most do, are read once.
---@param builder profkit.Builder
---@return fun(symbol: string): integer
local function frame_finder(builder)
  local known = {}
  return function(symbol)
    local stem = without_offset(symbol)
    if stem == symbol then
      return frame_of(builder, symbol)
    end
    known[stem] = known[stem] or frame_of(builder, symbol)
    return known[stem]
  end
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param max_frames integer? the depth at which the tool cuts a stack off
---@return profkit.stacks.Records
return function(input, builder, max_frames)
  ---@class profkit.stacks.Records
  ---@field series profkit.stacks.Series[] those to keep
  ---@field nodes profkit.Column of all records, after `scan`
  local records = {}
  local frames, symbols, starts_kernel = {}, {}, {} -- by the number of a distinct frame line
  local frame_for = frame_finder(builder)
  local seen, taken, added = 0, 0, 0 -- frame lines: so far, in stacks, and in records
  -- The stacks that are not yet nodes, as runs of frame lines; and the last stack of each record.
  local starts, sizes, last_stacks = {}, {}, {}
  local count, has_stack, skipped, first_skipped = 0, false, 0, nil

  ---The nodes of the latest records, from the numbers of the frame lines after the first `offset`.
  local function make_nodes(lines, offset)
    local shifts, lengths, depths, total, first, truncated = {}, {}, {}, 0, 1, nil
    local function is_kernel(stack)
      local root = lines[starts[stack] + sizes[stack] - offset]
      if starts_kernel[root] == nil then
        starts_kernel[root] = pk.text.has_line(symbols[root], table.unpack(KERNEL_ROOTS))
      end
      return starts_kernel[root]
    end
    local function append(start, size)
      shifts[#shifts + 1], lengths[#lengths + 1], total = start - total, size, total + size
    end
    for i, last in ipairs(last_stacks) do
      if last == first + 1 and is_kernel(last) and not is_kernel(first) then
        starts[first], starts[last] = starts[last], starts[first]
        sizes[first], sizes[last] = sizes[last], sizes[first]
      end
      local before = total
      for stack = first, last do
        append(starts[stack] - offset, sizes[stack])
      end
      if last >= first and sizes[last] == max_frames then
        truncated = builder:fn { name = "[truncated]" }
        append(#lines, 1)
      end
      depths[i], first = total - before, last + 1
    end
    starts, sizes =
      table.move(starts, first, #starts, 1, {}), table.move(sizes, first, #sizes, 1, {})
    last_stacks = {}
    local handles <close> = pk.column { lines:map(frames), truncated }
    local places <close> = pk.range(total) + pk.column(shifts):spread(pk.column(lengths))
    return builder:stacks(handles:gather(places), pk.column(depths), "leaf first")
  end

  ---Reads the rest of the input. `read` gives the text of a line that is a frame, and is not asked
  ---about that line again. It is called for every other line, and may then end a stack or a record.
  ---@param read fun(line: string): string?
  function records.scan(read)
    local nodes, rest, offset, others = {}, pk.column {}, 0, input:position()
    local function number_of(line)
      seen = input:position() - others - 1
      local text = read(line)
      if text then
        local number, symbol = #frames + 1, symbol_of(text)
        symbols[number], frames[number] = symbol, frame_for(symbol)
        return number
      end
      others = others + 1
    end
    for block in input:scan_lines(number_of) do
      local lines <close> = pk.column { rest, block }
      table.insert(nodes, make_nodes(lines, offset))
      rest, offset = lines:slice(added - offset + 1), added
    end
    seen, records.nodes = offset + #rest, pk.column(nodes)
  end

  ---Makes a stack of the frame lines since the last one, if there are any.
  ---@return boolean # whether the current record has a stack
  function records.end_stack()
    if seen > taken then
      starts[#starts + 1], sizes[#sizes + 1], taken = taken, seen - taken, seen
    end
    return seen > added
  end

  ---Forgets the frame lines since the last record.
  ---@return integer # how many there were
  function records.drop()
    local dropped = seen - added
    for stack = #starts, (last_stacks[#last_stacks] or 0) + 1, -1 do
      starts[stack], sizes[stack] = nil, nil
    end
    taken, added = seen, seen
    return dropped
  end

  ---Ends a record. Its stacks are in the script's order, which is taken to have the kernel's first
  ---unless the frames show otherwise.
  ---@param value number
  ---@param labels integer?
  ---@param series profkit.stacks.Series? if not the first
  function records.add(value, labels, series)
    series, has_stack = series or records.series[1], records.end_stack() or has_stack
    count, added, last_stacks[#last_stacks + 1] = count + 1, seen, #starts
    local i = #series.places + 1
    series.places[i], series.values[i], series.labels[i] = count, value, labels or false
  end

  ---@param name string
  ---@return profkit.stacks.Series
  function records.new_series(name)
    local metric = { name = name, kind = "sampled", period = 1 }
    return { metric = metric, places = {}, values = {}, labels = {} }
  end

  ---Notes a line, or so many, that are no part of a record, such as a message of the tool's.
  function records.skip(line, lines)
    skipped = skipped + (lines or 1)
    first_skipped = first_skipped or input:locate("skipped " .. pk.text.quote(line))
  end

  function records.warn_of_cut()
    local message = "the file is cut off; the largest values come last, so they are what is missing"
    builder:cut(input:locate(message))
  end

  function records.finish()
    if not has_stack then
      return nil,
        "there is no whole stack with a count or a sum; record with bpftrace's @[kstack, ustack] = count() "
          .. "or DTrace's @[stack(), ustack()] = count()"
    elseif first_skipped then
      local lines = pk.text.plural(skipped, "line")
      builder:warn(("%s; %s in all had no stack with a value"):format(first_skipped, lines))
    end
    for _, series in ipairs(records.series) do
      builder:samples {
        node = records.nodes:gather(pk.column(series.places)),
        cost = { [builder:metric(series.metric)] = pk.column(series.values) },
        labels = pk.column(series.labels),
      }
    end
    return builder:finish()
  end

  records.series = { records.new_series "samples" }
  return records
end
