--- The reports of macOS's `sample` and Activity Monitor. Their call graph has a tree for each thread,
--- in which a line's count includes its children's, and the count's column gives its depth.
---
---   9 Thread_71   DispatchQueue_1: com.apple.main-thread  (serial)
---   + 9 main  (in shop) + 41  [0x10384b549]  shop.c:30
---   +   7 pay  (in shop) + 12,40,...  [0x10384b610,0x10384b62c,...]  shop.c:12

local pk = require "profkit"

---The report has no state of a thread, but one that is in these calls of the kernel is blocked.
local IS_WAIT = {}
for name in
  ([[
  mach_msg_trap mach_msg2_trap mach_msg_overwrite_trap mach_wait_until clock_sleep_trap
  semaphore_wait_trap semaphore_timedwait_trap semaphore_wait_signal_trap semaphore_timedwait_signal_trap
  psynch_cvwait psynch_mutexwait psynch_rw_rdlock psynch_rw_wrlock ulock_wait ulock_wait2
  semwait_signal workq_kernreturn sigwait sigsuspend wait4 waitid
  kevent kevent64 kevent_qos kevent_id select pselect poll accept recvfrom recvmsg
]]):gmatch "%S+"
do
  IS_WAIT[name] = true
end

---@param text string of the frame at the top of a stack
---@return boolean?
local function is_waiting(text)
  if not text:find("(in lib", 1, true) then -- the patterns are slow to fail
    return false
  end
  local call = text:match "^_*([%w_]+)%S*  %(in libsystem_kernel%.dylib%)"
    or text:match "^_*([%w_]+)%S*  %(in libSystem%.B%.dylib%)"
  return call and IS_WAIT[call:gsub("_nocancel$", "")]
end

---@param line string such as `Date/Time:  2024-03-05 14:02:11.532 +0100`
---@return integer? # in seconds since 1970
local function date_in(line)
  local date = {
    line:match "^Date/Time: +(%d%d%d%d)%-(%d%d)%-(%d%d) (%d%d):(%d%d):(%d%d)%S* ([+-]%d%d)(%d%d)",
  }
  if not date[1] then
    return nil
  end
  local year, month, day, hour, minute, second, zone, zone_minutes =
    table.unpack(pk.column(date):map(tonumber):list())
  -- Years are counted from March, so that a leap day is the last of its year.
  year, month = month < 3 and year - 1 or year, (month + 9) % 12
  local days = 365 * year
    + year // 4
    - year // 100
    + year // 400
    + (153 * month + 2) // 5
    + day
    - 719469
  minute = minute - (date[7]:find "^%-" and -zone_minutes or zone_minutes)
  return ((days * 24 + hour - zone) * 60 + minute) * 60 + second
end

---The lines of a call graph. Its roots are threads, each with its `labels`.
---@alias profkit.sample.Graph { tree: profkit.IndentedTree, roots: profkit.Column, labels: table[], ns: number? }

---@param text string such as `Thread_71: worker   DispatchQueue_5: io  (serial)`
---@return table<string, string>?
local function labels_of(text)
  local thread, queue = text:match "^(.-) +DispatchQueue_(.*)"
  local id, name = (thread or text):match "^Thread_(%w+):? *(.*)"
  queue = queue and (queue:match "^%d+: (.*)  %(%a+%)$" or queue:match "^%d+: (.*)" or queue)
  return id and { thread = name ~= "" and name or "Thread_" .. id, tid = id, queue = queue }
end

---If the file stops within a call graph, the lines still open lose their self cost, as some of that
---belongs to the children that are missing.
---@param tree profkit.IndentedTree
local function drop_open_lines(tree)
  local counts, line = tree.self:list(), #tree.self
  while line do
    counts[line], line = 0, tree.parent[line]
  end
  tree.self = pk.column(counts)
end

---@param input profkit.Input
---@param tree profkit.IndentedTree
---@param ns number? between samples
---@return profkit.sample.Graph
local function graph_of(input, tree, ns)
  local function fail(line, message)
    error(("%s:%d: %s"):format(input.name, line, message), 0)
  end
  local roots, labels = tree.parent:fill(0):where { [0] = true }, {}
  for i, root in pairs(roots) do
    local is_cut_short = tree.line[root] == input:position() and input:is_unterminated()
    labels[i] = labels_of(tree.text[root])
      or is_cut_short and {}
      or fail(tree.line[root], "expected a thread, not " .. pk.text.quote(tree.text[root]))
  end
  if tree.excess_line then
    fail(tree.excess_line, "the counts of a function's callees add up to more than its own")
  end
  return { tree = tree, roots = roots, labels = labels, ns = ns }
end

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.sample.Graph[]
---@return { command: string?, recorded: integer? }
local function read_graphs(input, builder)
  local graphs, facts, ns = {}, {}, nil
  for line in input:lines() do
    local ms = tonumber(line:match "^Analysis of sampling .* every ([%d.]+) millisecond") or 0
    ns = ms > 0 and (math.tointeger(ms * 1e6) or ms * 1e6) or ns
    facts.command = facts.command or line:match "^Path: +(.*%S)"
    facts.recorded = facts.recorded or date_in(line)
    if line:find "^Call graph:" then
      local tree = input:scan_indented("# ", " +!:|")
      local last_line = tree.line[#tree.line]
      graphs[#graphs + 1] = last_line and graph_of(input, tree, ns)
      if (input:peek_line() or ""):find "^%s" then
        input:reject(input:line() or "", "a count and a frame", builder)
      end
      local is_at_end = last_line and not input:peek_line()
      if is_at_end and (input:position() == last_line or input:is_unterminated()) then
        drop_open_lines(tree)
        builder:cut(
          input:locate "the file is cut off; only the calls that it lists in full are counted"
        )
      end
    end
  end
  return graphs, facts
end

---Gives the frame of each text, such as `pay  (in shop) + 12  [0x10384b610]  shop.c:12`. Inlined
---code has no frame, so a function may show several files. Its own is the one nearest its start.
---@param builder profkit.Builder
---@param graphs profkit.sample.Graph[]
---@return fun(text: string): integer
local function frames_of(builder, graphs)
  local places, nearest = {}, {}
  local function read_place(text)
    local name, module, rest = text:match "^(.-)  %(in (.-)%)( +[+[l].*)"
    if not name then
      rest, name, module = "", text:match "^(.-)  %(in (.*)%)$"
    end
    name = name or text:match "^(.-)  %[0x" or text
    module = module ~= "<unknown binary>" and module or nil
    -- Line 0 is for code that the compiler made up.
    local file, line = rest:match "%]  +(.+):([1-9]%d?%d?%d?%d?%d?%d?%d?)$"
    local key, offset = name .. "\n" .. (module or ""), tonumber(rest:match "^ %+ (%d+)")
    if file and (not nearest[key] or (offset or math.huge) < nearest[key].offset) then
      nearest[key] = { file = file, offset = offset or math.huge }
    end
    return { name = name, module = module, file = file, line = tonumber(line), key = key }
  end
  for _, graph in ipairs(graphs) do
    for _, text in ipairs(graph.tree.text:distinct():list()) do
      places[text] = places[text] or read_place(text)
    end
  end
  local fn = {} -- reused, so that the builder checks its fields once
  return function(text)
    local place = places[text]
    fn.name, fn.module, fn.file = place.name, place.module, (nearest[place.key] or place).file
    return builder:at(builder:fn(fn), place.line, place.file ~= fn.file and place.file or nil)
  end
end

---@param builder profkit.Builder
---@param graph profkit.sample.Graph
---@param frame_of fun(text: string): integer
---@param period number the cost of one sample
local function add_samples(builder, graph, frame_of, period)
  local tree, count = graph.tree, #graph.tree.self
  local costly = tree.self:where(function(samples)
    return samples > 0
  end)
  local frames = tree.text:gather(pk.range(count) + tree.parent * 0) -- a thread's line has none
  local threads = pk.range(#graph.roots):spread(graph.roots:differences(count + 1)):gather(costly)
  local waits = tree.text:gather(costly):map(function(text)
    return is_waiting(text) and 1 or 0
  end)
  builder:samples {
    node = assert(builder:tree(frames, tree.parent, costly, frame_of)),
    cost = tree.self:gather(costly) * period,
    labels = (threads * 2 + waits):map(function(key)
      local labels = graph.labels[key // 2]
      labels.activity = key % 2 == 1 and "waiting" or "running"
      return builder:labels(labels)
    end),
  }
end

---@type profkit.Parser
local sample = { about = "the reports of macOS's `sample` and Activity Monitor" }

function sample.detect(head)
  return (head:find("Analysis of sampling ", 1, true) or head:find("Call graph:", 1, true))
    and pk.text.has_line(head, "Analysis of sampling [^\n]* every %d", "Call graph:%s+%d+ Thread_")
end

function sample.parse(input)
  local builder <close> = input:builder { metrics = {} }
  input:skip_text_above(builder, function(line)
    return line:find "^Analysis of sampling " or line:find "^Process: " or line:find "^Call graph:"
  end, function(line)
    return line:find "^Sampling "
  end)
  local graphs, facts = read_graphs(input, builder)
  if not (graphs[1] and graphs[1].labels[1].tid) then
    return nil, "expected threads under 'Call graph:'; the report is cut off, or has no samples"
  end
  local intervals = pk.column(graphs):map(function(graph)
    return graph.ns
  end)
  local longest, frame_of = intervals:max(), frames_of(builder, graphs)
  local is_time = longest ~= intervals:min() -- samples at different intervals add up only as time
  local unit, period = is_time and "ns" or "count", is_time and longest or 1
  builder:metric {
    name = "samples",
    kind = "sampled",
    unit = unit,
    period = period,
    interval = longest,
  }
  for _, graph in ipairs(graphs) do
    add_samples(builder, graph, frame_of, is_time and graph.ns or period)
  end
  return builder:finish(facts)
end

return sample
