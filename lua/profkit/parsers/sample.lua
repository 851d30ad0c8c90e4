--- The reports of macOS's `sample` and Activity Monitor. Their call graph has a tree for each thread,
--- in which a line's count includes its children's, and the count's column gives its depth.
---
---   9 Thread_71   DispatchQueue_1: com.apple.main-thread  (serial)
---   + 9 main  (in shop) + 41  [0x10384b549]  shop.c:30
---   +   7 pay  (in shop) + 12,40,...  [0x10384b610,0x10384b62c,...]  shop.c:12

local lpeg = require "lpeg"
local pk = require "profkit"

local INDENT, SPACE = " " * lpeg.S " +!:|" ^ 0, lpeg.S " \t"
---Gives the positions of a line's count and of its text.
local ENTRY = INDENT * lpeg.Cp() * lpeg.R "09" ^ 1 * " " * lpeg.Cp() * SPACE ^ 0 * (1 - SPACE)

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
---@return "waiting"|"running"
local function activity_in(text)
  if not text:find("(in lib", 1, true) then -- the patterns are slow to fail
    return "running"
  end
  local call = text:match "^_*([%w_]+)%S*  %(in libsystem_kernel%.dylib%)"
    or text:match "^_*([%w_]+)%S*  %(in libSystem%.B%.dylib%)"
  return call and IS_WAIT[call:gsub("_nocancel$", "")] and "waiting" or "running"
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

---Its lines, as parallel lists of `text` (a place among the distinct ones), `parent` and `self`.
---@alias profkit.sample.Thread { text: table, parent: table, self: table, labels: table?, ns: number? }

---@param text string such as `Thread_71: worker   DispatchQueue_5: io  (serial)`
---@return table<string, string>?
local function labels_of(text)
  local thread, queue = text:match "^(.-) +DispatchQueue_(.*)"
  local id, name = (thread or text):match "^Thread_(%w+):? *(.*)"
  queue = queue and (queue:match "^%d+: (.*)  %(%a+%)$" or queue:match "^%d+: (.*)" or queue)
  return id and { thread = name ~= "" and name or "Thread_" .. id, tid = id, queue = queue }
end

---Reads every call graph. If the file stops within one, the lines still open lose their self cost, as
---some of that belongs to the children that are missing.
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.sample.Thread[] threads
---@return string[] texts
---@return { command: string?, recorded: integer? }
local function read_graphs(input, builder)
  local known <close>, match, number_at = pk.memo(), ENTRY.match, pk.text.number_at
  local threads, texts, open, columns, depth = {}, {}, {}, { [0] = 0 }, 0
  local find, facts = known.find, {}
  local is_in_graph, ns, last, self, parents, text_places, entry
  for line in input:lines() do
    local column, first = match(ENTRY, is_in_graph and line or "")
    local text = column and find(known, line, first, #line + 1)
    if column and not text and not input:is_unterminated() then
      text, texts[#texts + 1] = #texts + 1, line:match("^.*%S", first) or ""
      known:add(line:sub(first), text)
    end
    if text then
      while columns[depth] >= column do
        depth = depth - 1
      end
      local count, parent = number_at(line, column), open[depth]
      if not parent then
        local thread = { self = { count }, parent = { false }, text = { false }, ns = ns }
        thread.labels = labels_of(texts[text]) or input:reject(line, "a thread", builder)
        self, parents, text_places, entry = thread.self, thread.parent, thread.text, 1
        table.insert(threads, thread)
      elseif count > self[parent] then
        input:fail "the counts of a function's callees add up to more than its own"
      else
        entry, self[parent] = entry + 1, self[parent] - count
        self[entry], parents[entry], text_places[entry] = count, parent, text
      end
      depth, open[depth + 1], columns[depth + 1] = depth + 1, entry, column
    elseif line:find "^%S" then
      local ms = tonumber(line:match "^Analysis of sampling .* every ([%d.]+) millisecond") or 0
      ns = ms > 0 and (math.tointeger(ms * 1e6) or ms * 1e6) or ns
      facts.command = facts.command or line:match "^Path: +(.*%S)"
      facts.recorded = facts.recorded or date_in(line)
      is_in_graph, depth = line:find "^Call graph:", 0
    elseif is_in_graph and line:find "%S" then
      input:reject(line, "a count and a frame", builder)
    end
    last = line
  end
  if is_in_graph and (last:find "%S" or input:is_unterminated()) then
    for i = 1, depth do
      self[open[i]] = 0
    end
    local message = "the file is cut off; only the calls that it lists in full are counted"
    builder:cut(input:locate(message))
  end
  return threads, texts, facts
end

---Gives the frame of each text, such as `pay  (in shop) + 12  [0x10384b610]  shop.c:12`. Inlined
---code has no frame, so a function may show several files. Its own is the one nearest its start.
---@param builder profkit.Builder
---@param texts string[]
---@return fun(text: integer): integer
local function frames_of(builder, texts)
  local places, nearest = {}, {}
  for i, text in ipairs(texts) do
    local name, module, rest = text:match "^(.-)  %(in (.-)%)( +[+[l].*)"
    if not name then
      rest, name, module = "", text:match "^(.-)  %(in (.*)%)$"
    end
    name = name or text:match "^(.-)  %[0x" or text
    module = module ~= "<unknown binary>" and module or nil
    -- Line 0 is for code that the compiler made up.
    local file, line = rest:match "%]  +(.+):([1-9]%d?%d?%d?%d?%d?%d?%d?)$"
    local key, offset = name .. "\n" .. (module or ""), tonumber(rest:match "^ %+ (%d+)")
    places[i] = { name = name, module = module, file = file, line = tonumber(line), key = key }
    if file and (not nearest[key] or (offset or math.huge) < nearest[key].offset) then
      nearest[key] = { file = file, offset = offset or math.huge }
    end
  end
  return function(text)
    local place = places[text]
    if not place.frame then
      local file = nearest[place.key] and nearest[place.key].file
      local fn = builder:fn { name = place.name, module = place.module, file = file }
      place.frame = builder:at(fn, place.line, place.file ~= file and place.file or nil)
    end
    return place.frame
  end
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
  local threads, texts, facts = read_graphs(input, builder)
  if not threads[1] then
    return nil, "expected threads under 'Call graph:'; the report is cut off, or has no samples"
  end
  local intervals = pk.column(threads):map(function(thread)
    return thread.ns
  end)
  local longest, frame_of = intervals:max(), frames_of(builder, texts)
  local is_time = longest ~= intervals:min() -- samples at different intervals add up only as time
  local unit, period = is_time and "ns" or "count", is_time and longest or 1
  builder:metric {
    name = "samples",
    kind = "sampled",
    unit = unit,
    period = period,
    interval = longest,
  }
  for _, thread in ipairs(threads) do
    local counts, parents = pk.column(thread.self), pk.column(thread.parent)
    local costly = counts:where(function(count)
      return count > 0
    end)
    local lines, labels = pk.column(thread.text), thread.labels or {}
    local sets = {}
    for _, activity in ipairs { "running", "waiting" } do
      labels.activity = activity
      sets[activity] = builder:labels(labels)
    end
    builder:samples {
      node = assert(builder:tree(lines, parents, costly, frame_of)),
      cost = counts:gather(costly) * (is_time and thread.ns or period),
      labels = lines:gather(costly):fill(0):map(function(text)
        return sets[activity_in(texts[text] or "")]
      end),
    }
  end
  return builder:finish(facts)
end

return sample
