--- pprof's profile.proto, gzipped or raw. The numbers here are those of its fields.

local module = ...
local lpeg = require "lpeg"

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

-- The label that `pprof -diff_base` gives the samples that it subtracts.
local DIFF_BASE = "pprof::base"

local MAPPINGS_COMPARED, LOWEST_RANDOM_ADDRESS = 3, 1 << 40

-- There is no magic number, and fields come in any order. So skip the plain numbers and the value
-- types that are empty, and look for the start of a message. Each such start has a control byte,
-- which text would not.
local varint = R "\128\255" ^ -9 * R "\0\127"
local value_type = lpeg.Cmt(
  lpeg.Cp() * R "\2\22" * (S "\8\16" * varint) ^ 1,
  function(head, after, start)
    return after > start + head:byte(start)
  end
)
local first_fields = (S "\56\64\72\80\96\104\112\120" * varint + S "\10\90" * "\0") ^ -16
  * (
    S "\10\90" * value_type
    + "\18" * varint * S "\8\10\16\18"
    + S "\26\34\42" * varint * P "\8"
    + "\50\0"
  )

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

---What tells a heap's process from others: the random addresses of its libraries and its vdso.
---A profile with a duration is the change over that time, and no snapshot.
---@param message profkit.Protobuf
---@param metrics profkit.Metric[]
---@return string?
local function heap_of(message, metrics)
  local is_heap, starts, start_of = false, {}, message:lookup("mapping", "2i", true)
  for _, metric in ipairs(metrics) do
    is_heap = is_heap or metric.name == "inuse_space"
  end
  for id = 1, MAPPINGS_COMPARED do
    local start = start_of(id) or 0
    starts[#starts + 1] = start >= LOWEST_RANDOM_ADDRESS and start or nil
  end
  return is_heap and message:unpack "10i" == 0 and starts[1] and table.concat(starts, " ") or nil
end

---@type profkit.Parser
local pprof = { about = "pprof's protocol buffers, as from Go, pprof-rs or Parca" }

function pprof.detect(head)
  return first_fields:match(head) ~= nil
end

function pprof.parse(input)
  local message <close> = require(module .. ".message")(input, LAYOUT)
  local header = require(module .. ".header")(message)
  local builder <close> = input:builder { metrics = header.metrics, shape = header.shape }
  for _, note in ipairs(header.notes) do
    builder:note(note)
  end
  local heap = not header.is_export and heap_of(message, header.metrics)
  if heap then
    builder:snapshot(heap)
  end
  local resolution = {
    frame = require(module .. ".locations")(message, builder, header.is_export),
    labels = function(bytes)
      local set = label_set(message:unpack("3(1t 2t 3i 4t)", bytes))
      if set[DIFF_BASE] then
        for _, metric in ipairs(builder.metrics) do
          metric.base_label = DIFF_BASE
        end
      end
      return set
    end,
    factors = header.factors,
    calls = header.calls,
  }
  if header.drops_frames then
    require(module .. ".drop_frames")(message, builder, resolution, input.name)
  else
    message:resolve(builder, resolution)
  end
  return builder:finish {
    metric = header.default,
    estimated = header.estimated,
    self_estimated = header.self_estimated,
  }
end

return pprof
