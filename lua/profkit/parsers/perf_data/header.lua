--- What describes a recording: its events, and the features that perf adds when it ends. A file has
--- them in sections, and a pipe in records. perf's perf.data-file-format.txt has the layouts.

local module = (...):match "^(.*)%."
local new_event = require(module .. ".events")

local PIPE_HEADER_SIZE, FILE_HEADER_SIZE, SECTION_SIZE = 16, 104, 16
local MIN_ATTRIBUTES, MAX_SECTION = 64, 64 << 20
local BUILD_IDS, OS_RELEASE, ARCHITECTURE, EVENT_NAMES, AUXTRACE, DIRECTORY = 2, 4, 6, 12, 18, 24
local TRACING_DATA, COMMAND_LINE, SAMPLE_TIMES = 1, 11, 21
local IS_READ = {
  [TRACING_DATA] = true,
  [COMMAND_LINE] = true,
  [BUILD_IDS] = true,
  [OS_RELEASE] = true,
  [ARCHITECTURE] = true,
  [EVENT_NAMES] = true,
  [SAMPLE_TIMES] = true,
}
local MODE_MASK, MODE_USER, HAS_ID_SIZE = 7, 2, 1 << 15

---@class profkit.PerfDataHeader
---@field input profkit.Input
---@field events profkit.PerfEvent[]
---@field build_ids table<string, string> by path
---@field woken_offsets table<integer, integer> by tracepoint, where its data says who was woken
---@field words string[] of perf's command line
---@field release? string the kernel's
---@field architecture? string
---@field first_time? integer of the samples, in ns
---@field last_time? integer
---@field stop? integer where the records end, if that is known
---@field was_killed? boolean
---@field lacks_features? boolean
local Header = {}
Header.__index = Header

---Ends the parse over something that only perf itself reads.
---@param what string
---@param path string? to give to perf, if not the input's
function Header:refuse(what, path)
  local message =
    "%s: profkit does not read %s; turn it into text with: perf script -i %s > profile.perf"
  error(message:format(self.input.name, what, path or self.input.name), 0)
end

---As string.unpack, for bytes that may be too few.
---@param format string
---@param bytes string
---@param position integer?
---@return any ...
function Header:unpack(format, bytes, position)
  local values = table.pack(pcall(string.unpack, "<" .. format, bytes, position))
  if values[2] == "not enough memory" and not values[1] then
    error(values[2], 0)
  elseif not values[1] then
    self.input:fail "the file is damaged: a record or section is too short for its fields"
  end
  return table.unpack(values, 2, values.n)
end

---@param bytes string
---@return string?
function Header.hex(bytes)
  return bytes:find "[^\0]" and ("%02x"):rep(#bytes):format(bytes:byte(1, -1)) or nil
end

---@param record string
function Header:add_build_id(record)
  local _, misc, _, _, id, size, _, path = self:unpack("I4I2I2 i4 c20 B c3 z", record)
  if misc & MODE_MASK <= MODE_USER then -- and not a guest's
    self.build_ids[path] = Header.hex(id:sub(1, misc & HAS_ID_SIZE ~= 0 and size or -1))
  end
end

---@param attributes string
---@param ids string
---@return profkit.PerfEvent
function Header:add_event(attributes, ids)
  if #attributes < MIN_ATTRIBUTES then
    self.input:fail "the file is damaged: an event's attributes are too short"
  end
  local event = new_event(attributes, ids)
  if event.has_lbr_stacks then
    self:refuse "stacks from --call-graph lbr"
  end
  table.insert(self.events, event)
  return event
end

---@param bytes string
function Header:name_events(bytes)
  local count, size, at = self:unpack("I4I4", bytes)
  for i = 1, math.min(count, #self.events) do
    local ids, name, after = self:unpack("I4s4", bytes, at + size)
    self.events[i].name, at = name:match "^[^\0]*", after + 8 * ids
  end
end

---The formats of tracepoints, as text.
---@param bytes string
function Header:add_tracing_data(bytes)
  for id, at in bytes:gmatch "name: sched_wak%l%l%l?\nID: (%d%d?%d?%d?%d?)\n()" do
    local offset = bytes:sub(at, at + 1024):match " pid;\toffset:(%d%d?%d?);"
    self.woken_offsets[tonumber(id)] = offset and tonumber(offset)
  end
end

---@param feature integer
---@param bytes string
function Header:add_feature(feature, bytes)
  if feature == BUILD_IDS then
    local at = 1
    while at <= #bytes do
      local size = self:unpack("I2", bytes, at + 6)
      self:add_build_id(bytes:sub(at, at + size - 1))
      at = at + size
    end
  elseif feature == TRACING_DATA then
    self:add_tracing_data(bytes)
  elseif feature == COMMAND_LINE then
    local count, at = self:unpack("I4", bytes)
    for i = 1, count do
      local word, after = self:unpack("s4", bytes, at)
      self.words[i], at = word:match "^[^\0]*", after
    end
  elseif feature == OS_RELEASE then
    self.release = self:unpack("s4", bytes):match "^[^\0]*"
  elseif feature == ARCHITECTURE then
    self.architecture = self:unpack("s4", bytes):match "^[^\0]*"
  elseif feature == EVENT_NAMES then
    self:name_events(bytes)
  elseif feature == SAMPLE_TIMES then
    local first, last = self:unpack("i8i8", bytes)
    if 0 < first and first <= last then -- perf fills them in only when it looks for build ids
      self.first_time, self.last_time = first, last
    end
  end
end

---The section that an offset and a size stand for; nil if the file stops before its end.
---@param bytes string
---@param position integer
---@return string?
function Header:section(bytes, position)
  local offset, size = self:unpack("i8i8", bytes, position)
  if offset < 0 or size < 0 or size > MAX_SECTION then
    self.input:fail "the file is damaged: a section is out of bounds"
  end
  local section = self.input:_read_at(offset, size)
  return #section == size and section or nil
end

---@param head string
function Header:read_events(head)
  local size, problem =
    self:unpack("i8", head, 17), "the file is cut off or damaged before its events"
  local entries, id_bytes = self:section(head, 25), 0
  if not entries or size < MIN_ATTRIBUTES + SECTION_SIZE or size > #entries then
    return self.input:fail(problem)
  end
  for at = 1, #entries - size + 1, size do
    local ids_at = at + size - SECTION_SIZE
    local ids = self:section(entries, ids_at) or self.input:fail(problem)
    id_bytes = id_bytes + #ids
    if id_bytes > MAX_SECTION then
      self.input:fail(problem)
    end
    self:add_event(entries:sub(at, ids_at - 1), ids)
  end
end

---After the records is a table, with a section for each bit that is set.
---@param present integer
function Header:read_features(present)
  local at = self.stop
  for feature = 0, SAMPLE_TIMES do
    if present >> feature & 1 == 1 then
      if IS_READ[feature] then
        local entry = self.input:_read_at(at, SECTION_SIZE)
        local bytes = #entry == SECTION_SIZE and self:section(entry, 1)
        if bytes then
          self:add_feature(feature, bytes)
        else
          self.lacks_features = true
        end
      end
      at = at + SECTION_SIZE
    end
  end
end

---@param head string
function Header:read_file(head)
  local start, size, _, _, features = self:unpack("i8i8 i8i8 i8", head, 41)
  if start < FILE_HEADER_SIZE or start > MAX_SECTION or size < 0 or size > 1 << 60 then
    self.input:fail "the file is damaged: its records are out of bounds"
  elseif features >> DIRECTORY & 1 == 1 then
    self:refuse(
      "a recording that is a directory (--threads, --kcore)",
      self.input.name:match "^(.*)/" or "."
    )
  elseif features >> AUXTRACE & 1 == 1 and size > 0 then
    self:refuse "hardware traces"
  end
  self:read_events(head)
  self.was_killed = size == 0 -- perf writes the size last
  if not self.was_killed then
    self.stop = start + size
    self:read_features(features)
  end
  self.input:read(start)
end

---Reads up to the first record.
---@param input profkit.Input
---@return profkit.PerfDataHeader
function Header.read(input)
  local header = setmetatable(
    { input = input, events = {}, build_ids = {}, woken_offsets = {}, words = {} },
    Header
  )
  local head = input:peek(FILE_HEADER_SIZE)
  if head:find "^2ELIFREP" then
    header:refuse "recordings from big-endian machines"
  elseif not head:find "^PERFILE2" then
    input:fail "expected perf.data, which starts with PERFILE2"
  elseif #head >= PIPE_HEADER_SIZE and header:unpack("i8", head, 9) == PIPE_HEADER_SIZE then
    input:read(PIPE_HEADER_SIZE)
  elseif #head < FILE_HEADER_SIZE then
    input:fail "the file is cut off in its header"
  else
    header:read_file(head)
  end
  return header
end

return Header
