--- Drives the scanner in csrc/formats/jfr/ over the chunks of a Java Flight Recorder file. Each
--- chunk has its own types, constants and clock, so each gets a scanner of its own.

local directory = (...):match "^.*%."
local arguments = require(directory .. "arguments")
local core = require "profkit.core"
local define_types = require(directory .. "types")
local names = require(directory .. "names")
local pk = require "profkit"

---Follows fields by name from a constant, and gives the string that they lead to. A boolean gives
---"true" if it is set.
---@alias profkit.JfrText fun(...: string): string?

---@class profkit.JfrFindings
---@field count integer events of one type
---@field has_stack boolean whether any has one
---@field has_duration boolean whether any is above 0
---@field truncated integer how many have a stack that was cut short
---@field unresolved integer how many name a stack that is not there
---@field weight number the sum of the costs that were written; if it is not measured, of its weights

---@class profkit.JfrChunk
---@field start integer in ns since 1970
---@field duration integer in ns
---@field ticks integer its clock at the start
---@field tick number in ns
---@field size integer
---@field is_open boolean its writer had not finished it
---@field scanner profkit.core.Jfr
---@field types profkit.JfrType[]
---@field names table<integer, string> of types, by id
---@field counts table<string, integer> of events, by the name of a type that has any
---@field input profkit.Input
---@field first_byte integer
local Chunk = {}
Chunk.__index = Chunk

---Where the events with one type, thread and detail go.
---@class profkit.JfrMeaning
---@field labels? integer
---@field metric? integer
---@field share number multiplies the cost
---@field second_metric? integer gets the cost too
---@field second_factor number multiplies that
---@field use? string what the events are to the timeline: see `pk_jfr_use`
---@field track? integer
---@field track_labels? integer those of its time in the track, and of its span
---@field thread_id integer
---@field thread_name? string
---@field is_virtual boolean

---What the scanner asks as it writes samples.
---@class profkit.JfrAnswers
---@field method fun(method: profkit.JfrText): integer, boolean and whether threads start there
---@field meaning fun(event: profkit.JfrType, texts: table<string, profkit.JfrText>, thread_id: integer): profkit.JfrMeaning
---@field held fun(event: profkit.JfrType, held: profkit.jfr.Held)

local MAGIC, HEADER = "FLR\0", ">c4 I2 I2 i8 i8 i8 i8 i8 i8 i8 B xxx"
local HEADER_SIZE = HEADER:packsize()
local BYTES_PER_TICK = 1 << 22
local STOPS_PER_TICK = 4096

---@param scanner profkit.core.Jfr
---@param pool profkit.JfrType
---@param id integer
---@param name string? of a field; with none, the constant is a string or only wraps one
---@param ... string the fields to follow from there
---@return string?
local function follow(scanner, pool, id, name, ...)
  local field = pool.fields[name or 1]
  if name and field and field.is_constant and not field.is_array then
    local target = scanner:field(pool.row, id, field.place, false) --[[@as integer?]]
    return target and follow(scanner, field.type, target, ...)
  end
  if field and field.type.name == "boolean" and not field.is_array then
    return scanner:field(pool.row, id, field.place, false) == 1 and "true" or nil
  end
  local holder = field and not field.is_constant and not field.is_array and field.type or pool
  if holder.encoding ~= "string" then
    return nil
  end
  local value = scanner:field(pool.row, id, field and field.place or 1, true)
  if math.type(value) then
    value = scanner:field(holder.row, value --[[@as integer]], 1, true)
  end
  return type(value) == "string" and names.join_surrogates(value) or nil
end

---@param input profkit.Input
---@return profkit.JfrChunk? # with only what its header says; nil at a cut
local function peek_header(input)
  local bytes = input:peek(HEADER_SIZE)
  if bytes:sub(1, #MAGIC) ~= MAGIC:sub(1, #bytes) then
    input:fail("expected a chunk that starts with FLR, not " .. pk.text.quote(bytes:sub(1, 16)))
  elseif #bytes < HEADER_SIZE then
    return nil
  end
  local _, major, minor, size, _, metadata, start, duration, ticks, frequency, state =
    HEADER:unpack(bytes)
  if major ~= 1 and major ~= 2 then
    local message = "version %d.%d of JFR is not read; record with OpenJDK 8u262 or later"
    input:fail(message:format(major, minor))
  elseif size < HEADER_SIZE or frequency <= 0 then
    input:fail "the header of a chunk is damaged"
  end
  return setmetatable({
    input = input,
    first_byte = select(2, input:position()),
    size = size,
    start = start,
    duration = duration,
    ticks = ticks,
    tick = 1e9 / frequency,
    is_open = state ~= 0 or metadata == 0,
  }, Chunk)
end

---@param part string
---@param offset integer? in the chunk
function Chunk:fail(part, offset)
  self.input:fail(part .. " is damaged", self.first_byte + (offset or 0))
end

---Reads its bytes.
---@return boolean # whether they are all there
function Chunk:fill()
  local size = 0
  repeat
    local wanted = math.min(self.size, size + BYTES_PER_TICK)
    size = self.scanner:fill(wanted)
    self.input:tick()
  until size < wanted or size == self.size
  return size == self.size
end

---Defines its types, and finds its constants and events.
---@param is_whole boolean
---@return boolean # false if it stops before it has described its types
function Chunk:index(is_whole)
  local root, damage = self.scanner:metadata(is_whole)
  if damage then
    self:fail("an event", damage)
  elseif not root and (self.is_open or not is_whole) then
    return false
  end
  local types, type_names =
    define_types(self.scanner, root or self:fail "the chunk's metadata", self.tick)
  if not (types and type_names) then
    self:fail "the chunk's metadata"
  end
  ---@cast types -nil
  ---@cast type_names -nil
  self.types, self.names, self.counts = types, type_names, {}
  damage = self.scanner:index()
  if damage then
    self:fail("an event", damage)
  end
  for event, found in self:findings() do
    self.counts[event.name] = found.count
  end
  return true
end

---Iterates over the types that have events, and what has been found of those so far.
---@return fun(): profkit.JfrType?, profkit.JfrFindings
function Chunk:findings()
  local row = 0
  return function()
    while row < #self.types do
      row = row + 1
      local found = self.scanner:findings(row)
      if found then
        return self.types[row], found
      end
    end ---@diagnostic disable-line: missing-return
  end
end

---@param name string of a type of event
---@param ... string the names of fields: strings, integers, or constants, which give their ids
---@return table<string, string|integer>[]
function Chunk:events(name, ...)
  local list, wanted = {}, { ... }
  for row, event in ipairs(self.types) do
    for _, values in ipairs(event.name == name and self.scanner:events(row) or {}) do
      local record = {}
      for _, key in ipairs(wanted) do
        local field = event.fields[key]
        record[key] = field and values[field.place]
        if math.type(record[key] or false) and field.type.encoding == "string" then
          record[key] = follow(self.scanner, field.type, record[key])
        end
      end
      list[#list + 1] = record
    end
  end
  return list
end

---Writes the events of the types that the scanner has been told to measure, or to keep as spans.
---@param answers profkit.JfrAnswers
function Chunk:write_samples(answers)
  local scanner, meanings, on = self.scanner, {}, {}
  local function text_of(pool, id)
    return function(...)
      return pool and follow(scanner, pool, id, ...)
    end
  end
  function on.method(pool, id)
    scanner:answer_method(answers.method(text_of(pool, id)))
  end
  function on.labels(event, thread, detail, other_thread)
    local texts = { thread = thread, detail = detail, other_thread = other_thread }
    for role, id in pairs(texts) do
      texts[role] = text_of(event.roles[role] and event.roles[role].type, id)
    end
    local m = answers.meaning(event, texts, thread)
    meanings[#meanings + 1] = m
    -- stylua: ignore
    scanner:answer_labels(
      m.labels, m.metric, m.share, m.second_metric, m.second_factor, m.use, m.track, m.track_labels
    )
  end
  function on.held(event, meaning, held)
    held.meaning = meanings[meaning]
    answers.held(event, held)
  end
  function on.span(event, values)
    scanner:answer_span(arguments.encode(event, values, text_of))
  end
  local count = 0
  for reason, row, a, b, c in scanner.run, scanner do
    if reason == "damaged" then
      self:fail("an event", row)
    end
    on[reason](self.types[row], a, b, c)
    count = count + 1
    if count % STOPS_PER_TICK == 0 then
      self.input:tick()
    end
  end
end

---Shows each chunk to `visit`, indexed and ready to be written.
---@param input profkit.Input
---@param builder profkit.Builder
---@param timeline profkit.core.JfrTimeline
---@param visit fun(chunk: profkit.JfrChunk)
---@return boolean # whether the file was whole
return function(input, builder, timeline, visit)
  local no_stack, truncated =
    builder:fn { name = builder.NO_STACK }, builder:fn { name = names.TRUNCATED }
  repeat
    local chunk = peek_header(input)
    if not chunk then
      return false
    end
    local scanner <close> = core.jfr(
      input.stream,
      builder.store,
      timeline,
      no_stack,
      truncated,
      chunk.start,
      chunk.ticks,
      chunk.tick
    )
    chunk.scanner = scanner
    local is_whole = chunk:fill()
    if not chunk:index(is_whole) then
      return false
    end
    visit(chunk)
    -- A JVM that dies leaves events after the size that it last wrote.
    if not is_whole or chunk.is_open and input:peek(#MAGIC) ~= MAGIC then
      return false
    end
  until input:peek(1) == ""
  return true
end
