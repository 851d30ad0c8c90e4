--- What describes a recording: its events, and the features that perf adds when it ends. A file has
--- them in sections, and a pipe in records. perf's perf.data-file-format.txt has the layouts.

local module = (...):match "^(.*)%."
local new_event = require(module .. ".events")
local util = require "profkit.base.util"

local PIPE_HEADER_SIZE, FILE_HEADER_SIZE, SECTION_SIZE = 16, 104, 16
local MIN_ATTRIBUTES, MAX_SECTION = 64, 64 << 20
local TRACING_DATA, BUILD_IDS, OS_RELEASE, ARCHITECTURE, COMMAND_LINE = 1, 2, 4, 6, 11
local EVENT_NAMES, AUXTRACE, SAMPLE_TIMES, DIRECTORY = 12, 18, 21, 24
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

local function unpack_to_list(format, bytes, position)
  return { string.unpack("<" .. format, bytes, position) }
end

---As string.unpack, for bytes that may be too few.
---@param format string
---@param bytes string
---@param position integer?
---@return any ...
function Header:unpack(format, bytes, position)
  local fits, values = util.try(unpack_to_list, format, bytes, position)
  if not fits then
    self.input:fail "the file is damaged: a record or section is too short for its fields"
  end
  return table.unpack(values)
end

---A string that follows its size, and is padded with zeros.
---@param bytes string
---@param position integer?
---@return string
---@return integer after
function Header:padded_string(bytes, position)
  local padded, after = self:unpack("s4", bytes, position)
  return padded:match "^[^\0]*", after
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

---The formats of tracepoints, as text.
---@param bytes string
function Header:add_tracing_data(bytes)
  for id, at in bytes:gmatch "name: sched_wak%l%l%l?\nID: (%d%d?%d?%d?%d?)\n()" do
    local offset = bytes:sub(at, at + 1024):match " pid;\toffset:(%d%d?%d?);"
    self.woken_offsets[tonumber(id)] = offset and tonumber(offset)
  end
end

---By number, what reads each feature that is of use.
---@type table<integer, fun(header: profkit.PerfDataHeader, bytes: string)>
local FEATURES = { [TRACING_DATA] = Header.add_tracing_data }

FEATURES[BUILD_IDS] = function(header, bytes)
  local at = 1
  while at <= #bytes do
    local size = header:unpack("I2", bytes, at + 6)
    header:add_build_id(bytes:sub(at, at + size - 1))
    at = at + size
  end
end

FEATURES[OS_RELEASE] = function(header, bytes)
  header.release = header:padded_string(bytes)
end

FEATURES[ARCHITECTURE] = function(header, bytes)
  header.architecture = header:padded_string(bytes)
end

FEATURES[COMMAND_LINE] = function(header, bytes)
  local count, at = header:unpack("I4", bytes)
  for i = 1, count do
    header.words[i], at = header:padded_string(bytes, at)
  end
end

FEATURES[EVENT_NAMES] = function(header, bytes)
  local count, size, at = header:unpack("I4I4", bytes)
  for i = 1, math.min(count, #header.events) do
    local ids = header:unpack("I4", bytes, at + size)
    header.events[i].name, at = header:padded_string(bytes, at + size + 4)
    at = at + 8 * ids
  end
end

FEATURES[SAMPLE_TIMES] = function(header, bytes)
  local first, last = header:unpack("i8i8", bytes)
  if 0 < first and first <= last then -- perf fills them in only when it looks for build ids
    header.first_time, header.last_time = first, last
  end
end

---@param feature integer
---@param bytes string
function Header:add_feature(feature, bytes)
  if FEATURES[feature] then
    FEATURES[feature](self, bytes)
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
      if FEATURES[feature] then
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
