--- What addresses are mapped to: binaries, JIT code and the kernel. Each object has a number, and
--- its symbols are looked for only when a sample has an address in it.

local module = (...):match "^(.*)%."
local Header = require(module .. ".header")

local KERNEL = "[kernel.kallsyms]"
local UNKNOWN = "[unknown]"
local LONGEST_RECORDING, COPYING = 24 * 3600, 60 -- seconds
local ANONYMOUS = {
  "^//anon",
  "^/dev/zero",
  "^/anon_hugepage",
  "^/memfd:",
  "^/SYSV",
  "^%[heap",
  "^%[stack",
  "^%[anon",
}


---The functions that call `main`, or a thread's first. A chain that gets to one has lost nothing of
---the program, though the runtime may keep no frame pointers. Their names are still mangled.
-- stylua: ignore
local STARTERS = {
  "^_start$", "^_dl_start", "libc_start_", "^start_thread", "^_*clone3?$", "^execute_native_thread_routine",
  "__thread_proxy", "^gomp_thread_start", "3std2rt.*lang_start", "3std3sys.*thread_start",
}
---The kernel's functions that a thread is in as it leaves its core, whatever it waits for.
-- stylua: ignore
local SCHEDULER = {
  "^_*schedule$", "^schedule_%a*timeout", "^_*preempt_schedule", "^schedule_preempt_disabled$",
  "^perf_trace_sched_switch$", "^__traceiter_sched_switch$",
}
local RUNTIMES = { "/libc[.-]", "/libpthread[.-]", "/ld%-", "/libstdc%+%+%.", "/libgomp%." }

---@class profkit.PerfObject
---@field module? string
---@field mapping? profkit.Mapping
---@field name? string if all of it is one function
---@field is_kernel_module? boolean
---@field has_prefix? boolean

---@class profkit.PerfObjects
---@field header profkit.PerfDataHeader
---@field builder profkit.Builder
---@field symbolizer profkit.Symbolizer
---@field recorded? integer
---@field list table<integer, profkit.PerfObject>
---@field numbers table<string, integer>
---@field functions table<profkit.Function, integer>
---@field lists table<profkit.SourceFrame[], integer[]>
---@field address profkit.Address the one at hand
---@field completed table<profkit.Mapping, true>
---@field kernel? profkit.Mapping
---@field roles table<profkit.Function, "main"|"starter"|false>
---@field files table<string, profkit.Mapping> by path, the first that was mapped
---@field replaced table<string, true> the paths at which several files were mapped
---@field started table<integer, integer> by process, when it began, if that was recorded
local Objects = {}
Objects.__index = Objects

---@param header profkit.PerfDataHeader
---@param builder profkit.Builder
---@param symbolizer profkit.Symbolizer
---@param recorded integer? when the recording was written
---@return profkit.PerfObjects
function Objects.new(header, builder, symbolizer, recorded)
  return setmetatable({
    header = header,
    builder = builder,
    symbolizer = symbolizer,
    recorded = recorded,
    roles = {},
    files = {},
    replaced = {},
    started = {},
    list = { [0] = {} },
    numbers = {},
    completed = {},
    functions = {},
    lists = {},
    address = {},
  }, Objects)
end

---@param path string
---@return string
local function contents(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a" or ""
end

---By its build id if there is one, or else by its release. A killed recording has neither.
---@param build_id string?
---@return boolean?
function Objects:is_this_kernel(build_id)
  build_id = build_id or self.header.build_ids[KERNEL]
  if build_id then
    return (Header.hex(contents("/sys/kernel/notes"):sub(1, 4096)) or ""):find(build_id, 1, true)
      ~= nil
  end
  local release = self.header.release
  return release and release == contents("/proc/sys/kernel/osrelease"):match "[^\n]*"
end

---@param key string
---@param object profkit.PerfObject
---@return integer
function Objects:add(key, object)
  if not self.numbers[key] then
    table.insert(self.list, object)
    self.numbers[key] = #self.list
  end
  return self.numbers[key]
end

---@param name string
---@return integer
function Objects:kernel_function(name)
  return self:add("function " .. name, { name = name, module = name })
end

---Offsets in the kernel's objects are addresses.
---@param mapping profkit.Mapping
---@param anchor_address integer
---@param limit integer where it ends
---@return integer
function Objects:in_kernel(mapping, anchor_address, limit)
  local anchor = mapping.path:match "^%[kernel%.kallsyms%](.*)"
  if not anchor then
    local name = mapping.path:match "([^/]*)%.ko[.%a]*$"
    name = name and ("[%s]"):format((name:gsub("-", "_"))) or mapping.path
    return self:add("module " .. name, { module = name, is_kernel_module = true })
  end
  self.kernel = {
    path = KERNEL,
    kind = "kernel",
    build_id = mapping.build_id,
    anchor = { name = anchor ~= "" and anchor or "_text", address = anchor_address, limit = limit },
  }
  return self:add(KERNEL, { module = KERNEL, mapping = self.kernel })
end

---@param text string
---@param patterns string[]
---@return boolean
local function matches_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then
      return true
    end
  end
  return false
end

---The latest that a time on perf's clock can have been, in seconds since 1970.
---@param time integer
---@return integer?
function Objects:date_of(time)
  local first, last = self.header.first_time, self.header.last_time
  return self.recorded and last and self.recorded + 1 - (last - math.max(time, first)) // 1000000000
end

---@param pid integer
---@return integer object
function Objects:compiled_code(pid)
  local path, started = ("/tmp/perf-%d.map"):format(pid), self.started[pid]
  local mapping = { path = path, kind = "jit", pid = pid }
  if started and self.recorded then
    mapping.started = (self:date_of(started) or self.recorded - LONGEST_RECORDING) - COPYING
  end
  return self:add(path, { module = path, mapping = mapping })
end

---@param mapping profkit.Mapping
function Objects:note_file(mapping)
  local first = self.files[mapping.path] or mapping
  self.files[mapping.path] = first
  for _, field in ipairs { "inode", "generation" } do
    if first[field] and mapping[field] and first[field] ~= mapping[field] then
      self.replaced[mapping.path] = true
    end
  end
end

---@param mapping profkit.Mapping
---@param pid integer
---@param start integer
---@param time integer
---@return integer object
---@return boolean is_jit so offsets in it are addresses
function Objects:in_process(mapping, pid, start, time)
  if matches_any(mapping.path, ANONYMOUS) then
    return self:compiled_code(pid), true
  end
  mapping.path = mapping.path:gsub(" %(deleted%)$", "")
  local architecture = self.header.architecture or "64"
  if mapping.path == "[vdso]" and start >> 32 == 0 and architecture:find "64" then
    mapping.path = "[vdso32]" -- perf's name for the one that a 32-bit process has
  elseif mapping.path:find "/jitted%-%d+%-%d+%.so$" then -- perf inject wrote it afterwards
    mapping.is_generated = true
  elseif not mapping.build_id then
    mapping.mapped = self:date_of(time)
    self:note_file(mapping)
  end
  local key = ("%s %s %s "):format(mapping.build_id, mapping.inode, mapping.generation)
  return self:add(key .. mapping.path, { module = mapping.path, mapping = mapping }), false
end

---Adds what the header says of a mapping, which in a pipe may come after it.
---@param mapping profkit.Mapping
function Objects:complete(mapping)
  if not self.completed[mapping] then
    self.completed[mapping] = true
    mapping.build_id = mapping.build_id or self.header.build_ids[mapping.path]
    mapping.recorded = self.recorded
    mapping.is_this_kernel = (mapping.kind == "kernel" or mapping.path == "[vdso]")
      and self:is_this_kernel(self.kernel and self.kernel.build_id)
  end
end

---@param frames profkit.SourceFrame[]
---@return integer[]
function Objects:handles_of(frames)
  local builder, functions, handles = self.builder, self.functions, {}
  for i, frame in ipairs(frames) do
    local handle = functions[frame.fn] or builder:fn(frame.fn)
    functions[frame.fn] = handle
    handles[i] = builder.keeps_lines and builder:at(handle, frame.line, frame.file) or handle
  end
  return handles
end

---@param fn profkit.Function
---@return "main"|"starter"|nil
function Objects:role(fn)
  if self.roles[fn] == nil then
    self.roles[fn] = fn.name == "main" and "main" or matches_any(fn.name, STARTERS) and "starter"
  end
  return self.roles[fn] or nil
end

---@param object profkit.PerfObject
---@param offset integer
---@return profkit.Address?
function Objects:address_in(object, offset)
  local mapping = object.is_kernel_module and self.kernel or object.mapping
  if mapping then
    self:complete(mapping)
    self.address.mapping, self.address.offset = mapping, offset
    return self.address
  end
end

---How to find the caller of an address.
---@param number integer
---@param offset integer
---@param is_for_chain boolean?
---@return string|boolean|nil
function Objects:rule(number, offset, is_for_chain)
  local address = self:address_in(self.list[number], offset)
  return address and self.symbolizer:_unwind_rule(address, is_for_chain)
end

---The prefix of an object's instructions, the first time that it is asked for. It follows `frames`.
---@param number integer
---@param symbols string? the directory that binaries are looked for in first
---@return integer?
function Objects:new_prefix(number, symbols)
  local object = self.list[number]
  if object.has_prefix or not object.module then
    return nil
  end
  object.has_prefix = true
  local mapping = object.mapping
  if mapping and not mapping.kind then
    mapping.symbols = symbols
    return self.builder:_instruction_prefix(mapping, "offset")
  end
  -- The kernel's code and a JIT compiler's are in no file, which the brackets say.
  local name = ("[%s]"):format(object.module:match "([^/%[%]]*)%]?$")
  return self.builder:_instruction_prefix({ path = name }, "virtual")
end

---The frames of an address, root first.
---@param number integer
---@param offset integer
---@return integer[] frames
---@return "main"|"starter"|"scheduler"|nil role
function Objects:frames(number, offset)
  local object = self.list[number]
  local address = self:address_in(object, offset)
  local frames, stand_in
  if address then
    frames, stand_in = self.symbolizer:frames(address)
  end
  if not frames or (object.is_kernel_module and frames[1].fn.module ~= object.module) then
    local fn = stand_in and stand_in[1].fn
      or { name = object.name or UNKNOWN, module = object.module }
    return { self.builder:fn(fn) }, matches_any(object.module or "", RUNTIMES) and "starter" or nil
  end
  local role = not object.is_kernel_module and not object.mapping.kind and self:role(frames[1].fn)
    or nil
  if object.module == KERNEL and matches_any(frames[1].fn.name, SCHEDULER) then
    role = "scheduler"
  end
  if self.builder.keeps_lines then
    return self:handles_of(frames), role
  end
  -- Without lines, the addresses of a scope share one list of frames.
  self.lists[frames] = self.lists[frames] or self:handles_of(frames)
  return self.lists[frames], role
end

return Objects
