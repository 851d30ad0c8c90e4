--- Drives the scanner in csrc/formats/jfr/ over the chunks of a Java Flight Recorder file. Each
--- chunk has its own types, constants and clock, so each gets a scanner of its own.

local directory = (...):match "^.*%."
local arguments = require(directory .. "arguments")
local core = require "profkit.core"
local define_types = require(directory .. "types")
local join_surrogates = require(directory .. "names").join_surrogates
local text = require "profkit.base.text"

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
---@field names table<integer, string> of types, by id
---@field counts table<string, integer> of events, by the name of a type that has any
---@field events fun(type: string, ...: string): table<string, string|integer>[] with the fields named

---Where the events with one type, thread and detail go. A parser may add fields of its own.
---@class profkit.JfrMeaning
---@field labels? integer
---@field metric? integer
---@field share number multiplies the cost
---@field second_metric? integer gets the cost too
---@field second_factor number multiplies that
---@field use? string what the events are to the timeline: see `pk_jfr_use`
---@field track? integer
---@field track_labels? integer those of its time in the track, and of its span

---An event that was not written, for the parser to charge once it has seen the others.
---@class profkit.JfrHeld
---@field node integer its stack
---@field cost integer
---@field time? integer in ns
---@field duration? integer
---@field meaning profkit.JfrMeaning

---The functions are called in this order for each chunk.
---@class profkit.JfrOptions
---@field timeline profkit.core.JfrTimeline
---@field no_stack integer a function
---@field truncated integer the function at the root of stacks that were cut short
---@field hold fun(type: string): "all"|"first of thread"|nil
---@field roles fun(event: profkit.JfrType): table<string, string> the names of its fields, by role
---@field begin fun(chunk: profkit.JfrChunk): integer? the depth at which stacks are cut with no mark
---@field measure fun(event: profkit.JfrType, found: profkit.JfrFindings): boolean, string? and the role with the cost
---@field is_span fun(event: profkit.JfrType, found: profkit.JfrFindings): boolean
---@field method fun(method: profkit.JfrText): integer, boolean and whether threads start there
---@field meaning fun(event: profkit.JfrType, texts: table<string, profkit.JfrText>, thread_id: integer): profkit.JfrMeaning
---@field held fun(event: profkit.JfrType, held: profkit.JfrHeld)
---@field done fun(event: profkit.JfrType, found: profkit.JfrFindings)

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
  return type(value) == "string" and join_surrogates(value) or nil
end

---@param scanner profkit.core.Jfr
---@param pool profkit.JfrType?
---@param id integer
---@return profkit.JfrText
local function constant(scanner, pool, id)
  return function(...)
    return pool and follow(scanner, pool, id, ...)
  end
end

---@param input profkit.Input
---@return { size: integer, start: integer, duration: integer, ticks: integer, tick: number, is_open: boolean }? # nil at a cut
local function peek_header(input)
  local bytes = input:peek(HEADER_SIZE)
  if bytes:sub(1, #MAGIC) ~= MAGIC:sub(1, #bytes) then
    input:fail("expected a chunk that starts with FLR, not " .. text.quote(bytes:sub(1, 16)))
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
  return {
    size = size,
    start = start,
    duration = duration,
    ticks = ticks,
    tick = 1e9 / frequency,
    is_open = state ~= 0 or metadata == 0,
  }
end

---@param scanner profkit.core.Jfr
---@param types profkit.JfrType[]
---@param builder profkit.Builder
---@param options profkit.JfrOptions
local function choose_costs(scanner, types, builder, options)
  for row, event in ipairs(types) do
    local found = scanner:findings(row)
    if found and event.roles.stack then
      local is_measured, role = options.measure(event, found)
      if is_measured then
        scanner:measure(row, role, role and event.roles[role].nanoseconds or 1)
      end
    end
    if found and options.is_span(event, found) then
      scanner:keep_spans(row, builder:fn { name = event.name }, arguments.fields_before(event))
    end
  end
end

---@param scanner profkit.core.Jfr
---@param types profkit.JfrType[]
---@param name string of a type of event
---@param wanted string[] the names of fields: strings, integers, or constants, which give their ids
---@return table<string, string|integer>[]
local function list_events(scanner, types, name, wanted)
  local list = {}
  for row, event in ipairs(types) do
    for _, values in ipairs(event.name == name and scanner:events(row) or {}) do
      local record = {}
      for _, key in ipairs(wanted) do
        local field = event.fields[key]
        local value = field and values[field.place] --[[@as any]]
        local is_pooled = math.type(value) and field.type.encoding == "string"
        record[key] = is_pooled and follow(scanner, field.type, value)
          or not is_pooled and value
          or nil
      end
      list[#list + 1] = record
    end
  end
  return list
end

---@param scanner profkit.core.Jfr
---@param types profkit.JfrType[]
---@param input profkit.Input
---@param options profkit.JfrOptions
---@return integer? # the place of damage
local function write_samples(scanner, types, input, options)
  local meanings, answers = {}, {}
  local function text_of(pool, id)
    return constant(scanner, pool, id)
  end
  function answers.method(pool, id)
    scanner:answer_method(options.method(text_of(pool, id)))
  end
  function answers.labels(event, thread, detail, other_thread)
    local texts = { thread = thread, detail = detail, other_thread = other_thread }
    for role, id in pairs(texts) do
      texts[role] = text_of(event.roles[role] and event.roles[role].type, id)
    end
    local m = options.meaning(event, texts, thread)
    meanings[#meanings + 1] = m
    -- stylua: ignore
    scanner:answer_labels(
      m.labels, m.metric, m.share, m.second_metric, m.second_factor, m.use, m.track, m.track_labels
    )
  end
  function answers.held(event, meaning, held)
    held.meaning = meanings[meaning]
    options.held(event, held)
  end
  function answers.span(event, values)
    scanner:answer_span(arguments.encode(event, values, text_of))
  end
  for count = 1, math.maxinteger do
    local reason, row, a, b, c = scanner:run()
    if not reason or reason == "damaged" then
      return row
    end
    answers[reason](types[row], a, b, c)
    if count % STOPS_PER_TICK == 0 then
      input:tick()
    end
  end
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param options profkit.JfrOptions
---@return boolean # whether the chunk was whole, and its writer had finished it
local function read_chunk(input, builder, options)
  local _, first_byte = input:position()
  local header = peek_header(input)
  if not header then
    return false
  end
  local function check(is_sound, part, offset)
    if not is_sound then
      input:fail(part .. " is damaged", first_byte + (offset or 0))
    end
  end
  local scanner <close> = core.jfr(
    input.stream,
    builder.store,
    options.timeline,
    options.no_stack,
    options.truncated,
    header.start,
    header.ticks,
    header.tick
  )
  local size = 0
  repeat
    local wanted = math.min(header.size, size + BYTES_PER_TICK)
    size = scanner:fill(wanted)
    input:tick()
  until size < wanted or size == header.size
  local is_whole = size == header.size

  local root, offset = scanner:metadata(is_whole)
  check(not offset, "an event", offset)
  if not root and (header.is_open or not is_whole) then
    return false
  end
  check(root, "the chunk's metadata")
  local types, names = define_types(scanner, root --[[@as table]], header.tick, options)
  check(types, "the chunk's metadata")
  ---@cast types -nil
  offset = select(2, scanner:index())
  check(not offset, "an event", offset)
  local counts = {}
  for row, event in ipairs(types) do
    counts[event.name] = (scanner:findings(row) or {}).count
  end
  scanner:limit_depth(options.begin {
    start = header.start,
    duration = header.duration,
    ticks = header.ticks,
    names = names --[[@as table]],
    counts = counts,
    events = function(name, ...)
      return list_events(scanner, types, name, { ... })
    end,
  } or 0)
  choose_costs(scanner, types, builder, options)
  offset = write_samples(scanner, types, input, options)
  check(not offset, "an event", offset)
  options.timeline:end_chunk()
  for row, event in ipairs(types) do
    local found = scanner:findings(row)
    if found then
      options.done(event, found)
    end
  end
  -- A JVM that dies leaves events after the size that it last wrote.
  return is_whole and (not header.is_open or input:peek(#MAGIC) == MAGIC)
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param options profkit.JfrOptions
---@return boolean # whether the file was whole
return function(input, builder, options)
  builder:take_shape "stacks"
  repeat
    if not read_chunk(input, builder, options) then
      return false
    end
  until input:peek(1) == ""
  return true
end
