--- pprof's profile.proto, gzipped or raw. The numbers here are those of its fields.
--- Fields from 100 on are profkit's own, and count only in a file whose comments say it wrote it.

local lpeg = require "lpeg"
local pk = require "profkit"

local P, R, S = lpeg.P, lpeg.R, lpeg.S

---@type profkit.ProtobufLayout
local LAYOUT = {
  samples = { field = 2, ids = 1, values = 2, labels = 3, leaf_first = true },
  tables = {
    { name = "location", field = 4, id = 1 },
    { name = "function", field = 5, id = 1 },
    { name = "mapping", field = 3, id = 1 },
  },
  strings = 6,
}

local MAX_LINE = 0xffffffff

-- There is no magic number, and fields come in any order. So skip the plain numbers, and look for
-- the start of a message. Each such start has a control byte, which text would not.
local varint = R "\128\255" ^ -9 * R "\0\127"
local value_type = lpeg.Cmt(
  lpeg.Cp() * R "\2\22" * (S "\8\16" * varint) ^ 1,
  function(head, after, start)
    return after > start + head:byte(start)
  end
)
local opening = (S "\56\64\72\80\96\104\112\120" * varint) ^ -16
  * (
    S "\10\90" * value_type
    + "\18" * varint * S "\8\10\16\18"
    + S "\26\34\42" * varint * P "\8"
    + "\50\0"
  )

---@param number integer
---@return integer?
local function as_line(number)
  return number > 0 and number <= MAX_LINE and number or nil
end

---Gives the function from a location's id to its frames and its line.
---@param message profkit.Protobuf
---@param builder profkit.Builder
---@param is_ours boolean?
---@return fun(id: integer): integer|integer[], integer?, string?
local function locations(message, builder, is_ours)
  local mapping_at = message:lookup("mapping", "5t", true)
  local location_at = message:lookup("location", "2i 3i 4(1i 2i)")
  local function_at = message:lookup("function", is_ours and "2t 4t 5i 100i 101i" or "2t 4t 5i")
  local system_name_at = message:lookup("function", "3t")
  local inlined_at = is_ours and message:lookup("location", "100t 101i")
  local modules, handles, fn = {}, {}, {}

  ---The enclosing function of a closure, which is in the same module.
  local function enclosing(id, mapping)
    local name, file, line, column = function_at(id)
    local module = modules[mapping]
    return {
      name = name or "",
      file = file,
      line = as_line(line),
      column = as_line(column),
      module = module,
    }
  end

  local function define(id, mapping, address)
    local name, file, line, column, parent
    if id ~= 0 then
      name, file, line, column, parent = function_at(id)
      if name == nil or name == "" then
        name = is_ours and "" or system_name_at(id)
      end
    end
    local is_named = name and (is_ours or name ~= "")
    fn.name = is_named and name or ("0x%x"):format(address)
    fn.file, fn.module, fn.line = file, modules[mapping], line and as_line(line)
    if is_ours then
      fn.column = column and as_line(column)
      fn.parent = parent and parent ~= 0 and enclosing(parent, mapping) or nil
    end
    local handle = builder:fn(fn)
    handles[mapping][id] = is_named and handle or nil
    return handle
  end

  return function(id)
    local mapping, address, leaf, line, caller = location_at(id)
    local known = handles[mapping]
    if not known then
      known = {}
      handles[mapping], modules[mapping] = known, mapping_at(mapping)
    end
    local frames = known[leaf] or define(leaf or 0, mapping, address)
    if caller then
      local lines = { select(3, location_at(id)) }
      frames = {}
      for i = #lines - 1, 1, -2 do
        frames[#frames + 1] = known[lines[i]] or define(lines[i], mapping, address)
      end
    end
    if inlined_at and line == 0 then
      local file, number = inlined_at(id)
      return frames, as_line(number), file
    end
    return frames, line and line > 0 and line <= MAX_LINE and line or nil
  end
end

---Numbers become text, with their unit if they have one. The values of one key are joined.
---@param ... any a key, a string, a number and its unit, for each label
---@return table<string, string>
local function label_set(...)
  local fields, set = table.pack(...), {}
  for i = 1, fields.n, 4 do
    local key, value, number, unit = table.unpack(fields, i, i + 3)
    unit = unit ~= "" and unit
    if not value or (value == "" and (number ~= 0 or unit)) then
      value = unit and number .. " " .. unit or tostring(number)
    end
    key = key or ""
    set[key] = set[key] or {}
    table.insert(set[key], value)
  end
  for key, values in pairs(set) do
    set[key] = table.concat(values, ",")
  end
  return set
end

---@type profkit.Parser
local pprof = { about = "pprof's protocol buffers, as from Go, pprof-rs or Parca" }

function pprof.detect(head)
  return opening:match(head) ~= nil
end

function pprof.parse(input)
  local message <close> = input:scan_protobuf(LAYOUT)
  local header = require "profkit.parsers.pprof.header"(message)
  local builder <close> = pk.builder { metrics = header.metrics, shape = header.shape }
  message:resolve(builder, {
    frame = locations(message, builder, header.is_ours),
    labels = function(bytes)
      return label_set(message:unpack("3(1t 2t 3i 4t)", bytes))
    end,
    factors = header.factors,
    calls = header.calls,
  })
  return builder:finish {
    metric = header.default,
    estimated = header.estimated,
    self_estimated = header.self_estimated,
  }
end

return pprof
