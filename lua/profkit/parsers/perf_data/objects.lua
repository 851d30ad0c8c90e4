--- What addresses are mapped to: binaries, JIT code and the kernel. Each object has a number, and
--- its symbols are looked for only when a sample has an address in it.

local module = (...):match "^(.*)%."
local Header = require(module .. ".header")

local KERNEL = "[kernel.kallsyms]"
local UNKNOWN = "[unknown]"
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

---@class profkit.PerfObject
---@field module? string
---@field mapping? profkit.Mapping
---@field name? string if all of it is one function
---@field is_kernel_module? boolean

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
---@field unwinds? boolean
local Objects = {}
Objects.__index = Objects

---@param header profkit.PerfDataHeader
---@param builder profkit.Builder
---@param symbolizer profkit.Symbolizer
---@return profkit.PerfObjects
function Objects.new(header, builder, symbolizer)
  return setmetatable({
    header = header,
    builder = builder,
    symbolizer = symbolizer,
    recorded = header.input:modified(),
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

---@param mapping profkit.Mapping
---@param pid integer
---@return integer object
---@return boolean is_jit so offsets in it are addresses
function Objects:in_process(mapping, pid)
  for _, pattern in ipairs(ANONYMOUS) do
    if mapping.path:find(pattern) then
      local path = ("/tmp/perf-%d.map"):format(pid)
      return self:add(path, { module = path, mapping = { path = path, kind = "jit" } }), true
    end
  end
  mapping.path = mapping.path:gsub(" %(deleted%)$", "")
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

---The frames of an address, root first, and how to find its caller.
---@param number integer
---@param offset integer
---@return integer[] frames
---@return string|boolean|nil rule
function Objects:frames(number, offset)
  local object = self.list[number]
  local mapping = object.is_kernel_module and self.kernel or object.mapping
  local frames, rule
  if mapping then
    self:complete(mapping)
    local address = self.address
    address.mapping, address.offset = mapping, offset
    frames = self.symbolizer:frames(address)
    rule = self.unwinds and self.symbolizer:_unwind_rule(address)
  end
  if not frames or (object.is_kernel_module and frames[1].fn.module ~= object.module) then
    return { self.builder:fn { name = object.name or UNKNOWN, module = object.module } }, rule
  end
  if self.builder.keeps_lines then
    return self:handles_of(frames), rule
  end
  -- Without lines, the addresses of a scope share one list of frames.
  self.lists[frames] = self.lists[frames] or self:handles_of(frames)
  return self.lists[frames], rule
end

return Objects
