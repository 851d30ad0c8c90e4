--- The reports of macOS's `sample` and Activity Monitor. Their call graph has a tree for each thread,
--- in which a line's count includes its children's, and the count's column gives its depth.
---
---   9 Thread_71   DispatchQueue_1: com.apple.main-thread  (serial)
---   + 9 main  (in shop) + 41  [0x10384b549]  shop.c:30
---   +   7 pay  (in shop) + 12,40,...  [0x10384b610,0x10384b62c,...]  shop.c:12

local pk = require "profkit"

local ENTRY = "^ [ +!:|]*()(%d+) (.*%S)"

---The lines of the call graphs, as parallel lists.
---@class profkit.sample.Entries
---@field text (string|false)[] false for a thread
---@field parent table<integer, integer>
---@field self integer[]
---@field labels integer[]

---@param text string such as `Thread_71: worker   DispatchQueue_5: io  (serial)`
---@return table<string, string>?
local function labels_of(text)
  local thread, queue = text:match "^(.-) +DispatchQueue_(.*)"
  local id, name = (thread or text):match "^Thread_(%w+):? *(.*)"
  return id
    and {
      thread = name ~= "" and name or "Thread_" .. id,
      tid = id,
      queue = queue and (queue:match "^%d+: (.*)  %(%a+%)$" or queue:match "^%d+: (.*)" or queue),
    }
end

---Reads one call graph. If the file stops within it, the lines still open lose their self cost, as
---some of that belongs to the children that are missing.
---@param input profkit.Input
---@param builder profkit.Builder
---@param entries profkit.sample.Entries
local function read_graph(input, builder, entries)
  local open, columns, depth = {}, {}, 0
  local self, labels, has_ended = entries.self, nil, false
  for line in input:lines() do
    local column, digits, text = line:match(ENTRY)
    has_ended = not column and (line == "" or not input:is_unterminated())
    if line:find "^%S" then
      return
    elseif column and not input:is_unterminated() then
      while depth > 0 and columns[depth] >= column do
        depth = depth - 1
      end
      local entry, count, parent = #self + 1, tonumber(digits), open[depth]
      if not parent then
        labels = builder:labels(labels_of(text)) or input:reject(line, "a thread", builder)
      elseif count > self[parent] then
        input:fail "the counts of a function's callees add up to more than its own"
      else
        self[parent] = self[parent] - count
      end
      entries.text[entry], entries.parent[entry] = parent ~= nil and text, parent
      self[entry], entries.labels[entry] = count, labels
      depth = depth + 1
      open[depth], columns[depth] = entry, column
    elseif line:find "%S" then
      input:reject(line, "a count and a frame", builder)
    end
  end
  if not has_ended then
    for i = 1, depth do
      self[open[i]] = 0
    end
    builder:cut(
      input:locate "the file is cut off; only the calls that it lists in full are counted"
    )
  end
end

---@class profkit.sample.Place
---@field name string
---@field module? string
---@field offset number from the function's start
---@field file? string
---@field line? integer
---@field key? string its function's name and module
---@field frame? integer

---@param text string such as `pay  (in shop) + 12  [0x10384b610]  shop.c:12`
---@return profkit.sample.Place
local function place_of(text)
  local name, module, rest = text:match "^(.-)  %(in (.-)%)( +[+[l].*)"
  if not name then
    name, module = text:match "^(.-)  %(in (.*)%)$"
  end
  local file, line = (rest or ""):match "%]  +(.+):(%d%d?%d?%d?%d?%d?%d?%d?)$"
  local has_line = line and tonumber(line) > 0 -- 0 is for code that the compiler made up
  return {
    name = name or text:match "^(.-)  %[0x" or text,
    module = module ~= "<unknown binary>" and module or nil,
    offset = tonumber((rest or ""):match "^ %+ (%d+)") or math.huge,
    file = has_line and file or nil,
    line = has_line and tonumber(line) or nil,
  }
end

---Inlined code has no frame of its own, so one function may show several files. Its own is taken
---to be the one nearest its start.
---@param builder profkit.Builder
---@param texts (string|false)[]
---@return (integer|false)[]
local function frames_of(builder, texts)
  local places, earliest, frames = {}, {}, {}
  for _, text in ipairs(texts) do
    if text and not places[text] then
      local place = place_of(text)
      local key = place.name .. "\n" .. (place.module or "")
      places[text], place.key = place, key
      if place.file and (not earliest[key] or place.offset < earliest[key].offset) then
        earliest[key] = place
      end
    end
  end
  for i, text in ipairs(texts) do
    local place = places[text]
    if place and not place.frame then
      local file = earliest[place.key] and earliest[place.key].file
      local fn = builder:fn { name = place.name, module = place.module, file = file }
      place.frame = builder:at(fn, place.line, place.file ~= file and place.file or nil)
    end
    frames[i] = place and place.frame or false
  end
  return frames
end

---@type profkit.Parser
local sample = { about = "the reports of macOS's `sample` and Activity Monitor" }

function sample.detect(head)
  return (head:find("Analysis of sampling ", 1, true) or head:find("Call graph:", 1, true))
    and pk.text.has_line(head, "Analysis of sampling [^\n]* every %d", "Call graph:%s+%d+ Thread_")
end

function sample.parse(input)
  local builder <close> =
    input:builder { metrics = { { name = "samples", kind = "sampled", period = 1 } } }
  input:skip_text_above(builder, function(line)
    return line:find "^Analysis of sampling " or line:find "^Process: " or line:find "^Call graph:"
  end, function(line)
    return line:find "^Sampling "
  end)
  local entries = { text = {}, parent = {}, self = {}, labels = {} }
  for line in input:lines() do
    local milliseconds = tonumber(line:match "^Analysis of sampling .* every ([%d.]+) millisecond")
    if milliseconds and milliseconds > 0 then
      builder.metrics[1].interval = math.tointeger(milliseconds * 1e6) or milliseconds * 1e6
    elseif line:find "^Call graph:" then
      read_graph(input, builder, entries)
    end
  end
  if #entries.self == 0 then
    return nil, "expected threads under 'Call graph:'; the report is cut off, or has no samples"
  end
  local nodes = assert(builder:tree(frames_of(builder, entries.text), entries.parent))
  for entry, cost in ipairs(entries.self) do
    if cost > 0 then
      local node = entries.text[entry] and nodes[entry] or builder:node(nil, builder.NO_STACK)
      builder:charge(node, cost, { labels = entries.labels[entry] })
    end
  end
  return builder:finish()
end

return sample
