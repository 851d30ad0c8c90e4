--- Valgrind's Massif: snapshots of one heap, of which some have a tree.
--- A tree is inverted: its first line is the allocator, and a line's children are its callers.
---
---   n1: 900 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
---    n1: 900 0x1091A4: grow (list.c:12)
---     n0: 900 0x109210: main (list.c:30)

local pk = require "profkit"

local BELOW_THRESHOLD, TRUNCATED = "(below threshold)", "[truncated]"
local UNDETAILED = "(since the last detailed snapshot)"
local METRICS =
  { { name = "peak", unit = "bytes" }, { name = "live", unit = "bytes", level = true } }
local PEAK, LIVE = 1, 2
---What Massif's time counts, unless it is in ms.
local COUNTED = { i = "instructions", B = "bytes allocated or freed" }
local DEFAULT_DEPTH = 30
local LATEST = 1 << 60
---Massif takes a new peak only when the last is passed by 1%, unless told otherwise.
local PEAK_INACCURACY = 1.01

---@class profkit.massif.Snapshot
---@field number string
---@field time integer in the file's `time_unit`
---@field size integer of the heap, its overhead and the stacks, by which Massif finds the peak
---@field heap integer the part of that which the program asked for
---@field is_peak? boolean
---@field tree? profkit.IndentedTree its numbers are the children and the bytes of each line
---@field held? profkit.massif.Held what that tree says, once it has been asked

---@alias profkit.massif.Held { nodes: profkit.Column, bytes: profkit.Column }
local NOTHING_HELD = { nodes = pk.column {}, bytes = pk.column {} }

---@param builder profkit.Builder
---@param text string what follows the bytes on a line of a tree
---@return integer
local function frame_of(builder, text)
  if text:find "^in %d+ places?,.* threshold" then
    return builder:fn { name = BELOW_THRESHOLD }
  end
  text = text:match "^0x%x+: (.*)" or text
  local name, file, line = text:match "^(.*) %((.+):(%d%d?%d?%d?%d?%d?%d?%d?)%)$"
  if name then
    return builder:at(builder:fn { name = name, file = file }, tonumber(line))
  end
  local unplaced, module = text:match "^(.*) %(in (.+)%)$"
  if not unplaced then
    unplaced, module = text:match "^(.*) %((/.+)%)$" -- as heaptrack_print writes it
  end
  return builder:fn { name = unplaced or text, module = module }
end

---Whether whole stacks start at a line.
---@param text string what follows the bytes on a line of a tree
---@return boolean
local function is_root(text)
  text = text:match "^0x%x+: (.*)" or text
  return pk.text.has_line(
    text,
    "main ",
    "%(below main%)",
    "_start ",
    "_*clone3? ",
    "in %d+ places?,"
  )
end

---Gives a function that finds what each stack holds in a snapshot with a tree. A line is a stack if it
---holds more than its children do.
---@param input profkit.Input
---@param builder profkit.Builder
---@param max_depth integer the most frames that Massif kept
---@return fun(snapshot: profkit.massif.Snapshot): profkit.massif.Held
local function tree_reader(input, builder, max_depth)
  local known = {}
  local function known_frame(text)
    known[text] = known[text] or frame_of(builder, text ~= "" and text or "???")
    return known[text]
  end
  return function(snapshot)
    local tree = snapshot.tree
    if snapshot.held or not tree then
      return snapshot.held or NOTHING_HELD
    elseif tree.excess_line then
      local message = "%s: snapshot %s is damaged: a function holds less than its callers do"
      error(message:format(input.name, snapshot.number), 0)
    end
    local holding = tree.self:where(function(bytes)
      return bytes > 0
    end)
    local handles = pk.column({ false, tree.text:slice(2):map(known_frame) }):list()
    local parents, frames, depths, count = tree.parent:list(), {}, {}, 0
    for i, line in ipairs(holding:list()) do
      local before = count
      if line == 1 or tree.indent[line] >= max_depth and not is_root(tree.text[line]) then
        count = count + 1
        frames[count] = builder:fn { name = line == 1 and builder.NO_STACK or TRUNCATED }
      end
      while line > 1 do
        count = count + 1
        frames[count], line = handles[line], parents[line]
      end
      depths[i] = count - before
    end
    local nodes = builder:stacks(pk.column(frames), pk.column(depths))
    snapshot.held = { nodes = nodes, bytes = tree.self:gather(holding) }
    return snapshot.held
  end
end

---Adds one sample for each node whose bytes do not cancel out.
---@param builder profkit.Builder
---@param held profkit.massif.Held
---@param metric integer
---@param time integer?
local function charge(builder, held, metric, time)
  local nodes, bytes = held.nodes:group(held.bytes)
  local order = nodes:order()
  local kept = order:gather(bytes:gather(order):where(function(sum)
    return sum ~= 0
  end))
  builder:samples { node = nodes:gather(kept), cost = { [metric] = bytes:gather(kept) }, time = time }
end

---Reads the lines of a tree. Gives nil if the file stops among them.
---@param input profkit.Input
---@return profkit.IndentedTree?
local function read_tree(input)
  local tree, depth = input:scan_indented "n#: #", 0
  local expected = { [0] = 1 } -- by depth, how many lines have been announced and are yet to come
  local indents, children = tree.indent:list(), tree[1]:list()
  for i = 1, #indents do
    if indents[i] ~= depth then
      local wanted = depth < 0 and "the end of the tree"
        or ("a line of the tree, indented by %d"):format(depth)
      local message = "%s:%d: expected %s, not a line that is indented by %d"
      error(message:format(input.name, tree.line[i], wanted, indents[i]), 0)
    end
    expected[depth], expected[depth + 1], depth = expected[depth] - 1, children[i], depth + 1
    while expected[depth] == 0 do
      depth = depth - 1
    end
  end
  if depth < 0 then
    local lacks_newline = input:is_unterminated() and input:position() == tree.line[#indents]
    return (not lacks_newline or tree.text[#indents]:find "%)$") and tree or nil
  end
  local line = input:line()
  if line and not input:is_unterminated() then
    local message = "expected a line of the tree, indented by %d, not %s"
    input:fail(message:format(depth, pk.text.quote(line)))
  end
end

---Gives a function that takes each snapshot in turn, and adds how the heap changed since the one
---before. A snapshot with no tree tells only by how much.
---@param builder profkit.Builder
---@param held_in fun(snapshot: profkit.massif.Snapshot): profkit.massif.Held
---@return fun(snapshot: profkit.massif.Snapshot, time: integer?)
local function level_follower(builder, held_in)
  local held, size, undetailed = NOTHING_HELD, 0, nil
  return function(snapshot, time)
    if snapshot.tree or snapshot.heap == 0 then
      local now = held_in(snapshot)
      local changes = {
        nodes = pk.column { now.nodes, held.nodes, undetailed or false },
        bytes = pk.column { now.bytes, -held.bytes, held.bytes:sum() - size },
      }
      charge(builder, changes, LIVE, time)
      held, size = now, now.bytes:sum()
    elseif snapshot.heap ~= size then
      undetailed = undetailed or builder:node(nil, UNDETAILED)
      builder:charge(undetailed, { [LIVE] = snapshot.heap - size }, { time = time })
      size = snapshot.heap
    end
  end
end

---@param builder profkit.Builder
---@param snapshots profkit.massif.Snapshot[]
---@param last_tree integer the place of the last that has a tree, or an empty heap
---@param held_in fun(snapshot: profkit.massif.Snapshot): profkit.massif.Held
---@param node integer any that the profile has
---@param tick integer the profile's steps of time in one of the file's
local function add_levels(builder, snapshots, last_tree, held_in, node, tick)
  local follow, time = level_follower(builder, held_in), -1
  held_in(snapshots[last_tree]) -- first, so that functions are in one order whatever is needed
  for place, snapshot in ipairs(snapshots) do
    local elapsed = math.min(snapshot.time - snapshots[1].time, LATEST // tick) * tick
    -- Snapshots at one time are put a moment apart, so that each is a level of its own.
    time = math.max(elapsed, time + 1)
    if builder.keeps_time or place == last_tree or place == #snapshots then
      follow(snapshot, time)
    end
  end
  -- The run lasts from the first snapshot to the last, whenever the heap changed.
  builder:charge(node, { [LIVE] = 0 }, { time = 0, duration = time })
end

---Gives the peak, or else the largest snapshot with a tree; and the largest of all.
---@param input profkit.Input
---@param builder profkit.Builder
---@param visit fun(snapshot: profkit.massif.Snapshot) is given each whole one
---@return profkit.massif.Snapshot? chosen
---@return profkit.massif.Snapshot largest
local function read_snapshots(input, builder, visit)
  local snapshot = { number = "0", time = 0, size = 0, heap = 0 } ---@type profkit.massif.Snapshot
  local chosen, largest, is_whole = nil, snapshot, true
  local has_peak, has_fallen = false, false
  for line in input:lines() do
    local key, value = line:match "^([%a_]+)=(%S+)%s*$"
    if key == "snapshot" then
      snapshot, is_whole = { number = value, time = snapshot.time, size = 0, heap = 0 }, false
    elseif key == "heap_tree" and snapshot.tree then
      input:reject(line, "one tree to a snapshot", builder)
    elseif key == "heap_tree" and (value == "detailed" or value == "peak") then
      snapshot.is_peak, snapshot.tree = value == "peak", read_tree(input)
      is_whole = snapshot.tree ~= nil
      if is_whole and snapshot.tree.text[1]:find "^%l+Bk? : " then
        input:fail "this is an execution tree; save it for callgrind, under a name that ends in .kcg"
      elseif is_whole and snapshot.is_peak and has_peak then
        input:fail "this is a second peak; to add two profiles, name both files"
      elseif
        is_whole
        and (not chosen or snapshot.is_peak or not has_peak and snapshot.size >= chosen.size)
      then
        chosen = snapshot
      end
      has_peak = has_peak or is_whole and snapshot.is_peak
    elseif key == "heap_tree" and value == "empty" then
      is_whole = true
    elseif key == "time" then
      snapshot.time = math.max(math.tointeger(tonumber(value)) or 0, snapshot.time)
    elseif key and key:find "^mem_" and value:find "^%d+$" then
      snapshot.size = snapshot.size + tonumber(value)
      snapshot.heap = key == "mem_heap_B" and tonumber(value) or snapshot.heap
      largest = snapshot.size > largest.size and snapshot or largest
    elseif line:find "^%s*[^#%s]" and not line:find "^[%l_]+:" then
      input:reject(line, "a field of a snapshot", builder)
    elseif line:find "^#" then
      is_whole = false -- the rule above the next snapshot
    end
    if key == "heap_tree" and is_whole then
      visit(snapshot)
    end
    has_fallen = has_fallen or key == "heap_tree" and snapshot.size * PEAK_INACCURACY < largest.size
  end
  if not is_whole then
    builder:cut(input:locate "the file is cut off; its last snapshot is left out")
  elseif has_fallen and not has_peak then -- Massif marks a peak whenever memory has been freed
    builder:cut(input:locate "the file is cut off before its peak")
  elseif not has_peak then
    local message =
      "the file may be cut off: it marks no peak, which is right only if the program freed nothing"
    builder:cut(input:locate(message), "maybe")
  end
  return chosen, largest
end

---@type profkit.Parser
local massif = { about = "Valgrind's heap profiler, Massif" }

function massif.detect(head)
  return head:find("\ntime_unit: ", 1, true)
      and pk.text.has_line(head, "cmd: [^\n]*%s+time_unit: ", "snapshot=%d")
    or head:find("\nMassif arguments: ", 1, true)
end

function massif.parse(input)
  if input:peek(64 * 1024):find("\nMassif arguments: ", 1, true) then
    return nil, "this is a report from ms_print; read the massif.out file that it was made from"
  end
  local builder <close> = input:builder { metrics = METRICS }
  input:skip_text_above(builder, function(line)
    return line:find "^desc:" or line:find "^cmd:" or line:find "^#%-%-%-%-%-%-%-%-%-%-%-%s*$"
  end)
  local max_depth, command, time_unit = DEFAULT_DEPTH, nil, nil
  input:skip_to(function(line) -- the command may take several lines
    max_depth = tonumber(line:match "^desc:.* %-%-depth=(%d+)") or max_depth
    command = command or line:match "^cmd: (.*%S)"
    time_unit = line:match "^time_unit: (%a+)" or time_unit
    return line:find "^snapshot=%d"
  end)
  local snapshots, last_tree = {}, nil
  local chosen, largest = read_snapshots(input, builder, function(snapshot)
    if snapshot.tree or snapshot.heap == 0 then
      if last_tree and not builder.keeps_time then -- the level at the end needs only the last tree
        snapshots[last_tree] = { time = snapshots[last_tree].time, heap = 0 }
      end
      last_tree = #snapshots + 1
    end
    table.insert(snapshots, snapshot)
  end)
  if not (chosen and last_tree) then
    return nil, "no snapshot has a tree: the file is cut off, or the run needs --detailed-freq=1"
  end
  local held_in = tree_reader(input, builder, max_depth)
  charge(builder, held_in(chosen), PEAK)
  local node = held_in(chosen).nodes[1] or builder:node(nil, builder.NO_STACK)
  add_levels(builder, snapshots, last_tree, held_in, node, time_unit == "ms" and 1000000 or 1)
  if not chosen.is_peak and largest.heap > chosen.heap then
    builder:stack({}, largest.heap - chosen.heap)
    local message = "%s: snapshot %s is the largest but has no tree, so what it holds beyond snapshot "
      .. "%s is %s; record with --detailed-freq=1"
    builder:warn(message:format(input.name, largest.number, chosen.number, builder.NO_STACK))
  elseif largest.size > chosen.size * PEAK_INACCURACY then
    local message = "%s: snapshot %s is larger than the marked peak, %s against %s with overhead; "
      .. "Massif looks for a peak only when memory is freed, and the metric live has every snapshot"
    local sizes = { pk.units.format(largest.size, "bytes"), pk.units.format(chosen.size, "bytes") }
    builder:warn(message:format(input.name, largest.number, table.unpack(sizes)))
  elseif chosen.heap == 0 and chosen.size > 0 then
    local message = "%s: the heap is empty at the peak, whose %s are the threads' stacks; for the heap's "
      .. "own peak, record without --stacks=yes"
    builder:warn(message:format(input.name, pk.units.format(chosen.size, "bytes")))
  end
  return builder:finish {
    command = command,
    time_unit = time_unit ~= "ms" and (COUNTED[time_unit] or "steps") or nil,
  }
end

return massif
