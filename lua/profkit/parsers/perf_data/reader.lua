--- Turns a recording into a profile. The scanner in csrc/formats/perf_data/ puts the records in
--- order and adds up the samples. This reads the other records, and answers its questions.

local module = (...):match "^(.*)%."
local Header = require(module .. ".header")
local Objects = require(module .. ".objects")
local core = require "profkit.core"
local perf_events = require "profkit.parsers.shared.perf_events"
local pk = require "profkit"
local wall = require(module .. ".wall")
local warn_of_losses = require(module .. ".losses")

local BODY = 9 -- a record's first byte after its type, flags and size
local MODE_MASK, MODE_KERNEL, MODE_USER = 7, 1, 2
local MMAP_DATA, COMM_EXEC, FORK_EXEC, MMAP_BUILD_ID, LOST_TO_FILTER =
  1 << 13, 1 << 13, 1 << 13, 1 << 14, 1 << 15
local PROT_EXEC, KSYMBOL_UNREGISTER, UPDATE_NAME = 4, 1, 2
local KERNEL_PID, KERNEL_HALF, INTERRUPT = -1, 1 << 63, -1

local STOPS_PER_TICK = 4096

---@class profkit.PerfDataReader
---@field input profkit.Input
---@field builder profkit.Builder
---@field header profkit.PerfDataHeader
---@field objects profkit.PerfObjects
---@field scanner profkit.core.PerfData
---@field symbols? string the directory that binaries are looked for in first
---@field names table<integer, string> of threads
---@field time integer of the record at hand
---@field program? string the name of the first that was executed
---@field clock? string the kind of event whose stacks running time gets
---@field has_wall? boolean
---@field unwinds? boolean
---@field lost_records integer
---@field lost_samples integer
local Reader = {}
Reader.__index = Reader

---@param event profkit.PerfEvent
function Reader:add_event(event)
  self.unwinds = self.unwinds or event.needs_unwinding
  self.scanner:add_event(
    event.sample_type,
    event.read_format,
    event.branch_type,
    event.user_registers,
    event.period,
    event.max_stack,
    event.sample_id_all,
    event.inherit,
    event.ids
  )
  if event.has_switches and not self.has_wall then
    local frames = {}
    for i, name in ipairs(wall.FRAMES) do
      frames[i] = self.builder:fn { name = name }
    end
    self.has_wall = true
    self.scanner:set_wall(self.builder:metric(wall.METRIC), table.unpack(frames))
  end
end

---Tells the scanner what an event's samples are good for. One kind of clock is enough.
---@param number integer
function Reader:note_event(number)
  local event = self.header.events[number]
  local use, woken_offset = wall.use_of(event), self.header.woken_offsets[event.tracepoint]
  self.clock = self.clock or use == "clock" and event.kind or nil
  if use == "switch" or use == "clock" and event.kind == self.clock or woken_offset then
    self.scanner:set_use(number, use, woken_offset)
  elseif perf_events.is_off_cpu(event.name) then
    self.scanner:set_off_cpu(number)
  end
end

---In a pipe, events are named after they are added.
function Reader:note_event_names()
  for number in ipairs(self.header.events) do
    self:note_event(number)
  end
end

---@param record string
---@param misc integer
---@param mapping profkit.Mapping
function Reader:map(record, misc, mapping)
  local pid, _, start, size, offset = self.header:unpack("i4i4i8i8i8", record, BODY)
  if misc & MODE_MASK == MODE_KERNEL then
    local object = self.objects:in_kernel(mapping, offset, start + size)
    if start == 0 and mapping.path:find "^%[kernel" then -- its addresses were hidden from perf
      start, size = KERNEL_HALF, KERNEL_HALF - 1
    end
    self.scanner:map(KERNEL_PID, start, size, start, object)
  elseif misc & MODE_MASK == MODE_USER then
    local object, is_jit = self.objects:in_process(mapping, pid, start, self.time)
    self.scanner:map(pid, start, size, is_jit and start or offset, object)
  end
end

---@param tid integer
---@param name string?
function Reader:name_thread(tid, name)
  self.names[tid] = name
  self.scanner:rename(tid)
end

function Reader:on_mmap(record, misc)
  if misc & MMAP_DATA == 0 then
    self:map(record, misc, { path = self.header:unpack("z", record, BODY + 32) })
  end
end

function Reader:on_mmap2(record, misc)
  local identity, protection, _, path = self.header:unpack("c24I4I4z", record, BODY + 32)
  local mapping = { path = path }
  if misc & MMAP_BUILD_ID ~= 0 then
    mapping.build_id = Header.hex(identity:sub(5, 4 + identity:byte()))
  else
    local inode, generation = ("<i8i8"):unpack(identity, 9)
    mapping.inode, mapping.generation =
      inode ~= 0 and inode or nil, generation ~= 0 and generation or nil
  end
  if protection & PROT_EXEC ~= 0 or misc & MODE_MASK == MODE_KERNEL then
    self:map(record, misc, mapping)
  end
end

function Reader:on_comm(record, misc)
  local pid, tid, name = self.header:unpack("i4i4z", record, BODY)
  self:name_thread(tid, name)
  if misc & COMM_EXEC ~= 0 then
    self.program = self.program or name
    self.scanner:reset(pid)
    self.objects.started[pid] = self.time
  end
end

---A new process has no records for the mappings that it inherits. One that was running before the
---recording does, and is marked as if it had called exec.
function Reader:on_fork(record, misc)
  local pid, parent_pid, tid, parent_tid = self.header:unpack("i4i4i4i4", record, BODY)
  self:name_thread(tid, self.names[parent_tid])
  if pid ~= parent_pid and misc & FORK_EXEC == 0 then
    self.scanner:reset(pid, parent_pid)
    self.objects.started[pid] = self.time
  end
end

function Reader:on_kernel_symbol(record)
  local start, size, _, flags, name = self.header:unpack("i8I4I2I2z", record, BODY)
  if flags & KSYMBOL_UNREGISTER == 0 then
    self.scanner:map(KERNEL_PID, start, size, 0, self.objects:kernel_function(name))
  end
end

function Reader:on_lost(record)
  self.lost_records = self.lost_records + self.header:unpack("i8", record, BODY + 8)
end

function Reader:on_lost_samples(record, misc)
  if misc & LOST_TO_FILTER == 0 then
    self.lost_samples = self.lost_samples + self.header:unpack("i8", record, BODY)
  end
end

function Reader:on_attributes(record)
  local size = self.header:unpack("I4", record, BODY + 4)
  self:add_event(self.header:add_event(record:sub(BODY, BODY + size - 1), record:sub(BODY + size)))
  self:note_event(#self.header.events)
end

---In a pipe, the formats of tracepoints follow this record, outside its size.
function Reader:on_tracing_data(record)
  local left = self.header:unpack("I4", record, BODY)
  repeat
    local bytes = self.input:read(math.min(left, 16 << 20))
    self.header:add_tracing_data(bytes)
    left = left - #bytes
  until bytes == ""
  self:note_event_names()
end

function Reader:on_build_id(record)
  self.header:add_build_id(record)
end

function Reader:on_event_update(record)
  local kind, id = self.header:unpack("i8c8", record, BODY)
  for _, event in ipairs(kind == UPDATE_NAME and self.header.events or {}) do
    if event.ids:sub(1, 8) == id then
      event.name = self.header:unpack("z", record, BODY + 16)
    end
  end
  self:note_event_names()
end

function Reader:on_feature(record)
  local feature, at = self.header:unpack("i8", record, BODY)
  self.header:add_feature(feature, record:sub(at))
  self:note_event_names()
end

function Reader:on_hardware_trace()
  self.header:refuse "hardware traces"
end

function Reader:on_deferred_stack()
  self.header:refuse "deferred stacks (--call-graph fp,defer)"
end

---By type. Those from 64 on are perf's own. The others say nothing of where cost fell.
---@type table<integer, fun(reader: profkit.PerfDataReader, record: string, misc: integer)>
local RECORDS = {
  [1] = Reader.on_mmap,
  [2] = Reader.on_lost,
  [3] = Reader.on_comm,
  [7] = Reader.on_fork,
  [10] = Reader.on_mmap2,
  [13] = Reader.on_lost_samples,
  [17] = Reader.on_kernel_symbol,
  [22] = Reader.on_deferred_stack,
  [64] = Reader.on_attributes,
  [66] = Reader.on_tracing_data,
  [67] = Reader.on_build_id,
  [70] = Reader.on_hardware_trace,
  [71] = Reader.on_hardware_trace,
  [78] = Reader.on_event_update,
  [80] = Reader.on_feature,
}
local LAST_KNOWN_TYPE = 85

---@param record string
---@param time integer
function Reader:record(record, time)
  self.time = time
  local type, misc = ("<I4I2"):unpack(record)
  if RECORDS[type] then
    RECORDS[type](self, record, misc)
  elseif type > LAST_KNOWN_TYPE then
    self.header:refuse(("records of type %d, which are new or a sign of damage"):format(type))
  end
end

---An event that was asked for twice measures the whole run twice, so the second is `NAME#2`.
---@param number integer
---@return string
function Reader:metric_name(number)
  local event, count = self.header.events[number], 1
  for i = 1, number - 1 do
    local other = self.header.events[i]
    count = count + (other.name == event.name and other.pmu == event.pmu and 1 or 0)
  end
  return perf_events.metric_name(event.name) .. (count > 1 and "#" .. count or "")
end

---@param number integer
function Reader:event(number)
  local event, architecture = self.header.events[number], self.header.architecture
  local is_x86_64 = architecture == "x86_64"
    or (not architecture and event.user_registers == 0xff0fff)
  if event.needs_unwinding and not is_x86_64 then
    self.header:refuse(
      ("DWARF stacks from %s"):format(pk.text.printable(architecture or "this machine"))
    )
  end
  local is_time = event.is_clock or perf_events.is_off_cpu(event.name)
  event.metric = self.builder:metric {
    name = self:metric_name(number),
    kind = "sampled",
    unit = is_time and "ns" or nil,
  }
  self.scanner:set_metric(number, event.metric)
end

---@param tid integer
---@return string
function Reader:thread_name(tid)
  return self.names[tid] or (":%d"):format(tid)
end

---@param thread integer
---@param pid integer -1 if the samples do not say, as with the other two
---@param tid integer
---@param cpu integer
---@param activity integer its place in `wall.ACTIVITIES`, if any
---@param waker integer the thread that ended a wait, or 0
function Reader:thread(thread, pid, tid, cpu, activity, waker)
  local labels = { thread = self:thread_name(tid), activity = wall.ACTIVITIES[activity] }
  if waker == INTERRUPT then
    labels.waker = "[interrupt]"
  elseif waker ~= 0 then
    labels.waker, labels.waker_tid = self:thread_name(waker), tostring(waker)
  end
  for name, value in pairs { process = pid, tid = tid, cpu = cpu } do
    labels[name] = value ~= -1 and tostring(value) or nil
  end
  self.scanner:set_labels(thread, self.builder:labels(labels) --[[@as integer]])
end

---@param address integer
---@param object integer
---@param offset integer
function Reader:address(address, object, offset)
  self.scanner:set_frames(address, self.objects:frames(object, offset))
  local prefix = self.builder.keeps_instructions and self.objects:new_prefix(object, self.symbols)
  if prefix then
    self.scanner:set_prefix(object, prefix)
  end
  if self.unwinds then
    self.scanner:set_rule(address, self.objects:rule(object, offset))
  end
end

---@param address integer
---@param object integer
---@param offset integer
function Reader:rule(address, object, offset)
  self.scanner:set_rule(address, self.objects:rule(object, offset, true))
end

---Runs the scanner to the end. Each of its questions is answered by the method of that name.
function Reader:scan()
  for count = 1, math.maxinteger do
    local reason, subject, a, b, c, d, e = self.scanner:run()
    if reason == "ended" then
      return
    elseif reason == "malformed" then
      self.input:fail "the file is damaged: a sample does not have the fields of any of its events"
    elseif reason ~= "paused" then
      self[reason](self, subject, a, b, c, d, e)
    end
    if reason == "paused" or count % STOPS_PER_TICK == 0 then
      self.input:tick()
      self.input:check_memory()
    end
  end
end

---The metric to show first is that of the first event with samples. But a count of switches says
---nothing of how long the waits were, so it gives way to `wall`.
---@return string?
function Reader:finish_metrics()
  local first, use
  for _, event in ipairs(self.header.events) do
    local metric = self.builder.metrics[event.metric]
    if metric then
      metric.period = self.scanner:period(event.metric)
      if not first then
        first, use = metric.name, wall.use_of(event)
      end
    end
  end
  if self.scanner:outcome().switches > 0 and (not first or use == "switch" or use == "wake") then
    return wall.METRIC.name
  elseif use == "switch" and not self.has_wall then
    local message =
      "%s: this counts switches; for how long the threads waited, record with --switch-events"
    self.builder:warn(message:format(self.input.name))
  end
  return first
end

---@param objects profkit.PerfObjects
---@param symbols string? the directory that binaries are looked for in first
---@return string? # the metric to show first, if there are any samples
---@return string? command
local function read_records(objects, symbols)
  local header, builder, wanted = objects.header, objects.builder, 0
  for type in pairs(RECORDS) do
    wanted = wanted | 1 << type
  end
  local truncated = builder:fn { name = "[truncated]" }
  local scanner <close> =
    core.perf_data(header.input.stream, builder.store, header.stop or -1, wanted, truncated)
  local reader = setmetatable({
    input = header.input,
    builder = builder,
    header = header,
    objects = objects,
    scanner = scanner,
    symbols = symbols,
    names = { [0] = "swapper" },
    lost_records = 0,
    lost_samples = 0,
  }, Reader)
  for _, event in ipairs(header.events) do
    reader:add_event(event)
  end
  reader:note_event_names()
  reader:scan()
  warn_of_losses(reader)
  return reader:finish_metrics(), perf_events.command(header.words, reader.program)
end

---Takes from the header the build ids that cannot be trusted. perf lists ids by path, as it finds
---them at the end, so where several files were mapped at one path it is not known whose the id is.
---@param header profkit.PerfDataHeader
---@param replaced table<string, true>
---@return boolean # whether there were any
local function drop_build_ids(header, replaced)
  local has_dropped = false
  for path in pairs(replaced) do
    has_dropped = has_dropped or header.build_ids[path] ~= nil
    header.build_ids[path] = nil
  end
  return has_dropped
end

---@param header profkit.PerfDataHeader
---@param options profkit.LoadOptions
---@param recorded integer?
---@return profkit.Profile?, string?
local function read(header, options, recorded)
  local symbolizer <close> = pk.symbolizer {
    symbols = options.symbols,
    no_debug_info = options.no_debug_info,
    needs = options.needs,
  }
  if not symbolizer._has_libdw then
    header:refuse "perf.data unless it is built with libdw (Debian's libdw-dev)"
  elseif ("I2"):pack(1) ~= "\1\0" then
    header.input:fail "perf.data is read only on little-endian machines; turn it into text with perf script"
  end
  local builder <close> = header.input:builder { metrics = {}, shape = "stacks" }
  local objects = Objects.new(header, builder, symbolizer, recorded)
  local metric, command = read_records(objects, options.symbols)
  local file = header.input.seekable
  if file and drop_build_ids(header, objects.replaced) then -- they have been used, so start again
    assert(file:seek "set")
    local input <close> = assert(pk.open(file, { name = header.input.name }))
    local again = Header.read(input)
    drop_build_ids(again, objects.replaced)
    return read(again, options, recorded)
  end
  if not metric then
    local cause = header.was_killed and "perf was killed before it wrote any samples"
      or header.lacks_features and "the file is cut off before its first sample"
    header.input.has_no_samples = not cause
    return nil, cause or "the recording has no samples; record for longer, or with a higher -F"
  end
  local profile, problem =
    builder:finish { metric = metric, command = command, recorded = recorded }
  return profile and symbolizer:finish(profile), problem
end

---@param input profkit.Input
---@param options profkit.LoadOptions
---@return profkit.Profile?, string?
return function(input, options)
  return read(Header.read(input), options, input:modified())
end
